"""Point 5: are there enough effective draws?"""

from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import Finding, not_run, verdict, without_chains
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Estimate, Named
from bayesreport.roles import Private
from bayesreport.stats.arrays import Bools, Floats
from bayesreport.stats.ess import autocorrelation

LAGS = 20


@dataclass(frozen=True, kw_only=True)
class EffectiveSampleSize(Finding):
    """The smallest effective sample sizes, and the autocorrelation behind them."""

    judged: int
    needed: float
    smallest_bulk: Estimate
    smallest_tail: Estimate | None
    smallest: float
    median_bulk: float
    low: Named
    very_low: Named
    undefined: Named
    without_tail: Named
    """Discrete quantities whose 5% or 95% quantile is their extreme value."""
    shown: tuple[str, ...]
    autocorrelation: Private[Floats]


def shortfalls(analysis: Analysis) -> tuple[Floats, Bools, Bools]:
    """The smaller of each quantity's bulk and tail ESS, where it is low, and where it fails."""
    s, limits = analysis.table.summary, analysis.limits
    least = np.fmin(s.ess_bulk, s.ess_tail)
    very_low = least < limits.ess_fail
    return least, very_low | (least < _needed(analysis)), very_low


def _needed(analysis: Analysis) -> float:
    limits = analysis.limits
    return max(limits.ess_per_chain * analysis.fit.posterior.chains, limits.ess_fail)


def check(analysis: Analysis) -> Finding:
    """The smaller of bulk and tail ESS is judged."""
    if finding := without_chains(analysis.fit.settings.kind):
        return finding
    table, draws = analysis.table, analysis.fit.posterior
    s = table.summary
    smallest = table.worst(-s.ess_bulk)
    if smallest is None:
        return not_run("too_few_draws" if table.varying.any() else "nothing_varies")
    least, short, very_low = shortfalls(analysis)
    no_tail = table.varying & np.isnan(s.ess_tail)
    undefined = ~s.finite | no_tail & ~s.discrete
    low = table.named(short, -least)
    shown = analysis.panels(low.names)
    return EffectiveSampleSize(
        status=verdict(fail=very_low.any(), caution=low or undefined.any()),
        judged=int(np.isfinite(least).sum()),
        needed=_needed(analysis),
        smallest_bulk=smallest,
        smallest_tail=table.worst(-s.ess_tail),
        smallest=float(np.nanmin(least)),
        median_bulk=float(np.nanmedian(s.ess_bulk)),
        low=low,
        very_low=table.named(very_low, -least),
        undefined=table.named(undefined),
        without_tail=table.named(no_tail & s.discrete),
        shown=shown,
        autocorrelation=autocorrelation(draws.stack(shown), LAGS + 1),
    )
