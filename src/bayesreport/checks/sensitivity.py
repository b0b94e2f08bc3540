"""How far estimates move under another prior or model. Points 7, 8 and 9 share these rules."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesreport.checks.extra_runs import RunRecord, records
from bayesreport.errors import ReportError
from bayesreport.names import variable_of
from bayesreport.project.inequalities import subjects
from bayesreport.project.schema import Thresholds
from bayesreport.results.analysis import Analysis
from bayesreport.results.decisions import weigh
from bayesreport.results.densities import Overlay, overlay
from bayesreport.results.estimates import all_series
from bayesreport.results.quantities import Estimate
from bayesreport.roles import Private
from bayesreport.stats.arrays import Floats
from bayesreport.stats.normal import critical_z
from bayesreport.stats.shape import central_range

# Monte Carlo errors of a normal posterior's median, limits and log width, times sqrt(ESS).
# The last is raised from 1 to allow for heavier tails.
_MEDIAN_ERROR, _LIMIT_ERROR, _WIDTH_ERROR = 1.25, 2.7, 1.5
_MOST_SKEW = 4
_MOST_DRAWN = 7


@dataclass(frozen=True, kw_only=True)
class Shift:
    """One quantity under a variant. Each flag holds only beyond Monte Carlo error."""

    main: Estimate
    estimate: Estimate
    sds: float
    width_ratio: float
    moved: bool
    resized: bool
    conclusion_changed: bool | None
    """None where there is no conclusion to change, or the draws cannot tell."""
    borderline: bool = False
    """The conclusion differs, but by no more than Monte Carlo error could explain."""
    excused: bool = False
    """The shift or the width is past its limit, but within Monte Carlo error."""
    null: int = 0
    """The value that the interval is compared with."""
    by_rule: bool = False
    """The conclusion is the author's decision, and not whether the interval excludes zero."""
    condition: str | None = None
    """For a predicted mean, the level that it is the mean of, or empty for all the rows."""

    @property
    def size(self) -> float:
        """The shift without its sign."""
        return abs(self.sds)

    @property
    def flagged(self) -> bool:
        """Whether the difference needs explaining."""
        return self.moved or self.resized or bool(self.conclusion_changed)


@dataclass(frozen=True)
class Variant:
    """All the focal quantities under one run. A run that cannot be used has no shifts."""

    run: str
    shifts: tuple[Shift, ...]

    @property
    def reversals(self) -> tuple[Shift, ...]:
        """The differences that change a conclusion."""
        return tuple(s for s in self.flagged if s.conclusion_changed)

    @property
    def flagged(self) -> tuple[Shift, ...]:
        """The differences that need explaining, largest first."""
        return tuple(sorted((s for s in self.shifts if s.flagged), key=lambda s: -s.size))


@dataclass(frozen=True)
class PriorEffect:
    """One quantity's prior and posterior under the priors used (run None) and under variants."""

    name: str
    runs: tuple[str | None, ...]
    densities: Private[tuple[Overlay, ...]]


@dataclass(frozen=True)
class GroupShifts:
    """One group-level effect under the same runs, shaped (run, point or limit, group)."""

    name: str
    runs: tuple[str | None, ...]
    levels: Private[np.ndarray]
    values: Private[Floats]


def _width_error(estimate: Estimate) -> float:
    """A skewed interval's long arm is less certain, as a lognormal's of the same shape is."""
    short, long = sorted((estimate.point - estimate.lower, estimate.upper - estimate.point))
    if not long > 1.1 * short > 0:
        return _WIDTH_ERROR
    skew = min(long / short, _MOST_SKEW)
    lognormal = (
        _LIMIT_ERROR * math.log(skew) / 1.96 * math.hypot(skew, 1 / skew) / (skew - 1 / skew)
    )
    return _WIDTH_ERROR * max(1, lognormal)


def shift(
    main: Estimate,
    other: Estimate,
    signed: bool,
    limits: Thresholds,
    z: float,
    draws: int,
    null: int = 0,
) -> Shift:
    """Compare two estimates of one quantity."""
    pair = (main, other)
    bulk = math.hypot(*(e.sd / math.sqrt(np.fmin(e.ess_bulk, draws)) for e in pair))
    tails = [float(np.fmin(np.fmin(e.ess_tail, e.ess_bulk), draws)) for e in pair]
    # The median and the limits of a 0/1 quantity jump, so its probability is compared.
    difference = other.mean - main.mean if main.indicator else other.point - main.point
    width = 0 if main.indicator else main.upper - main.lower
    ratio = (other.upper - other.lower) / width if width else math.nan
    limit_error = _LIMIT_ERROR * math.hypot(
        *(e.sd / math.sqrt(n) for e, n in zip(pair, tails, strict=True))
    )
    crossed = [
        (a, b)
        for a, b in ((main.lower, other.lower), (main.upper, other.upper))
        if (a > null) != (b > null)
    ]
    changed = any(abs(a - b) > z * limit_error for a, b in crossed)
    far = abs(difference) > limits.shift * main.sd
    unlike = ratio < limits.width_ratio[0] or ratio > limits.width_ratio[1]
    moved = far and abs(difference) > z * _MEDIAN_ERROR * bulk
    width_error = math.hypot(
        *(_width_error(e) / math.sqrt(n) for e, n in zip(pair, tails, strict=True))
    )
    resized = unlike and abs(math.log(ratio or 1e-300)) > z * width_error
    return Shift(
        main=main,
        estimate=other,
        sds=difference / main.sd,
        width_ratio=ratio,
        null=null,
        moved=moved,
        resized=resized,
        excused=(far and not moved) or (unlike and not resized),
        conclusion_changed=changed if signed else None,
        borderline=signed and bool(crossed) and not changed,
    )


