"""A model's expected outcome for any rows of data. Every effect is computed from this."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bayesreport.fits.draws import Draws
from bayesreport.model.regression import Rows
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats

Groups = Literal["typical", "observed", "new"] | None
"""Deviations at zero; each row's own; or those of one group drawn afresh. None without groups."""
Scale = Literal["difference", "ratio", "probability", "category"]
"""What the outcome's mean is, or how means are best compared."""
Predict = Callable[[Rows, Draws, Groups], Iterator[Floats]]
"""A few draws at a time, shaped (category, row, draw). A numeric outcome has one category."""


@dataclass(frozen=True, kw_only=True)
class Structure:
    """How the columns of the data enter the expected outcome."""

    predictors: tuple[str, ...]
    groups: tuple[Groups, ...] = (None,)
    """Those that can be had. The prose leads with the first."""
    discrete: frozenset[str] = frozenset()
    """The numeric columns that the model takes for levels."""
    straight: frozenset[str] = frozenset()
    """Those whose step has the same effect in every row."""
    curved: frozenset[str] = frozenset()
    """Those with a smooth, a polynomial or the like."""
    varying: frozenset[str] = frozenset()
    """Those whose effect varies by group."""
    interactions: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Expectation:
    """For a binomial outcome it is the probability, and for a censored one the uncensored mean."""

    outcome: str
    rows: Rows
    predict: Predict
    structure: Structure
    scale: Scale
    observed: Floats
    """A category is its position, from 1."""
    opaque: bool = False
    """The model is code, so `structure` says only what may be, and has to be put to the test."""
    groupings: Mapping[str, int] = field(default_factory=dict)
    """The number of groups in each."""
    categories: tuple[str, ...] = ()
    ordered: bool = False
    trials: Floats | None = None
    censoring: Floats | None = None
    """As in `Response`."""
    weighted: bool = False
    withheld: Mapping[str, Reason] = field(default_factory=dict)
    """The columns that bear on the outcome, and cannot be set."""

    def by_row(self, rows: Rows, draws: Draws, groups: Groups) -> Floats:
        """All at once, which is for a few draws."""
        return np.concatenate(list(self.predict(rows, draws, groups)), axis=-1)

    def average(self, rows: Rows, draws: Draws, groups: Groups) -> Floats:
        """Over the rows, shaped (category, draw)."""
        shares = np.full(len(rows), 1 / len(rows))
        if not self.opaque:
            # Rows that are alike to the model, as in a factorial design, are evaluated once.
            marks = self.by_row(rows, draws.thinned(4), groups).swapaxes(0, 1)
            marks = marks.reshape(len(rows), -1)
            _, first, counts = np.unique(marks, True, False, True, axis=0)
            rows, shares = rows.iloc[first], counts / len(rows)
        return np.concatenate([shares @ each for each in self.predict(rows, draws, groups)], -1)
