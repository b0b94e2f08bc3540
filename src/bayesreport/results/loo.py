"""Leave-one-out cross-validation, totalled for each outcome."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayesreport.fits.fit import Outcome
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Named
from bayesreport.roles import Private
from bayesreport.runs.study import Folds
from bayesreport.stats.arrays import Floats, Ints
from bayesreport.stats.psis import pareto_limit, total_with_error


@dataclass(frozen=True, kw_only=True)
class Loo:
    """The expected log predictive density, and whether it can be trusted."""

    outcome: str
    observations: int
    elpd: float
    se: float
    p: float
    max_k: float
    k_limit: float
    high_k: int
    """How many terms have a bad k, and were not refitted."""
    k: Private[Floats]
    method: Literal["loo", "kfold", "group"] = "loo"
    refitted: int = 0
    folds: int = 0
    group: str | None = None
    not_refitted: Reason | None = None
    pointwise: Private[Floats]


def influential(analysis: Analysis) -> tuple[Outcome, Ints] | None:
    """The one likelihood that has cross-validation, with the terms whose k is bad."""
    scored = [each for each in analysis.fit.outcomes if each.log_lik is not None]
    if len(scored) != 1 or scored[0].name not in analysis.loo:
        return None
    k = analysis.loo[scored[0].name].k
    return scored[0], np.flatnonzero(k > pareto_limit(analysis.table.draws))


def totals(analysis: Analysis) -> tuple[Loo, ...]:
    """One for each outcome. An outcome with a non-finite log-likelihood has none."""
    limit, made, found = pareto_limit(analysis.table.draws), analysis.study.folds, []
    folds = made if isinstance(made, Folds) else Folds(method="loo", elpd={}, count=0)
    for name, own in analysis.loo.items():
        pointwise, doubtful = own.elpd.copy(), own.k > limit
        pointwise[list(folds.elpd)], doubtful[list(folds.elpd)] = list(folds.elpd.values()), False
        if np.isfinite(pointwise).all():
            elpd, se = total_with_error(pointwise)
            found.append(
                Loo(
                    outcome=name,
                    observations=len(own.k),
                    elpd=elpd,
                    se=se,
                    p=float((own.p + (own.elpd - pointwise)).sum()),
                    max_k=float(own.k.max()),
                    k_limit=limit,
                    high_k=int(doubtful.sum()),
                    k=own.k,
                    method=folds.method,
                    refitted=len(folds.elpd),
                    folds=folds.count,
                    group=folds.group,
                    not_refitted=made if isinstance(made, Reason) else None,
                    pointwise=pointwise,
                )
            )
    return tuple(found)


@dataclass(frozen=True)
class NoLoo:
    """Why an outcome that has a likelihood has no cross-validation."""

    outcome: str
    why: Reason
    terms: Named
    """The positions, from 1, of the terms that are not finite."""


def withheld(analysis: Analysis) -> tuple[NoLoo, ...]:
    """So that cross-validation is never missing without a word."""
    found = []
    for outcome in analysis.fit.outcomes:
        terms = outcome.log_lik
        if (why := analysis.against_loo(outcome)) and (terms is not None or outcome.stored_loo):
            sums = np.zeros(0) if terms is None else terms.sum(axis=(1, 2), dtype=float)
            bad = np.flatnonzero(~np.isfinite(sums)) + 1
            found.append(NoLoo(outcome.name, why, Named(len(bad), tuple(map(str, bad[:5])))))
    return tuple(found)
