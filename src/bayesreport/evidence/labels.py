"""Readable names for quantities."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from bayesreport.evidence.columns import Columns
from bayesreport.evidence.term_names import TermNames
from bayesreport.fits.draws import Key
from bayesreport.jobs.request import Request
from bayesreport.model.terms import Term
from bayesreport.names import variable_of
from bayesreport.project.schema import Project

FENCE = "\x00"


@dataclass(frozen=True)
class Labels:
    """The author's label comes first, then one that the fit implies."""

    project: Project
    implied: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, tuple[tuple[str, ...] | None, ...]] = field(default_factory=dict)
    phrases: Mapping[str, str] = field(default_factory=dict)
    names: TermNames = field(default_factory=TermNames)
    covered: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The quantities that each prior is of, where they have other names."""
    sampled: Container[str] = ()
    """The quantities. One that shares a column's name, as a coefficient may, is not that column."""

    @property
    def columns(self) -> Columns:
        """What the data's columns are called."""
        return Columns(self.project.columns, self.implied)

    def _column_label(self, name: str) -> str | None:
        return None if name in self.sampled else self.columns.note(name).label

    def _stated(self, name: str) -> str | None:
        about = self.project.quantities.get(name)
        noun = (self.names.phrase(name) or self.phrases.get(name) or "")[4:]
        if not (self.fenced.phrase(name) or "")[4:].startswith(FENCE):
            noun = noun[:1].upper() + noun[1:]
        column = self._column_label(name) and self.columns.heading(name)
        return (about and about.label) or noun or column or self.implied.get(name)

    @cached_property
    def fenced(self) -> TermNames:
        """The same phrases, with `FENCE` about each name of a column."""
        return replace(self.names, columns=replace(self.names.columns, fence=FENCE))

    def phrase(self, name: str) -> str | None:
        """A quantity's name within a sentence, where the author or the fit's software gives one."""
        about = self.project.quantities.get(name)
        if about and (about.phrase or about.label):
            return about.phrase
        if own := self.fenced.phrase(name) or self.phrases.get(name) or self._column_label(name):
            return own
        wholes = (
            (self.phrase(whole), place) for whole, place in self._wholes(name) if whole != name
        )
        return next((f"{whole} ({place})" for whole, place in wholes if whole), None)

    def terms_of(self, name: str) -> list[Term]:
        """The terms that a quantity, a variable or the subject of a prior stands for."""
        terms, own = self.names.terms, self.covered.get(name, (name,))
        if name in terms and terms[name].role != "deviations":
            return [terms[name]]
        found = (
            each for each in terms.values() if each.name in own or variable_of(each.name) in own
        )
        return [each for each in found if each.role not in ("deviations", "totals")]

    def null(self, name: str) -> int:
        """The value of no difference: 1 for a ratio, and otherwise 0."""
        effect = self.names.effects.get(name)
        return effect.null if effect else int(name.startswith("ratio "))

    def label(self, name: str) -> str | None:
        """None where there is nothing better than the model's own name."""
        if stated := self._stated(name):
            return stated
        for whole, within in self._wholes(name):
            if stated := self._stated(whole):
                return f"{stated} ({within})"
        key, place = Key.parse(name), self._place(name)
        return None if place == key.place else f"{key.variable} ({', '.join(filter(None, place))})"

    def _place(self, name: str) -> tuple[str, ...]:
        key = Key.parse(name)
        axes = self.levels.get(key.variable) or [None] * len(key.place)
        return tuple(
            axis[int(at) - 1] if axis and at.isdigit() and 0 < int(at) <= len(axis) else at
            for axis, at in zip(axes, key.place, strict=False)
        )

    def _wholes(self, name: str) -> list[tuple[str, str]]:
        """The column and the variable that an element is of, each with its place in that."""
        key, place = Key.parse(name), self._place(name)
        column = [(f"{key.variable}[,{key.place[1]}]", place[0])] if len(place) == 2 else []
        return [*column, (key.variable, ", ".join(filter(None, place)))] if place else []

    def text(self, name: str) -> str:
        """The label, or else the name."""
        return self.label(name) or name

    def titled(self, name: str) -> str:
        """The same with its unit, for an axis or a row."""
        column = (
            name not in self.names.terms and name not in self.sampled and self.columns.unit(name)
        )
        unit = self.project.about(name).unit or column or None
        unit = "%" if unit == "percent" else unit
        return f"{self.text(name)} ({unit})" if unit else self.text(name)

    def run(self, request: Request | None) -> str | None:
        """The author's label for a run. The standard runs are named by the templates."""
        listing = request and request.listing(self.project)
        return listing.label if listing else None

    def factor(self, name: str) -> float:
        """What a value is multiplied by when it is shown."""
        return self.project.about(name).factor

    def within_one(self, name: str) -> bool:
        """Whether it is a correlation or a share of the variance."""
        term = self.names.terms.get(name)
        return term.role.endswith("correlation") if term else self.is_share(name)

    def is_share(self, name: str) -> bool:
        """Whether it is a share of the variance."""
        return any(each.name == name for each in self.names.shares)

    def unsigned(self, name: str) -> bool:
        """Whether it is an SD, a share of the variance or an estimated probability."""
        term, effect = self.names.terms.get(name), self.names.effects.get(name)
        if effect:
            return effect.kind == "mean" and self.factor(name) > 1
        return term.role.endswith("sd") if term else self.within_one(name)
