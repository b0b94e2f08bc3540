"""The local stand-in for refitting under other priors."""

from dataclasses import dataclass

import numpy as np

from bayesreport.jobs.request import Purpose
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import SCALE_NAME
from bayesreport.runs.requests import purpose_of
from bayesreport.stats.arrays import Floats
from bayesreport.stats.power_scaling import sensitivity
from bayesreport.stats.psis import pareto_limit, smooth


@dataclass(frozen=True)
class Sensitivity:
    """How far one quantity moves with the power of the priors and of the likelihood."""

    name: str
    prior: float
    likelihood: float
    diagnosis: str | None
    """`conflict`, `strong_prior` or None."""


@dataclass(frozen=True)
class PowerScaling:
    """The priors that were scaled, those that were left alone, and the focal quantities."""

    scaled: tuple[str, ...]
    unscaled: tuple[str, ...]
    quantities: tuple[Sensitivity, ...]

    @property
    def flagged(self) -> tuple[Sensitivity, ...]:
        """The quantities that are sensitive to the priors."""
        return tuple(quantity for quantity in self.quantities if quantity.diagnosis)


def _candidates(analysis: Analysis, purpose: Purpose) -> tuple[list[str], list[str]]:
    """The variables whose priors can be scaled, and those that are or may be group-level.

    Scaling a group-level prior can hide a real sensitivity, and scaling a flat one does nothing.
    """
    fit = analysis.fit
    if fit.model and fit.model.sampled is not None:
        priors = fit.model.priors
        lower = {prior.variable for prior in priors if prior.level != "top"}
        unread = {prior.variable for prior in priors if prior.family == "unrecognised"}
        own = {prior.variable for prior in priors if purpose_of((prior,)) == purpose} - unread
    else:
        # With the structure unknown, only what is too short to be a set of group effects is scaled.
        lower = {name for name in fit.log_prior if len(fit.posterior.expand(name)) >= 5}
        scales = {name for name in fit.log_prior if SCALE_NAME.search(name)}
        own = scales if purpose == "variance" else set(fit.log_prior) - scales
    mine = [name for name in fit.log_prior if name in own]
    # On a Cholesky factor, the density of LKJ(1) varies only by its Jacobian.
    uniform = {
        each.variable
        for each in (fit.model.priors if fit.model else ())
        if each.family.startswith("lkj") and list(each.arguments.values()) == [1]
    }
    varying = [name for name in mine if name not in uniform and np.ptp(fit.log_prior[name]) > 1e-12]
    return [name for name in varying if name not in lower], [n for n in mine if n in lower]


def _too_uneven(log_density: Floats) -> bool:
    """Whether a few draws would carry the weight. Within a factor of two, none can."""
    ratios = np.outer([-0.01, 0.01], log_density.ravel())
    return bool(np.ptp(ratios[0]) > 0.7 and smooth(ratios)[1].max() > pareto_limit(ratios.shape[1]))


def measure(analysis: Analysis, purpose: Purpose) -> PowerScaling | None:
    """Only for Markov chains of one posterior, with a log prior and the whole log-likelihood."""
    fit, names, settings = analysis.fit, analysis.varying_focal, analysis.fit.settings
    scaled, unscaled = _candidates(analysis, purpose)
    joined = {name for outcome in fit.outcomes for name in outcome.joint}
    terms = [outcome.log_lik for outcome in fit.outcomes if outcome.name not in joined]
    known = [each.sum(axis=0, dtype=float) for each in terms if each is not None]
    if not (scaled and known and names) or len(known) < len(terms):
        return None
    if settings.kind != "mcmc" or settings.imputations > 1 or analysis.table.draws < 100:
        return None
    log_prior, log_lik = np.sum([fit.log_prior[name] for name in scaled], 0), np.sum(known, 0)
    if not np.isfinite([log_prior, log_lik]).all() or _too_uneven(log_prior):
        return None
    draws, limit = fit.posterior.stack(names), analysis.limits.power_scaling
    rows = zip(names, sensitivity(draws, log_prior), sensitivity(draws, log_lik), strict=True)
    return PowerScaling(
        tuple(scaled),
        tuple(unscaled),
        tuple(
            Sensitivity(
                name,
                float(prior),
                float(data),
                None if prior < limit else "conflict" if data >= limit else "strong_prior",
            )
            for name, prior, data in rows
        ),
    )