def _by_decision_rule(analysis: Analysis, other: Analysis, found: Shift, z: float) -> Shift:
    """Where the author has a rule about a quantity, its decision is the conclusion."""
    names = {found.main.name, variable_of(found.main.name)}
    rules = [
        h
        for h in analysis.project.hypotheses
        if h.threshold and names & subjects(h) and not weigh(analysis, h).refused
    ]
    try:
        pairs = [(weigh(analysis, rule), weigh(other, rule)) for rule in rules]
    except ReportError:
        return found
    changes = [ours.differs_from(theirs, z) for ours, theirs in pairs]
    changed = any(changes) or (None if None in changes else False)
    near = changed is False and any(a.decision != b.decision for a, b in pairs if not b.refused)
    ruled = replace(found, conclusion_changed=changed, borderline=near, by_rule=True)
    return ruled if rules else found


def compare(
    analysis: Analysis, runs: Sequence[RunRecord], names: Sequence[str]
) -> tuple[Variant, ...]:
    """Each run against the main fit, on those of `names` that it has."""
    z, variants = critical_z(len(runs) * len(names)), []
    ratios = {name for name, effect in analysis.effects.items() if effect.null}
    for run in runs:
        other = analysis.others.get(run.request.key)
        shifts = [
            shift(
                analysis.table[n],
                other.table[n],
                analysis.signed(n) or not other.table[n].one_sided or n in ratios,
                analysis.limits,
                z,
                analysis.table.draws,
                int(n in ratios),
            )
            for n in names
            if other and run.usable and other.table.varies(n)
        ]
        if other and run.request.purpose != "model":
            shifts = [_by_decision_rule(analysis, other, each, z) for each in shifts]
        variants.append(Variant(run.request.key, tuple(shifts)))
    return tuple(variants)


def runs_for(analysis: Analysis, purpose: str) -> list[RunRecord]:
    """The runs made for one check."""
    return [run for run in records(analysis).values() if run.request.purpose == purpose]


def needs_explaining(variants: Sequence[Variant]) -> bool:
    """A variant that could not be compared is no evidence of stability."""
    return any(variant.flagged or not variant.shifts for variant in variants)


def prior_effects(analysis: Analysis, runs: Sequence[RunRecord]) -> tuple[PriorEffect, ...]:
    """The quantities whose priors were varied most often, on one scale for all their panels."""
    changed: dict[str, list[str]] = {}
    for run in (run for run in runs if run.usable):
        for prior in run.request.changes:
            names = [
                n
                for each in prior.covers or (prior.parameter,)
                for n in analysis.fit.posterior.expand(each)
            ]
            for name in (name for name in names[:1] if name in analysis.varying_focal):
                changed.setdefault(name, []).append(run.request.key)
    effects = []
    for name, _ in Counter({name: len(keys) for name, keys in changed.items()}).most_common(1):
        keys = [key for key in changed[name] if analysis.others[key].table.varies(name)][:11]
        fits = [analysis.fit, *(analysis.others[key].fit for key in keys)]
        ends = [end for fit in fits for end in central_range(fit.posterior[name].ravel())]
        low, high = min(ends), max(ends)
        limits = (low - (high - low) / 2, high + (high - low) / 2)
        effects.append(
            PriorEffect(name, (None, *keys), tuple(overlay(fit, name, limits) for fit in fits))
        )
    return tuple(effects)


def group_shifts(analysis: Analysis, runs: Sequence[RunRecord]) -> GroupShifts | None:
    """The first group-level effect, under the runs that have it."""
    series = next(
        (each for each in all_series(analysis) if each.size <= 40 and "[+," not in each.name), None
    )
    if series is None:
        return None
    names = series.names.tolist()
    tables = {r.request.key: analysis.others[r.request.key].table for r in runs if r.usable}
    keys = [key for key, table in tables.items() if all(name in table.positions for name in names)][
        :_MOST_DRAWN
    ]
    values = [
        [(e.point, e.lower, e.upper) for e in (tables[key][name] for name in names)] for key in keys
    ]
    if not keys:
        return None
    return GroupShifts(
        series.name,
        (None, *keys),
        series.levels,
        np.array([series.values, *np.swapaxes(values, 1, 2)]),
    )
