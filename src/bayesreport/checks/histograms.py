"""Point 4: do the draws show each posterior's shape, and is it in one piece?"""

from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import Finding, not_applicable, not_run, verdict
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Named
from bayesreport.roles import Private
from bayesreport.stats.normal import critical_z
from bayesreport.stats.shape import (
    SPACING_LEVELS,
    VALLEY_COMPARISONS,
    Histogram,
    histogram,
    unrounded,
    valley_score,
)

LEAST_DRAWS = 200


@dataclass(frozen=True, kw_only=True)
class Histograms(Finding):
    """The screen of every continuous quantity, and the histograms shown."""

    screened: int
    split: Named
    """The histogram has a gap, or more than one mode."""
    sparse: Named
    rounded: Named
    """The draws were stored with too few digits to show their spread."""
    least_draws: int
    shown: tuple[str, ...]
    histograms: Private[tuple[Histogram, ...]]


def check(analysis: Analysis) -> Finding:
    """The limit for a dip grows with the number screened, to hold false alarms under 5%."""
    if analysis.fit.settings.kind == "fixed_parameters":
        return not_applicable("fixed_parameters")
    table, draws = analysis.table, analysis.fit.posterior
    s = table.summary
    if not table.varying.any():
        return not_run("nothing_varies")
    screened = ~np.isnan(s.valley)
    limit, valley = critical_z(int(screened.sum()) * VALLEY_COMPARISONS), s.valley.copy()
    for i in np.flatnonzero(valley > limit):
        values = draws[table.names[i]]
        quantiles = np.quantile(unrounded(values), SPACING_LEVELS)[None]
        distinct = np.array([np.unique(values).size])
        with np.errstate(all="ignore"):
            valley[i] = valley_score(quantiles, distinct, s.ess_bulk[[i]])[0]
    split = table.named(valley > limit, valley)
    # Few distinct values, all alike in their first digits, are what too short a number leaves.
    lost = table.varying & ~screened & (np.abs(s.median) > 500 * s.sd)
    for i in np.flatnonzero(lost):
        lost[i] = np.diff(np.unique(draws[table.names[i]])).min() > s.sd[i] / 10
    effective = np.fmin(s.ess_bulk, table.draws)
    # A continuous quantity that was not screened has too few distinct values to have a shape.
    coarse = ~screened & ~s.discrete & ~lost
    few = ((effective < LEAST_DRAWS) | coarse) & ~(valley > limit)
    sparse = table.named(table.varying & few, -effective)
    shown = analysis.panels(split.names + table.named(lost).names + sparse.names)
    return Histograms(
        status=verdict(caution=split or sparse or lost.any()),
        screened=int(screened.sum()),
        split=split,
        sparse=sparse,
        rounded=table.named(lost),
        least_draws=LEAST_DRAWS,
        shown=shown,
        histograms=tuple(histogram(draws[name].ravel()) for name in shown),
    )
