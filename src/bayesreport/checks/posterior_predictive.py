"""Point 6: do data simulated from the fitted model look like the data?"""

from dataclasses import dataclass, replace

import numpy as np

from bayesreport.checks.extra_runs import health
from bayesreport.checks.finding import Coverage, Finding, Omission, Status, not_run
from bayesreport.checks.predictive_display import Display, display, survival
from bayesreport.fits.fit import Factor, Outcome
from bayesreport.project.individuals import LEAST_ROWS
from bayesreport.results.analysis import Analysis
from bayesreport.results.outcome_kind import is_circular, is_nominal, kind_of, may_fit_zeros
from bayesreport.results.quantities import Interval
from bayesreport.roles import Private
from bayesreport.stats import predictive
from bayesreport.stats.arrays import Floats, spread_out
from bayesreport.stats.normal import critical_z
from bayesreport.stats.predictive import Kind
from bayesreport.stats.psis import PointwiseLoo, pareto_limit

# The 5% allowed for false alarms is shared among the three kinds of comparison.
_ALPHA_OVERALL, _ALPHA_GROUPS, _ALPHA_PIT = 0.02, 0.02, 0.01
_MOST_REPLICATES = 2000
_LEAST_REPLICATES = 100
_ONE_SIDED = ("dispersion", "residual")
_SEED = 8_271_640_553
"""Not one that people choose, or data simulated with it would share the transform's noise."""
_LEAST_FOR_PIT = 20
_MOST_HIGH_K = 0.05
"""The share of unreliable leave-one-out predictions past which their calibration is not judged."""


@dataclass(frozen=True)
class Comparison:
    """A statistic of the data beside its distribution over the replicates."""

    statistic: str
    level: str | None
    """The category whose share it is, or the group whose mean it is."""
    observed: float
    predicted: Interval
    tail: float
    """The smaller share of replicates at least as low, or at least as high."""
    misfit: bool

    @property
    def doubtful(self) -> bool:
        """Whether it is outside its interval, though not by enough among so many to be a misfit."""
        low = self.observed < self.predicted.lower and self.statistic not in _ONE_SIDED
        return not self.misfit and (low or self.observed > self.predicted.upper)

    @property
    def gap(self) -> float:
        """How far the observed value is from the prediction, in widths of its interval."""
        width = self.predicted.upper - self.predicted.lower
        return abs(self.observed - self.predicted.point) / width if width else np.inf


@dataclass(frozen=True)
class Grouping:
    """The mean response at each level of a factor."""

    name: str
    levels: int
    """Those compared. A group of very few rows is not, because its mean would give them away."""
    too_small: int
    outside: int
    """The means outside their intervals, which include the misfits."""
    misfits: int
    suspect: bool
    """None is a misfit, but three times as many are outside as chance would put there."""
    unresolved: int
    """Those of a suspect grouping that are beyond every replicate, and so cannot be judged."""
    means: tuple[Comparison, ...]
    """All levels where they are few, and otherwise those furthest from their prediction."""


@dataclass(frozen=True)
class Calibration:
    """How far the leave-one-out probability integral transforms are from uniform."""

    distance: float
    limit: float
    misfit: bool
    grid: Private[Floats]
    difference: Private[Floats]


@dataclass(frozen=True, kw_only=True)
class OutcomeFit:
    """The comparisons for one outcome."""

    name: str
    kind: Kind
    categories: tuple[str, ...]
    observations: int
    replicates: int
    lost: int
    """The replicated data sets that were not finite."""
    derived: bool
    recensored: bool
    circular: bool
    statistics: tuple[Comparison, ...]
    groupings: tuple[Grouping, ...]
    calibration: Calibration | None
    influential: int
    """The observations with a bad Pareto k, where they are too many for calibration."""
    own_effects: bool
    """There is a parameter for each observation, and no left-out prediction to test instead."""
    fitted: tuple[str, ...]
    """The statistics that the model may have a parameter for, so that agreement is no news."""
    display: Display

    @property
    def unjudged(self) -> bool:
        """Whether a comparison that may show misfit could not be made."""
        return bool(self.influential) or any(each.unresolved for each in self.groupings)

    @property
    def misfit(self) -> bool:
        """Whether any comparison shows misfit."""
        overall = any(statistic.misfit for statistic in self.statistics)
        grouped = any(grouping.misfits for grouping in self.groupings)
        return overall or grouped or bool(self.calibration and self.calibration.misfit)


