"""Point 1: what do the priors predict before any data are seen?"""

from dataclasses import dataclass, replace

import numpy as np

from bayesreport.backends.refitter import Simulation
from bayesreport.checks.extra_runs import Health, health
from bayesreport.checks.finding import Coverage, Finding, Omission, Status, not_run
from bayesreport.jobs.request import Request
from bayesreport.model.description import Model
from bayesreport.project.schema import Project
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.results.outcome_kind import is_nominal, kind_of
from bayesreport.results.quantities import Interval
from bayesreport.runs.study import Study
from bayesreport.stats import predictive
from bayesreport.stats.arrays import Bools, Floats
from bayesreport.stats.shape import Histogram, central_range, histogram, whole_number_edges

MOST_OUTSIDE = 0.10
MOST_AT_EXTREMES = 0.40
MOST_END_CATEGORIES = 0.90
_MOST_LOST = 0.01
EXTREME = 0.05
"""The outer part of a bounded scale, at each end. A uniform prediction puts 10% there."""


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """The prior distribution of an outcome's values, of its mean, or of a derived quantity."""

    name: str
    of: str
    """`values`, `mean` or `quantity`."""
    interval: Interval
    outside: float | None
    """The share outside the author's plausible range."""
    extreme: float | None
    """The share at the ends of a bounded scale."""
    histogram: Histogram
    binary: bool = False
    """It is the mean of a binary outcome, which can be moderate where no row's probability is."""

    @property
    def most_extreme(self) -> float:
        """The limit for `extreme`. A scale's end categories hold much of any prediction."""
        return MOST_END_CATEGORIES if self.of == "values" else MOST_AT_EXTREMES

    @property
    def split(self) -> bool:
        """Whether most lies at the two ends, so that chance decides where the median falls."""
        counts = self.histogram.shares
        ends = min(counts[0], counts[-1]) / sum(counts)
        return self.of != "values" and (self.extreme or 0) > 0.5 and bool(ends > 0.2)

    @property
    def implausible(self) -> bool:
        """Whether too much lies outside the range or at the extremes."""
        return (self.outside or 0) > MOST_OUTSIDE or (self.extreme or 0) > self.most_extreme


@dataclass(frozen=True)
class PriorSet:
    """The predictions of the priors used (request None), or of a candidate set."""

    request: Request | None
    draws: int
    lost: int
    """Of the data sets, those that overflowed or were undefined, and so are left out."""
    predictions: tuple[Prediction, ...]
    error: Reason | None
    health: Health | None
    """Of the chains behind the draws, where these are not independent."""


@dataclass(frozen=True, kw_only=True)
class PriorPredictive(Finding):
    """Only the priors that were used are judged. Candidates stand beside them."""

    sets: tuple[PriorSet, ...]
    most_outside: float = MOST_OUTSIDE
    most_at_extremes: float = MOST_AT_EXTREMES
    most_in_end_categories: float = MOST_END_CATEGORIES


def check(analysis: Analysis) -> Finding:
    """Predictions on an unbounded scale can be judged only against the author's range."""
    fit, simulations = analysis.fit, list(analysis.study.simulations)
    if fit.model and (improper := [p.parameter for p in fit.model.priors if p.proper is False]):
        return not_run("improper_prior", Reason("improper", *improper))
    stored = {o.name: o.prior_replicated for o in fit.outcomes if o.prior_replicated is not None}
    if stored and not any(each.request is None and not each.error for each in simulations):
        candidates = [each for each in simulations if each.request]
        simulations = [Simulation(draws=fit.prior, outcomes=stored), *candidates]
    if not simulations or simulations[0].request:
        return not_run("no_prior_draws", analysis.study.gaps.get("runs"))
    return judge(simulations, analysis.project, fit.model)


