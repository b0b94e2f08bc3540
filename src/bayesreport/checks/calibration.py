"""Simulation-based calibration: do true values fall uniformly among their posterior draws?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import Finding, not_run, verdict
from bayesreport.fits.draws import Draws
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.roles import Private
from bayesreport.stats.arrays import Floats, spread_out
from bayesreport.stats.uniformity import uniform_p_values

_MOST_DRAWS = 99


@dataclass(frozen=True)
class Ranked:
    """One quantity's ranks."""

    name: str
    p_value: float
    coverage: float
    """How often the interval held the true value."""
    flagged: bool
    ranks: Private[Floats]


@dataclass(frozen=True, kw_only=True)
class Calibration(Finding):
    """The test of each quantity, and how many fits it rests on."""

    fits: int
    lost: int
    unconverged: int
    coverage_error: float
    quantities: tuple[Ranked, ...]


def check(
    truths: Draws, analyses: Iterable[tuple[int, Analysis | None]], names: tuple[str, ...]
) -> Finding:
    """Draws are thinned to about their effective number, since autocorrelation distorts ranks."""
    rows, unconverged, mass = {}, 0, 0.0
    for i, analysis in analyses:
        if analysis is None:
            continue
        mass, rng, row = analysis.project.estimates.mass, np.random.default_rng(i), []
        unconverged += bool((analysis.table.summary.rhat > analysis.limits.rhat_fail).any())
        for name in names:
            estimate, truth, draws = (
                analysis.table[name],
                truths[name][0, i],
                analysis.fit.posterior[name].ravel(),
            )
            kept = draws[
                spread_out(draws.size, int(np.fmin(np.fmax(estimate.ess_bulk / 2, 9), _MOST_DRAWS)))
            ]
            rank = (kept < truth).sum() + rng.random() * (1 + (kept == truth).sum())
            row.append((rank / (len(kept) + 1), estimate.lower <= truth <= estimate.upper))
        rows[i] = row
    if len(rows) < 20 or not names:
        return not_run("failed", Reason("few_calibration_fits"))
    ranks, covered = np.array([rows[i] for i in sorted(rows)]).T
    quantities = tuple(
        Ranked(name, float(p), float(held.mean()), bool(p < 0.05 / len(names)), values)
        for name, p, held, values in zip(
            names, uniform_p_values(ranks), covered, ranks, strict=True
        )
    )
    lost = truths.length - len(rows)
    return Calibration(
        status=verdict(caution=lost or any(each.flagged for each in quantities)),
        fits=len(rows),
        lost=lost,
        unconverged=unconverged,
        coverage_error=float(np.sqrt(mass * (1 - mass) / len(rows))),
        quantities=quantities,
    )