@dataclass(frozen=True, kw_only=True)
class PosteriorPredictive(Finding):
    """One entry for each outcome that has replicates."""

    outcomes: tuple[OutcomeFit, ...]
    unchecked: tuple[str, ...]


def check(analysis: Analysis) -> Finding:
    """A misfit is a statistic too far out to be chance, given how many were compared."""
    outcomes, gaps = [o for o in analysis.fit.outcomes if not o.joint], analysis.study.gaps
    usable = [
        each
        for each in outcomes
        if each.replicated is not None and each.observed is not None and not each.unlike
    ]
    fits = tuple(filter(None, (_examine(analysis, outcome, len(usable)) for outcome in usable)))
    checked = tuple(fit.name for fit in fits)
    left_out = [Omission(o.name, _why_not(o)) for o in outcomes if o.name not in checked]
    if not fits:
        why = next((each.why for each in left_out if each.why != "no_replicates"), None)
        absent = not_run(
            "underived" if "replicates" in gaps else "no_replicates", gaps.get("replicates")
        )
        return replace(not_run(why) if why else absent, coverage=Coverage((), tuple(left_out)))
    unreliable = [Omission("", "unreliable")] * (health(analysis).status == Status.FAIL)
    coverage = Coverage(checked, (*left_out, *unreliable))
    return PosteriorPredictive(
        status=coverage.verdict(any(fit.misfit or fit.unjudged for fit in fits)),
        coverage=coverage,
        outcomes=fits,
        unchecked=tuple(each.name for each in left_out),
    )


def _why_not(outcome: Outcome) -> str:
    if outcome.unlike:
        return outcome.unlike
    if outcome.replicated is None:
        return "no_replicates"
    return "no_observations" if outcome.observed is None else "too_few_replicates"