def judge(simulations: list[Simulation], project: Project, model: Model | None = None) -> Finding:
    """Compare the sets on shared bins. The first is the one in use."""
    if simulations[0].error:
        return not_run("underived_prior", simulations[0].error)
    if len(simulations[0].outcomes) == 1:
        # A fit made elsewhere may have its own name for the one outcome.
        (name,) = simulations[0].outcomes
        simulations = [
            replace(s, outcomes={name: next(iter(s.outcomes.values()))})
            if len(s.outcomes) == 1
            else s
            for s in simulations
        ]
    used = simulations[0]
    columns: list[list[Prediction | None]] = []
    for name in used.outcomes:
        outcomes = [each.outcomes.get(name) for each in simulations]
        columns += _outcome(name, outcomes, project, model)
    for name, about in project.quantities.items():
        if about.formula and about.focal and used.draws and name in used.draws:
            sets = [
                s.draws[name].ravel() if s.draws and name in s.draws else None for s in simulations
            ]
            low = {"percent": 0, "percentage points": -1}.get(about.unit or "")
            limits = about.range and (about.range[0] / about.factor, about.range[1] / about.factor)
            bounds = None if low is None else (low, 1)
            columns.append(_predictions(name, "quantity", sets, bounds, limits, project))
    found = tuple(
        PriorSet(
            each.request,
            max((values.shape[1] for values in each.outcomes.values()), default=0),
            max((int((~_finite(values)).sum()) for values in each.outcomes.values()), default=0),
            tuple(filter(None, (column[i] for column in columns))),
            each.error,
            health(Analysis(Study(project=project, fit=each.chains))) if each.chains else None,
        )
        for i, each in enumerate(simulations)
    )
    main = found[0].predictions
    if not main:
        return not_run("underived_prior", Reason("simulations_not_finite"))
    judged = {p.name for p in main if p.outside is not None or p.extreme is not None}
    coverage = Coverage(
        tuple(name for name in dict.fromkeys(p.name for p in main) if name in judged),
        tuple(Omission(name, "no_range") for name in used.outcomes if name not in judged),
    )
    unsound = found[0].health is not None and found[0].health.status == Status.FAIL
    lost = found[0].lost > _MOST_LOST * found[0].draws
    status = coverage.verdict(unsound or lost or any(each.implausible for each in main))
    status = Status.NEEDS_AUTHOR if status == Status.NOT_RUN else status
    return PriorPredictive(status=status, coverage=coverage, sets=found)


def _finite(values: Floats) -> Bools:
    with np.errstate(all="ignore"):
        return np.asarray(np.isfinite(values.sum(axis=0, dtype=float)))


def _outcome(
    name: str, sets: list[Floats | None], project: Project, model: Model | None
) -> list[list[Prediction | None]]:
    finite = [None if values is None else values[:, _finite(values)] for values in sets]
    usable = [values if values is not None and values.size else None for values in finite]
    if usable[0] is None:
        return []
    kind = kind_of(usable[0], model, name)
    bounded = kind in ("binary", "categories")
    bounds = (float(usable[0].min()), float(usable[0].max())) if bounded else None
    bounds = (0, 1) if kind == "binary" else bounds
    # The codes of unordered categories have neither ends nor a mean.
    ordered = not is_nominal(model, name)
    pooled = [None if v is None else predictive.sample_of(v).astype(float) for v in usable]
    means = [None if v is None else v.mean(axis=0, dtype=float) for v in usable]
    of_means = [
        each and replace(each, binary=kind == "binary")
        for each in _predictions(name, "mean", means, bounds, None, project)
    ]
    return [
        _predictions(
            name,
            "values",
            pooled,
            bounds if kind == "categories" and ordered else None,
            project.prior_predictive.range,
            project,
        ),
        *[of_means] * (len(usable[0]) > 1 and ordered),
    ]


def _predictions(
    name: str,
    of: str,
    sets: list[Floats | None],
    bounds: tuple[float, float] | None,
    plausible: tuple[float, float] | None,
    project: Project,
) -> list[Prediction | None]:
    sets = [None if v is None or not np.isfinite(v).any() else v[np.isfinite(v)] for v in sets]
    if sets[0] is None:
        return [None] * len(sets)
    low, high = bounds if bounds and bounds[0] < bounds[1] else central_range(sets[0])
    if of == "values" and (sets[0] == np.round(sets[0])).all():
        edges = whole_number_edges(low, high, 30)
    else:
        edges = np.linspace(low, high, 21 if bounds else 31)
    tail, margin = (1 - project.estimates.mass) / 2, EXTREME * (high - low)

    def beyond(values: Floats, limits: tuple[float, float] | None) -> float | None:
        return (
            None if limits is None else float(np.mean((values < limits[0]) | (values > limits[1])))
        )

    return [
        None
        if values is None
        else Prediction(
            name=name,
            of=of,
            interval=Interval(*map(float, np.quantile(values, [0.5, tail, 1 - tail]))),
            outside=beyond(values, plausible),
            extreme=beyond(values, bounds and (low + margin, high - margin)),
            histogram=histogram(values, edges),
        )
        for values in sets
    ]
