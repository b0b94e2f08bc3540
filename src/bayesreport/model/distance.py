"""Whether two priors differ enough for a comparison of their posteriors to show anything."""

from dataclasses import replace

import numpy as np

from bayesreport.model.description import Prior
from bayesreport.model.marginal import Marginal, marginal
from bayesreport.stats.arrays import Floats

LEAST_DISTANCE = 0.05
"""Between the distribution functions. Halving a normal prior's SD gives 0.16."""


def _below(form: Marginal, x: Floats) -> Floats:
    within = np.clip(x, form.lower, form.upper)
    return np.asarray((form.base.sf(form.lower) - form.base.sf(within)) / form.mass)


def differ(old: Prior, new: Prior) -> bool:
    """Priors with no closed form differ if they are stated differently."""
    one, other = (marginal(replace(prior, constraint=None)) for prior in (old, new))
    if one is None or other is None:
        return (old.family, old.arguments) != (new.family, new.arguments)
    with np.errstate(all="ignore"):
        levels = np.linspace(0.01, 0.99, 50)
        x = np.concatenate([one.quantile(levels), other.quantile(levels)])
        gaps = np.abs(_below(one, x) - _below(other, x))
    return bool(np.nan_to_num(gaps).max() >= LEAST_DISTANCE)
