"""How close is an approximation to the posterior that it stands for?"""

from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import Finding, not_run, verdict
from bayesreport.results.analysis import Analysis
from bayesreport.stats.psis import pareto_limit, smooth


@dataclass(frozen=True, kw_only=True)
class Approximation(Finding):
    """The Pareto k of the ratios of posterior to approximate density (Yao et al., 2018)."""

    k: float
    limit: float


def check(analysis: Analysis) -> Finding | None:
    """Only approximations have this check."""
    if analysis.fit.settings.kind != "approximation":
        return None
    seen = analysis.fit.transitions
    if seen.log_density is None or seen.log_proposal is None:
        return not_run("no_importance_ratios")
    ratios = (seen.log_density - seen.log_proposal).ravel()
    if not seen.log_density.any() or not np.isfinite(ratios).all() or ratios.size < 100:
        return not_run("no_importance_ratios")
    if np.unique(seen.log_density + 1j * seen.log_proposal).size < 0.99 * ratios.size:
        return not_run("resampled")
    # Where the approximation is exact, the ratios differ by rounding alone and have no tail.
    k = 0.0 if np.ptp(ratios) < 1e-3 else float(smooth(ratios[None])[1][0])
    limit = pareto_limit(ratios.size)
    return Approximation(status=verdict(fail=not k <= limit), k=k, limit=limit)