def _examine(analysis: Analysis, outcome: Outcome, outcomes: int) -> OutcomeFit | None:
    assert outcome.observed is not None and outcome.replicated is not None
    observed, values, factors = outcome.observed, outcome.replicated, outcome.factors
    if not (present := np.isfinite(observed)).all():
        observed, values = observed[present], values[present]
        factors = {name: Factor(f.levels, f.codes[present]) for name, f in factors.items()}
    finite = np.flatnonzero(np.isfinite(values.sum(axis=0, dtype=float)))
    if len(finite) < _LEAST_REPLICATES or not len(observed):
        return None
    kept = finite[spread_out(len(finite), _MOST_REPLICATES)]
    values = values if len(kept) == values.shape[1] else values[:, kept]
    kind = kind_of(values, analysis.fit.model, outcome.name)

    def compare(
        names: list[tuple[str, str | None]], seen: Floats, simulated: Floats, alpha: float
    ) -> list[Comparison]:
        alpha /= outcomes
        # Statistics of data held in single precision differ from exact ones in the last digits.
        slack = 1e-6 * simulated.std(axis=0) + 1e-12 * np.abs(seen)
        tails = np.minimum((simulated <= seen + slack).mean(0), (simulated >= seen - slack).mean(0))
        misfits = tails <= alpha / 2 / len(names) - 1 / len(simulated)
        # At the edge of the replicates' resolution, distance has to stand in for the tail share.
        far = np.abs(seen - np.median(simulated, axis=0)) > _spread(simulated) * critical_z(
            len(names), alpha
        )
        misfits |= (tails <= alpha / 2 / len(names) + 1 / len(simulated)) & far
        # Without cross-validation, fitted data lie closer to their predictions than new data would.
        two_sided = np.array([name not in _ONE_SIDED for name, _ in names], bool)
        misfits &= two_sided | (seen > np.median(simulated, axis=0))
        return [
            Comparison(*name, float(value), analysis.interval(column), float(tail), bool(misfit))
            for name, value, column, tail, misfit in zip(
                names, seen, simulated.T, tails, misfits, strict=True
            )
        ]

    names, seen, simulated = _statistics(kind, observed, values)
    calibration, influential = _calibration(analysis, outcome.name, _ALPHA_PIT / outcomes)
    if kind == "count" and len(observed) >= _LEAST_FOR_PIT:
        loo = analysis.loo[outcome.name] if calibration and present.all() else None
        name, ours, theirs = _dispersion(observed, values, loo, pareto_limit(analysis.table.draws))
        names.append((name, None))
        seen, simulated = np.append(seen, ours), np.column_stack([simulated, theirs])
    if kind == "continuous" and len(observed) >= _LEAST_FOR_PIT:
        largest = predictive.largest_residual(values)
        names.append(("residual", None))
        seen = np.append(seen, largest(observed[None]))
        simulated = np.column_stack([simulated, predictive.each_replicate(largest, values)])
    words = {str(i + 1): word for i, word in enumerate(outcome.categories)}
    names = [(statistic, words.get(level or "", level)) for statistic, level in names]
    # The codes of unordered categories have no mean.
    factors = {} if is_nominal(analysis.fit.model, outcome.name) else factors
    groupings = []
    for name, factor in factors.items():
        sizes = np.bincount(factor.codes, minlength=len(factor.levels))
        used = np.flatnonzero(sizes >= LEAST_ROWS)
        if not len(used):
            continue

        def means(rows: Floats, f: Factor = factor) -> Floats:
            return predictive.group_means(rows, f.codes, len(f.levels))

        rows = compare(
            [("mean", factor.levels[i]) for i in used],
            means(observed[None])[0, used],
            predictive.each_replicate(means, values)[:, used],
            _ALPHA_GROUPS / len(factors),
        )
        shown = rows if len(rows) <= 40 else sorted(rows, key=lambda r: (not r.misfit, r.tail))[:30]
        small, misfits = np.count_nonzero(sizes) - len(used), sum(row.misfit for row in rows)
        outside = sum(row.misfit or row.doubtful for row in rows)
        suspect = not misfits and outside > 3 * (1 - analysis.project.estimates.mass) * len(rows)
        beyond = suspect * sum(row.tail == 0 for row in rows)
        groupings.append(
            Grouping(name, len(rows), int(small), outside, misfits, suspect, beyond, tuple(shown))
        )
    return OutcomeFit(
        name=outcome.name,
        kind=kind,
        categories=outcome.categories,
        observations=len(observed),
        replicates=values.shape[1],
        lost=outcome.replicated.shape[1] - len(finite),
        derived=outcome.derived,
        circular=is_circular(analysis.fit.model, outcome.name),
        recensored=outcome.recensored,
        statistics=tuple(compare(names, seen, simulated, _ALPHA_OVERALL)),
        groupings=tuple(groupings),
        calibration=calibration,
        influential=influential,
        own_effects=not calibration and _has_own_effects(analysis, len(observed)),
        fitted=("mean", "sd", *["zeros"] * may_fit_zeros(analysis.fit.model, outcome.name)),
        display=survival(outcome.observed, *outcome.survival)
        if outcome.survival and outcome.observed is not None
        else display(kind, observed, values, factors, analysis.project.estimates.mass),
    )


def _has_own_effects(analysis: Analysis, observations: int) -> bool:
    draws, model = analysis.fit.posterior, analysis.fit.model
    names = model.sampled if model and model.sampled else draws.variables
    return any(len(draws.expand(name)) == observations for name in names)


