"""Point 3: does an independent, longer run give the same answers?"""

import math
from dataclasses import dataclass

from bayesreport.checks.extra_runs import no_runs, records
from bayesreport.checks.finding import Finding, not_run, verdict, without_chains
from bayesreport.jobs.request import LongerRun, Request
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Estimate
from bayesreport.roles import Private
from bayesreport.stats.normal import critical_z
from bayesreport.stats.shape import Histogram, histogram


@dataclass(frozen=True)
class Drift:
    """One quantity's posterior mean in the two runs."""

    initial: Estimate
    longer: Estimate
    relative_bias: float
    """100 (longer - initial) / initial."""
    errors: float
    """The difference in Monte Carlo standard errors."""
    sds: float
    flagged: bool


@dataclass(frozen=True)
class Repeat:
    """The comparison with one longer run."""

    run: str
    ratio: float
    usable: bool
    critical_z: float
    drifts: tuple[Drift, ...]

    @property
    def flagged(self) -> tuple[Drift, ...]:
        """The quantities that moved."""
        return tuple(drift for drift in self.drifts if drift.flagged)


@dataclass(frozen=True, kw_only=True)
class Repetition(Finding):
    """The doubled run, and the run four times as long if that was needed."""

    repeats: tuple[Repeat, ...]
    shown: tuple[str, ...]
    histograms: Private[tuple[tuple[Histogram, Histogram], ...]]


def _repeat(analysis: Analysis, key: str, usable: bool) -> Repeat:
    other, limits = analysis.others[key], analysis.limits
    names = [name for name in analysis.varying_focal if other.table.varies(name)]
    limit, drifts = critical_z(len(names)), []
    for name in names:
        initial, longer = analysis.table[name], other.table[name]
        difference = longer.mean - initial.mean
        bias = 100 * difference / initial.mean if initial.mean else math.inf
        errors, sds = (
            difference / math.hypot(initial.mcse_mean, longer.mcse_mean),
            difference / initial.sd,
        )
        # The 5% rule alone fires on perfect runs near zero, and misses a whole SD far from it.
        matters = abs(bias) > limits.relative_bias or abs(sds) > limits.longer_shift
        drifts.append(Drift(initial, longer, bias, errors, sds, abs(errors) > limit and matters))
    return Repeat(key, other.table.draws / analysis.table.draws, usable, limit, tuple(drifts))


def check(analysis: Analysis) -> Finding:
    """The longest run decides."""
    if finding := without_chains(analysis.fit.settings.kind):
        return finding
    runs = [run for run in records(analysis).values() if run.request.purpose == "longer"]
    if not runs:
        return no_runs(analysis)
    if runs[0].error:
        return not_run("failed", runs[0].error)
    other = analysis.others[runs[0].request.key]
    if other.table.draws <= analysis.table.draws:
        return not_run("failed", Reason("not_longer"))
    repeats = tuple(_repeat(analysis, run.request.key, run.usable) for run in runs if not run.error)
    if not repeats[0].drifts:
        return not_run("failed", Reason("no_focal"))
    shown = tuple(name for name in analysis.panels() if other.table.varies(name))
    first = [histogram(analysis.fit.posterior[name].ravel()) for name in shown]
    return Repetition(
        status=verdict(caution=repeats[-1].flagged or not repeats[-1].usable),
        repeats=repeats,
        shown=shown,
        histograms=tuple(
            (short, histogram(other.fit.posterior[name].ravel(), short.edges))
            for name, short in zip(shown, first, strict=True)
        ),
    )


def follow_up(analysis: Analysis) -> list[Request]:
    """A run four times as long, if the doubled one differs."""
    doubled = check(analysis)
    return (
        [LongerRun.of(4)] if isinstance(doubled, Repetition) and doubled.repeats[0].flagged else []
    )
