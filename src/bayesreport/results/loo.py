"""Leave-one-out cross-validation, totalled for each outcome."""

from dataclasses import dataclass

import numpy as np

from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Named
from bayesreport.roles import Private
from bayesreport.stats.arrays import Floats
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
    k: Private[Floats]


def totals(analysis: Analysis) -> tuple[Loo, ...]:
    """One for each outcome. An outcome with a non-finite log-likelihood has none."""
    limit = pareto_limit(analysis.table.draws)
    found = []
    for name, pointwise in analysis.loo.items():
        if np.isfinite(pointwise.elpd).all():
            elpd, se = total_with_error(pointwise.elpd)
            found.append(
                Loo(
                    outcome=name,
                    observations=len(pointwise.k),
                    elpd=elpd,
                    se=se,
                    p=float(pointwise.p.sum()),
                    max_k=float(pointwise.k.max()),
                    k_limit=limit,
                    high_k=int((pointwise.k > limit).sum()),
                    k=pointwise.k,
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