def _spread(simulated: Floats) -> Floats:
    """A standard deviation that one wild replicate cannot inflate."""
    low, high = np.quantile(simulated, [0.005, 0.995], axis=0)
    return np.asarray((high - low) / 5.15)


def _statistics(
    kind: Kind, observed: Floats, values: Floats
) -> tuple[list[tuple[str, str | None]], Floats, Floats]:
    names: list[tuple[str, str | None]]
    if kind in ("binary", "categories") and len(observed) > 1:
        low = 1 if kind == "binary" else min(values.min(), observed.min())
        high = 1 if kind == "binary" else min(values.max(), low + predictive.MOST_CATEGORIES)
        edges = np.arange(low - 0.5, high + 1)
        names = [("share", f"{edge + 0.5:.0f}") for edge in edges[:-1]]
        shares = predictive.each_replicate(lambda rows: predictive.bin_shares(rows, edges), values)
        return names, predictive.bin_shares(observed[None], edges)[0], shares
    with np.errstate(all="ignore"):
        seen = predictive.moments(observed[None])[0]
    simulated = predictive.each_replicate(predictive.moments, values)
    wanted = ["mean", "sd", "maximum", "zeros"]
    if kind == "continuous":
        wanted = ["mean", "sd", "minimum", "maximum", *["skewness"] * (len(observed) >= 30)]
        wanted += ["zeros"] * bool(simulated[:, -1].any())
    elif not (seen[-1] or simulated[:, -1].any()):
        wanted[-1] = "minimum"
    columns = [
        predictive.MOMENTS.index(name) for name in wanted[: 1 if len(observed) == 1 else None]
    ]
    columns = [i for i in columns if np.isfinite(seen[i]) and np.isfinite(simulated[:, i]).all()]
    names = [(predictive.MOMENTS[i], None) for i in columns]
    seen, simulated = seen[columns], simulated[:, columns]
    return names, seen, simulated


def _dispersion(
    observed: Floats, values: Floats, loo: PointwiseLoo | None, limit: float
) -> tuple[str, Floats, Floats]:
    """Pearson's statistic of the data and of each replicate, each about its own predictions.

    A fit is drawn towards its data, which hides their spread. So they are set against their
    leave-one-out predictions, where those can be had. Past the limit of Pareto's k, they are noise.
    """
    own, count = predictive.mean_and_variance(values), values.shape[1]
    name, (mean, variance) = "dispersion", own
    if loo:
        name = "partly_loo_dispersion" if (high := loo.k > limit).any() else "loo_dispersion"
        mean, variance = np.where(high, mean, loo.mean), np.where(high, variance, loo.variance)
    return (
        name,
        predictive.pearson(observed[None], mean, variance, count),
        predictive.each_replicate(lambda rows: predictive.pearson(rows, *own, count), values),
    )


def _calibration(analysis: Analysis, outcome: str, alpha: float) -> tuple[Calibration | None, int]:
    """The test, or else the number of unreliable predictions that rule it out."""
    loo = analysis.loo.get(outcome)
    if loo is None or len(loo.below) < _LEAST_FOR_PIT:
        return None, 0
    high = loo.k > pareto_limit(analysis.table.draws)
    if high.mean() > _MOST_HIGH_K:
        return None, int(high.sum())
    if not np.isfinite(loo.below).all():
        return None, 0
    # Spreading a discrete outcome's probability at random makes the transform uniform.
    pit = np.sort(loo.below + loo.equal * np.random.default_rng(_SEED).random(len(loo.below)))
    grid = np.linspace(0, 1, 201)
    difference = pit.searchsorted(grid, "right") / len(pit) - grid
    difference[0] = difference[-1] = 0
    # The Dvoretzky-Kiefer-Wolfowitz band, which holds at all points at once.
    limit = float(np.sqrt(np.log(2 / alpha) / (2 * len(pit))))
    # Each unreliable prediction could have moved the distribution function by its share.
    limit += float(high.mean())
    distance = float(np.abs(difference).max())
    return Calibration(distance, limit, distance > limit, grid, difference), 0
