"""Priors that brms computed from the outcome, in fits whose table does not say so."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bayesreport.model.description import Prior
from bayesreport.stats.arrays import Floats

_ROUNDINGS = ((1, 2.5), (0, 10))
"""Decimals kept, and the least scale, in later and in earlier versions."""


def _matches(prior: Prior, values: Floats) -> bool:
    freedom, location, scale = prior.arguments.values()
    median = float(np.median(values))
    spread = 1.4826 * float(np.median(np.abs(values - median)))
    return any(
        freedom == 3
        and scale == max(least, round(spread, digits))
        and location in (0, round(median, digits))
        and (location, scale) != (0, least)
        for digits, least in _ROUNDINGS
    )


def marked(priors: Iterable[Prior], outcomes: Iterable[Floats | None]) -> list[Prior]:
    """Mark each Student-t that has the median and MAD of an outcome, on a link's scale."""
    known = [y for y in outcomes if y is not None]
    with np.errstate(all="ignore"):
        scaled = [each for y in known for each in (y, np.log(np.where(y == 0, 0.1, y)), 1 / y)]
    finite = [kept for each in scaled if (kept := each[np.isfinite(each)]).size]
    return [
        replace(prior, from_outcome=True)
        if (prior.origin, prior.family) == ("program", "student_t")
        and any(_matches(prior, values) for values in finite)
        else prior
        for prior in priors
    ]
