"""A fit under other priors, by reweighting the draws at hand where that is clearly safe."""

from dataclasses import replace

import numpy as np

from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit, Transitions
from bayesreport.stats.arrays import Floats
from bayesreport.stats.psis import pareto_limit, smooth

MOST_K = 0.5
LEAST_EFFICIENCY = 0.5


def reweighted(fit: Fit, log_ratios: Floats) -> tuple[Fit, float] | None:
    """The resampled fit and its Pareto k, or None where the model should be fitted again."""
    draws = fit.posterior
    if not np.isfinite(log_ratios).all() or log_ratios.size < 400:
        return None
    weights, k = (each[0] for each in smooth(log_ratios[None]))
    # Ratios within a few percent of each other have no tail, whatever shape is fitted to them.
    k = min(k, 0) if np.ptp(log_ratios) < 0.1 else k
    if (
        not k < min(MOST_K, pareto_limit(weights.size))
        or 1 / np.sum(weights**2) < LEAST_EFFICIENCY * weights.size
    ):
        return None
    # Systematic resampling keeps the draws in order, so that repeats lower the effective sample
    # size.
    chosen = np.minimum(
        weights.cumsum().searchsorted((np.arange(weights.size) + 0.5) / weights.size),
        weights.size - 1,
    )

    def resampled(values: Floats) -> Floats:
        return values.reshape(*values.shape[:-2], -1)[..., chosen].reshape(values.shape)

    seen = fit.transitions
    transitions = Transitions(divergent=seen.divergent, energy=seen.energy)
    posterior = Draws.of(draws.keys, resampled(draws.store[draws.rows]))
    return replace(
        fit, posterior=posterior, transitions=transitions, outcomes=(), log_prior={}
    ), float(k)
