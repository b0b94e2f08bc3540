"""A linear predictor at some rows of data, for any draws."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bayesreport.fits.draws import Draws
from bayesreport.model.regression import Column, Deviation, Predictor, Rows, Variable
from bayesreport.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Sample:
    """Some of a fit's draws, counted chain after chain."""

    draws: Draws
    chosen: Ints

    @classmethod
    def of(cls, draws: Draws) -> "Sample":
        """All of them."""
        return cls(draws, np.arange(draws.chains * draws.length))

    def __call__(self, names: Sequence[str]) -> Floats:
        """Shaped (quantity, draw)."""
        draws = self.draws
        rows = draws.rows[[draws.positions[name] for name in names]]
        return np.asarray(draws.store.reshape(len(draws.store), -1)[np.ix_(rows, self.chosen)])


def matrix(columns: Iterable[Column], rows: Rows) -> Floats:
    """Shaped (row, column). Each variable is evaluated once."""
    columns = list(columns)
    known: dict[Variable, Floats] = {}
    found = np.ones((len(rows), len(columns)), order="F")
    for place, column in enumerate(columns):
        for variable, index in column.parts:
            if variable not in known:
                known[variable] = variable.columns(rows)
            found[:, place] *= known[variable][:, index]
    return found


def loadings(deviation: Deviation, rows: Rows) -> Floats:
    """What multiplies the deviation of each of a row's groups, shaped (row, membership)."""
    by_member, weights = deviation.by_member, deviation.grouping.weights
    values = by_member.columns(rows) if by_member else matrix([deviation.column], rows)
    return values * weights(rows) if weights else values


class Design:
    """Without `groups`, every group's deviations are zero."""

    def __init__(self, predictor: Predictor, rows: Rows, groups: bool = True) -> None:
        plain = [each for each in predictor.coefficients if not each.monotonic]
        smooths = predictor.smooths
        self._names = [c.quantity for c in plain] + [q for s in smooths for q in s.quantities]
        bases = (smooth.basis(rows) for smooth in smooths)
        self._dense = np.hstack([matrix((each.column for each in plain), rows), *bases])
        self._offset = predictor.offset(rows)[:, None] if predictor.offset else None
        self._monotonic = [
            (each, matrix([each.column], rows), [m.steps(rows) for m in each.monotonic])
            for each in predictor.coefficients
            if each.monotonic
        ]
        deviations = predictor.deviations if groups else ()
        self._varying = [name for each in deviations for name in each.quantities]
        blocks = []
        for each in deviations:
            members = each.grouping.members(rows)
            at = (np.arange(len(rows)).repeat(members.shape[1]), members.ravel())
            shape = (len(rows), len(each.quantities))
            blocks.append(sparse.csr_array((loadings(each, rows).ravel(), at), shape))
        self._sparse = sparse.hstack(blocks, format="csr") if blocks else None

    def __call__(self, sample: Sample) -> Floats:
        """Shaped (row, draw)."""
        total: Floats = self._dense @ sample(self._names)
        if self._sparse is not None:
            total += self._sparse @ sample(self._varying)
        if self._offset is not None:
            total += self._offset
        for coefficient, column, positions in self._monotonic:
            term = column * sample([coefficient.quantity])
            for each, steps in zip(coefficient.monotonic, positions, strict=True):
                climbed = np.pad(sample(each.shares).cumsum(axis=0), ((1, 0), (0, 0)))
                term = term * len(each.shares) * climbed[steps]
            total += term
        return total
