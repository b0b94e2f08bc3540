"""The linear predictors and group-level terms of a brms model, under the names of its draws."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from bayesreport.backends.brms.formula import GroupTerm, group_terms, spelt
from bayesreport.backends.r.calls import argument, deparse, symbols
from bayesreport.backends.r.expressions import as_numbers
from bayesreport.backends.r.frames import matrix_of
from bayesreport.backends.r.model_frame import ModelFrame
from bayesreport.backends.r.splines import penalised_spline
from bayesreport.backends.r.terms import Terms, terms_of
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.model.regression import (
    Block,
    Coefficient,
    Column,
    Deviation,
    Grouping,
    Monotonic,
    Predictor,
    Rows,
    Smooth,
    Variable,
)
from bayesreport.rdata.objects import R
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats, Ints

_SMOOTHS = ("s", "t2")
_SPECIAL = ("gp", "me", "mi", "cs", "cse", "re", "te", "ti")


def _coef(column: Column) -> str:
    return spelt(column.name)


def _grouping(frame: ModelFrame, name: str, call: R, levels: list[str]) -> Grouping:
    members = [member.split(":") for member in call["groups"].cells() or [name]]
    dotted = tuple(re.sub(r"[ \t\r\n]", ".", level) for level in levels)
    parts = [frame.members(name, member, "_", levels) for member in members]

    def places(rows: Rows) -> Ints:
        return np.column_stack([part(rows) for part in parts])

    given = call["weights"]
    weights = frame.expression(given.value[-1])[0] if given.kind == "call" else None

    def shares(rows: Rows) -> Floats:
        own = as_numbers(weights(rows)) if weights else np.ones((len(rows), len(members)))
        scaled = not weights or given.attribute("scale").first
        return np.asarray(own / own.sum(axis=1, keepdims=True) if scaled else own)

    uses = tuple(dict.fromkeys(each for member in members for each in member))
    return Grouping(name, uses, dotted, places, shares if len(members) > 1 else None)


class Predictors:
    """Each method raises `NotDerivable` for a term that it does not know."""

    def __init__(self, fit: R, frame: ModelFrame, draws: Draws) -> None:
        self._fit, self._frame, self._draws = fit, frame, draws
        self._groupings: dict[str, Grouping] = {}
        ranef = fit["ranef"]
        self._deviations = {
            term: self._deviation(term, form, call)
            for term, form, call in zip(
                group_terms(fit), ranef["form"].value, ranef["gcall"].value, strict=True
            )
        }

    def _deviation(self, term: GroupTerm, form: R, call: R) -> Deviation:
        if not term.plain:
            raise NotDerivable(Reason("unknown_term", call["label"].first or term.group))
        if term.group not in self._groupings:
            levels = self._fit["ranef"].attribute("levels")[term.group].cells()
            self._groupings[term.group] = _grouping(self._frame, term.group, call, levels)
        grouping, terms = self._groupings[term.group], self._ones(terms_of(form.value[-1]))
        names = tuple(f"{term.variable}[{level},{term.coef}]" for level in grouping.levels)
        for label, node in terms.calling("mmc").items():
            if spelt(label) == term.coef:
                return Deviation(grouping, Column(), names, term.sd, self._frame.variable(node))
        for column in self._frame.columns(terms):
            if _coef(column) == term.coef:
                return Deviation(grouping, column, names, term.sd)
        raise NotDerivable(Reason("unknown_term", deparse(form.value[-1])))

    def blocks(self) -> Iterator[Block]:
        """The group-level terms that share a covariance matrix, or stand in one bracket."""
        for block in dict.fromkeys(term.block for term in self._deviations):
            own = [term for term in self._deviations if term.block == block]
            names = [term.prefix + term.coef for term in own]
            pairs = combinations(range(len(own)), 2) if own[0].correlated else ()
            yield Block(
                tuple(self._deviations[term] for term in own),
                {(i, j): f"cor_{own[0].group}__{names[i]}__{names[j]}" for i, j in pairs},
            )

    def _ones(self, terms: Terms) -> Terms:
        """`0 + Intercept` is an intercept that is not centred."""
        reserved = {("Intercept",), ("intercept",)} & set(terms.terms)
        if terms.intercept or not reserved:
            return terms
        return replace(terms, terms=[t for t in terms.terms if t not in reserved], intercept=True)

    def _steps(self, node: R, coef: str, place: int) -> Monotonic:
        values, uses = self._frame.expression(argument(node, "x", 0))
        lowest = as_numbers(values(self._frame.data)).min()
        first = 1 if self._frame.is_factor(argument(node, "x", 0)) else lowest
        shares = tuple(self._draws.expand(f"simo_{coef}{place}"))
        if not shares or deparse(argument(node, "id")) not in ("NULL", "NA"):
            raise NotDerivable(Reason("unknown_term", deparse(node)))

        def steps(rows: Rows) -> Ints:
            found = as_numbers(values(rows)) - first
            if (outside := ~np.isin(found, np.arange(len(shares) + 1))).any():
                raise NotDerivable(Reason("unknown_level", deparse(node), int(outside.sum())))
            return np.asarray(found.astype(np.intp))

        return Monotonic(deparse(argument(node, "x", 0)), uses, shares, steps)

    def _monotonic(self, terms: Terms, prefix: str) -> Iterator[Coefficient]:
        """Each is coded as a number would be, and then taken out of its column."""
        ordered = terms.calling("mo")
        labels = {
            label: Variable(label, (), lambda rows: np.ones((len(rows), 1))) for label in ordered
        }
        kept = [term for term in terms.terms if set(term) & set(ordered)]
        for column in self._frame.columns(Terms(terms.variables, kept, True), labels):
            own = [variable.label for variable, _ in column.parts if variable.label in ordered]
            rest = Column(tuple(part for part in column.parts if part[0].label not in ordered))
            coef = prefix + _coef(column)
            steps = tuple(self._steps(ordered[label], coef, i + 1) for i, label in enumerate(own))
            yield from [Coefficient(f"bsp_{coef}", rest, steps)] * bool(own)

    def _smooths(self, terms: Terms, basis: R, prefix: str, data: Rows) -> Iterator[Smooth]:
        written = terms.calling(*_SMOOTHS)
        if len(basis.value) != len(written):
            raise NotDerivable(Reason("no_basis"))
        for (label, node), kept in zip(written.items(), basis.value, strict=True):
            for smooth, parts in zip(kept["sm"].value, kept["re"].value, strict=True):
                own, level = spelt(smooth["label"].first), smooth["by.level"].first or ""
                stem = own.replace(":", "")
                fixed = (
                    matrix_of(parts["Xf"]) if len(parts["Xf"].value) else np.empty((len(data), 0))
                )
                stored = np.hstack([fixed, *map(matrix_of, parts["rand"].value)])
                yield Smooth(
                    f"{label}: {level}" if level else label,
                    tuple(sorted(symbols(node) & set(data))),
                    penalised_spline(smooth, data, stored),
                    tuple(f"bs_{prefix}{own}_{k + 1}" for k in range(fixed.shape[1])),
                    {
                        f"sds_{prefix}{stem}_{k}": tuple(
                            self._draws.expand(f"s_{prefix}{stem}_{k}")
                        )
                        for k in range(1, len(parts["rand"].value) + 1)
                    },
                    (smooth["by"].first * (smooth["by"].first != "NA"), level),
                )

    def predictor(
        self, formula: R, prefix: str, link: str, basis: R, data: Rows, ordinal: bool
    ) -> Predictor:
        """Thresholds take the place of an `ordinal` predictor's intercept."""
        written = terms_of(formula.value[-1])
        terms = self._ones(written)
        if special := terms.calling(*_SPECIAL):
            raise NotDerivable(Reason("unknown_term", next(iter(special))))
        terms = terms.without(set(terms.calling("|", "||")))
        offsets = terms.calling("offset")
        plain = terms.without({*offsets, *terms.calling("mo", *_SMOOTHS)})
        if formula.attribute("cmc").first == 0:
            plain = replace(plain, intercept=True)
        lower = ("intercept",) in written.terms and not written.intercept
        coefficients = [
            Coefficient(f"b_{prefix}{'intercept' if lower and not c.parts else _coef(c)}", c)
            for c in self._frame.columns(plain)
            if c.parts or (terms.intercept and not ordinal)
        ]
        centred = written.intercept and formula.attribute("center").first != 0
        return Predictor(
            link=link,
            coefficients=(*coefficients, *self._monotonic(terms, prefix)),
            offset=self._frame.offset(list(offsets.values())),
            offset_label=" + ".join(deparse(each.value[1]) for each in offsets.values()),
            smooths=tuple(self._smooths(terms, basis, prefix, data)),
            deviations=tuple(each for t, each in self._deviations.items() if t.prefix == prefix),
            centred=f"Intercept_{prefix}".rstrip("_") if centred else None,
        )
