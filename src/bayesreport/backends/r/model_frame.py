"""The rows that an R model was fitted to, and the design matrices that its formulas give."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayesreport.backends.r.calls import deparse, head, symbols, walk
from bayesreport.backends.r.contrasts import contrast_matrix
from bayesreport.backends.r.expressions import SUMMARIES, Compiled, as_labels, as_numbers, compiled
from bayesreport.backends.r.frames import frame_of
from bayesreport.backends.r.splines import regression_spline
from bayesreport.backends.r.terms import Terms
from bayesreport.errors import NotDerivable
from bayesreport.model.regression import ByRow, Column, Rows, Variable
from bayesreport.rdata.objects import NULL, R
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Ints


def positions(values: Any, levels: tuple[str, ...], name: str) -> Ints:
    """Where each value stands among some levels."""
    labels = as_labels(values)
    found = pd.Index(levels).get_indexer(labels.categories)[labels.codes]
    if (unknown := (found < 0) | (labels.codes < 0)).any():
        raise NotDerivable(Reason("unknown_level", name, int(unknown.sum())))
    return np.asarray(found)


class ModelFrame:
    """`stored` has R's own column for each variable, and the columns that those are made from."""

    def __init__(self, stored: Mapping[str, R], terms: R, contrasts: R = NULL) -> None:
        self.stored, self.data = stored, frame_of(dict(stored))
        self._contrasts = contrasts
        written, fixed = (terms.attribute(name).value[1:] for name in ("variables", "predvars"))
        self._with_constants = dict(zip(map(deparse, written), fixed, strict=False))
        self.differing: set[str] = set()
        """The stored columns that are not what their expressions give."""

    def _own_column(self, label: str) -> tuple[Compiled, tuple[str, ...]]:
        return compiled(R("symbol", label), self.data), (label,)

    def expression(self, node: R) -> tuple[Compiled, tuple[str, ...]]:
        """A function of the rows, and the columns that it reads.

        An expression that cannot be followed is taken for a column of its own, if R stored one.
        """
        label, uses = deparse(node), tuple(sorted(symbols(node) & set(self.data)))
        whole = self._with_constants.get(label, node)
        if node.kind != "call" or label not in self.data:
            return compiled(whole, self.data), uses
        stored = self._own_column(label)[0](self.data)
        with suppress(NotDerivable):
            if head(node) in ("bs", "ns"):
                values = regression_spline(whole, self.data, stored)
            else:
                values = compiled(whole, self.data)
            if _same(values(self.data), stored):
                return values, uses
            # A mean or an SD may have been taken before rows were dropped.
            if not {head(each) for each in walk(node)} & {*SUMMARIES, "scale", "bs", "ns"}:
                self.differing.add(label)
        return self._own_column(label)

    def numbers(self, node: R) -> ByRow:
        """One number for each row."""
        values = self.expression(node)[0]
        return lambda rows: np.broadcast_to(as_numbers(values(rows)), len(rows))

    def members(
        self, name: str, columns: Sequence[str], mark: str, levels: Sequence[str]
    ) -> Callable[[Rows], Ints]:
        """Each row's position among a grouping's levels, which join some columns with a mark."""
        parts = [*map(self._labels, columns)]

        def places(rows: Rows) -> Ints:
            joined = [mark.join(each) for each in zip(*(part(rows) for part in parts), strict=True)]
            return positions(pd.Categorical(joined), tuple(levels), name)

        return places

    def _labels(self, name: str) -> Callable[[Rows], pd.Categorical]:
        values = self.expression(R("symbol", name))[0]
        if "Date" in self.stored.get(name, NULL).attribute("class").value:
            return lambda rows: pd.Categorical(values(rows).astype("datetime64[D]").astype(str))
        return lambda rows: as_labels(values(rows))

    def is_factor(self, node: R) -> bool:
        """Whether its values are levels."""
        values = self.expression(node)[0](self.data)
        return isinstance(values, pd.Categorical) or np.asarray(values).dtype == bool

    def variable(self, node: R, contrasts: bool = True) -> Variable:
        """A factor has its contrasts, or else an indicator for each level."""
        (values, uses), label = self.expression(node), deparse(node)
        fitted, stored = values(self.data), self.stored.get(label, NULL)
        if not self.is_factor(node):
            count = np.shape(fitted)[1] if np.ndim(fitted) == 2 else 1
            names = stored.attribute("dimnames").value
            suffixes = (names[-1].cells() if names else []) or [str(k + 1) for k in range(count)]
            return Variable(
                label,
                uses,
                lambda rows: as_numbers(values(rows)).reshape(len(rows), -1),
                tuple(suffixes) if count > 1 else ("",),
            )
        logical = not isinstance(fitted, pd.Categorical)
        if not logical and (fitted.codes < 0).any():
            raise NotDerivable(Reason("unknown_term", label))
        levels = ("FALSE", "TRUE") if logical else tuple(fitted.categories)
        given = (
            self._contrasts[label]
            if self._contrasts[label].kind != "null"
            else stored.attribute("contrasts")
        )
        coding, suffixes = (
            contrast_matrix(given, levels, not logical and fitted.ordered)
            if contrasts
            else (np.eye(len(levels)), list(levels))
        )
        marks = [(np.array(levels) == each).tolist() for each in suffixes]
        return Variable(
            label,
            uses,
            lambda rows: coding[positions(values(rows), levels, label)],
            tuple(suffixes),
            levels,
            indicators=marks == coding.T.tolist(),
        )

    def columns(
        self, terms: Terms, given: Mapping[str, Variable] | None = None
    ) -> Iterator[Column]:
        """As `model.matrix` has them. A factor has contrasts where the rest of its term is in the
        model already. The variables that are `given` count as numeric."""
        known = {(k, c): each for k, each in (given or {}).items() for c in (True, False)}
        used = {label for term in terms.terms for label in term} - set(given or ())
        factors = {k for k in used if self.is_factor(terms.variables[k])}
        in_order = ((term, label) for term in terms.terms for label in term if label in factors)
        stands_for_intercept = None if terms.intercept else next(in_order, None)
        yield from [Column()] * terms.intercept
        for place, term in enumerate(terms.terms):
            parts = []
            for label in term:
                rest = set(term) - {label}
                within = not rest or any(rest <= set(each) for each in terms.terms[:place])
                key = (label, within and (term, label) != stands_for_intercept)
                if key not in known:
                    known[key] = self.variable(terms.variables[label], key[1])
                parts.append([(known[key], i) for i in range(len(known[key].suffixes))])
            yield from (Column(each[::-1]) for each in product(*parts[::-1]))

    def offset(self, calls: list[R]) -> ByRow | None:
        """The sum of some expressions."""
        parts = [self.numbers(each) for each in calls]
        return (lambda rows: np.sum([part(rows) for part in parts], axis=0)) if parts else None


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, pd.Categorical) or isinstance(theirs, pd.Categorical):
        return list(as_labels(ours)) == list(as_labels(theirs))
    ours, theirs = np.ravel(as_numbers(ours)), np.ravel(as_numbers(theirs))
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-8, 1e-10, equal_nan=True)
