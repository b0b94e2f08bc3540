"""The data, described. No summary is of fewer rows than could hide an individual."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from bayesreport.effects.settings import codes_of, is_factor, values_of
from bayesreport.fits.expectation import Expectation
from bayesreport.project.individuals import LEAST_ROWS
from bayesreport.stats.arrays import Bools

_SIDES = {"left": -1, "right": 1, "interval": 2}


@dataclass(frozen=True, kw_only=True)
class Observed:
    """The outcome, or a numeric predictor, in some rows. What is withheld is None."""

    rows: int
    mean: float | None = None
    sd: float | None = None
    events: int | None = None
    """Successes, or of a censored outcome the values that are exact."""
    trials: int | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    """By category."""

    @property
    def standardised(self) -> bool:
        """Whether the mean is 0 and the SD 1, as far as rounding allows."""
        return abs((self.sd or 0) - 1) < 0.005 and abs(self.mean or 0) < 0.001


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The rows that one outcome was modelled in."""

    outcome: str
    overall: Observed
    groups: Mapping[str, int]
    censored: Mapping[str, int]
    """By side."""
    predictors: Mapping[str, Observed]
    """The numeric ones."""
    conditions: Mapping[str, Mapping[str, Observed]]
    """By factor and level."""


def _observed(own: Expectation, chosen: Bools, shown: bool) -> Observed:
    y, count = own.observed[chosen], int(chosen.sum())
    if not shown or count < LEAST_ROWS:
        return Observed(rows=count)
    if own.categories:
        counts = {name: int((y == k + 1).sum()) for k, name in enumerate(own.categories)}
        return Observed(rows=count, counts=counts)
    if own.censoring is not None and own.censoring.any():
        return Observed(rows=count, events=int((own.censoring[chosen] == 0).sum()))
    if own.scale == "probability":
        trials = count if own.trials is None else int(own.trials[chosen].sum())
        return Observed(
            rows=count,
            mean=y.sum() / trials if trials else None,
            events=int(y.sum()),
            trials=trials,
        )
    return Observed(rows=count, mean=float(y.mean()), sd=float(y.std(ddof=1)))


def by_cell(own: Expectation, names: list[str]) -> dict[tuple[str, ...], Observed]:
    """For each combination of some factors' levels that occurs.

    The total gives away a small cell when all others are known, so then none is described.
    """
    levels = [list(values_of(own.rows[name])) for name in names]
    codes = np.column_stack([codes_of(own.rows[name]) for name in names])
    cells, places, sizes = np.unique(codes, False, True, True, axis=0)
    shown = not 0 < sizes[sizes < LEAST_ROWS].sum() < LEAST_ROWS
    return {
        tuple(each[k] for each, k in zip(levels, cell, strict=True)): _observed(
            own, places.ravel() == i, shown
        )
        for i, cell in enumerate(cells)
    }


def sample_of(own: Expectation) -> Sample:
    """Weights play no part in it."""
    count, names = len(own.rows), own.structure.predictors
    factors = [name for name in names if is_factor(own, name)]
    sides = np.zeros(0) if own.censoring is None else own.censoring
    return Sample(
        outcome=own.outcome,
        overall=_observed(own, np.ones(count, bool), True),
        groups=dict(own.groupings),
        censored={side: n for side, code in _SIDES.items() if (n := int((sides == code).sum()))},
        predictors={
            name: Observed(
                rows=count, mean=float(own.rows[name].mean()), sd=float(own.rows[name].std())
            )
            for name in names
            if name not in factors and count >= LEAST_ROWS
        },
        conditions={n: {key[0]: each for key, each in by_cell(own, [n]).items()} for n in factors},
    )
