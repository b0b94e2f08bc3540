"""The density of stated priors at the draws of a fit."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Fit
from bayesreport.model.description import Model, Prior
from bayesreport.model.families import support
from bayesreport.model.marginal import marginal
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


def _log_density(fit: Fit, prior: Prior, like: Prior) -> Floats:
    names = [
        name
        for each in (like.covers or (like.parameter,))[:1]
        for name in fit.posterior.expand(each)
    ]
    form = None if like.role == "correlation" else marginal(replace(prior, constraint=None))
    if not names or (form is None and prior.family != "flat") or len(like.covers) > 2:
        raise NotDerivable(Reason("no_density", like.parameter))
    values = fit.posterior.stack(names)
    return np.asarray(form.log_density(values).sum(axis=0)) if form else np.zeros(values.shape[1:])


def _reach(prior: Prior) -> tuple[float, float]:
    low, high = support(prior)
    low = max(low, prior.lower) if isinstance(prior.lower, float) else low
    return low, min(high, prior.upper) if isinstance(prior.upper, float) else high


def _replaced(model: Model | None, new: Prior) -> Prior:
    """The prior whose place a new one takes, provided that the new one allows no more values."""
    same = (prior for prior in (model.priors if model else ()) if prior.parameter == new.parameter)
    old = next(same, None) or (model and model.prior_of(new.parameter))
    if not old or _reach(new)[0] < _reach(old)[0] or _reach(new)[1] > _reach(old)[1]:
        raise NotDerivable(Reason("new_values"))
    return old


def require_no_new_values(model: Model, changes: Sequence[Prior]) -> None:
    """Reweighting cannot reach where no draw could fall, and its diagnostics would not show it."""
    for new in changes:
        _replaced(model, new)


def marginal_log_ratio(fit: Fit, changes: Sequence[Prior]) -> Floats:
    """The log ratio of new to old priors, where each is a known density of stored quantities."""
    terms = (
        _log_density(fit, new, new) - _log_density(fit, _replaced(fit.model, new), new)
        for new in changes
    )
    return np.ravel(sum(terms))


def marginal_log_prior(fit: Fit) -> dict[str, Floats]:
    """The log density of each top-level prior for which it can be computed."""
    found: dict[str, Floats] = {}
    for prior in fit.model.priors if fit.model else ():
        with suppress(NotDerivable):
            found[prior.variable] = found.get(prior.variable, 0) + _log_density(fit, prior, prior)
    return found
