"""Filters that name the data's columns and levels, and a regression's terms."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from markupsafe import Markup

from bayesreport.documents import numbers
from bayesreport.documents.markup import english, escape
from bayesreport.documents.page import Page
from bayesreport.documents.phrases import Phrases
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.term_names import words
from bayesreport.model.terms import Term
from bayesreport.names import level_name

_MOST_NAMED = 4


def _role(term: Term) -> str:
    return "intercept" if term.role == "centred" else term.role


class DataNames:
    """Each public method is a Jinja filter of the same name."""

    def __init__(self, labels: Labels, page: Page, phrases: Phrases) -> None:
        self._labels, self._columns, self._page, self._phrases = (
            labels,
            labels.columns,
            page,
            phrases,
        )

    def column(self, name: str) -> Markup:
        """In a sentence: its label, or else its name."""
        label = self._columns.note(name).label
        return escape(label) if label else self._page.code(self._columns.bound.get(name, name))

    def heading(self, name: str, unit: bool = False) -> str:
        """In a table."""
        return (self._columns.titled if unit else self._columns.heading)(name)

    def level(self, level: str, column: str, unit: bool = True) -> str:
        """A level by itself."""
        return self._columns.level(column, level, unit)

    def amount(self, number: float | str, column: str) -> str:
        """A value with its column's unit."""
        return self._columns.amount(column, level_name(number))

    def condition(self, level: str, column: str, short: bool = False) -> Markup:
        """A level, with its column where it means nothing alone. `short` is for a later mention."""
        return self._phrases.unfenced(self._labels.fenced.columns.condition(column, level, short))

    def at(self, level: str, column: str, short: bool = False) -> Markup:
        """The same with its preposition."""
        return self._phrases.unfenced(self._labels.fenced.columns.at(column, level, short))

    def groups(self, count: int, column: str) -> Markup:
        """`18 participants`, or `18 levels of id`."""
        if plural := self._columns.plural(column):
            return escape(numbers.counted(count, self._columns.text(column), plural))
        return Markup(f"{numbers.counted(count, 'level')} of {self.column(column)}")

    def per(self, step: float, column: str) -> str:
        """What follows `per`."""
        return self._columns.per(column, step)

    def term(self, term: Term) -> str:
        """What a coefficient multiplies, as a row of a table."""
        return self._labels.names.product(term, True)

    def product(self, term: Term) -> Markup:
        """The same in a sentence."""
        return self._phrases.unfenced(self._labels.fenced.product(term))

    def gathered(self, names: Iterable[str]) -> list[Markup]:
        """Quantities or priors in a sentence, with a regression's terms of one kind as one item."""
        sets: dict[str | tuple[str], list[str]] = {}
        for name in names:
            roles = {_role(term) for term in self._labels.terms_of(name)}
            own = name in self._labels.project.quantities
            plain = len(roles) == 1 and not own and roles <= set(words()["sets"])
            sets.setdefault(roles.pop() if plain else (name,), []).append(name)
        found = (
            self._set(role, own) if isinstance(role, str) else map(self._phrases.phrase, own)
            for role, own in sets.items()
        )
        # An item with a preposition of its own would seem to govern those after it.
        return sorted(chain(*found), key=lambda each: " by " in each or " across " in each)

    def _set(self, role: str, names: list[str]) -> list[Markup]:
        own, said = self._labels.fenced, self._phrases.unfenced
        terms = [term for name in names for term in self._labels.terms_of(name)]
        every = {(t.owner, t.name * (role != "intercept")) for t in own.listed if _role(t) == role}
        whole = words()["sets"][role].format(count=numbers.spelled(len(terms)))
        owners = {term.owner for term in terms}
        if len(terms) == len(every) > 1:
            return [said(whole)]
        if role == "coefficient" and len(terms) > 1 == len(owners):
            owner = terms[0].owner
            if len(terms) == sum(each == owner for each, _ in every) and own.owned("", owner):
                return [said(own.owned(whole, owner))]
            if len(terms) <= _MOST_NAMED:
                listed = english(map(self.product, terms))
                return [Markup(f"the coefficients of {listed}{said(own.owned('', owner))}")]
        return [
            said(own.term(replace(term, role="intercept")))
            if term.role == "centred"
            else self._phrases.phrase(term.name)
            for term in terms
        ]

    def several(self, name: str) -> bool:
        """Whether a prior is known to be of several terms, each by itself."""
        terms = self._labels.terms_of(name)
        return len(terms) > 1 or any(term.role == "thresholds" for term in terms)
