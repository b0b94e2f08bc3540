"""Phrases for a regression's parameters and for effects. The words are in `terms.toml`."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from bayesreport.evidence.columns import Columns
from bayesreport.fits.effects import Effect, Share
from bayesreport.model.terms import Owner, Part, Term


@cache
def words() -> dict[str, Any]:
    """The patterns, by table and key."""
    return tomllib.loads((files("bayesreport_templates") / "terms.toml").read_text("utf-8"))


def _say(table: str, key: str, /, *positional: str, **named: object) -> str:
    return str(words()[table][key].format(*positional, **named))


@dataclass(frozen=True)
class TermNames:
    """Each phrase has its article."""

    columns: Columns = field(default_factory=Columns)
    listed: Sequence[Term] = ()
    listed_effects: Sequence[Effect] = ()
    shares: Sequence[Share] = ()
    known_errors: bool = False
    units: Mapping[str, str | None] = field(default_factory=dict)

    @cached_property
    def terms(self) -> dict[str, Term]:
        """By name."""
        return {each.name: each for each in self.listed}

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """By name."""
        return {each.name: each for each in self.listed_effects}

    @cached_property
    def _several_outcomes(self) -> bool:
        outcomes = {t.owner.outcome for t in self.listed} | {e.outcome for e in self.listed_effects}
        return len(outcomes) > 1

    def _part(self, part: Part, first: bool) -> str:
        mention, number, own = part.mention, part.position + 1, self.columns
        form: str = mention.form
        texts = [
            (own.heading if first and form not in ("log", "smooth") else own.text)(name)
            for name in mention.columns
        ]
        column = mention.text if form == "other" else " and ".join(texts)
        if form == "smooth" and mention.by:
            by = own.text(mention.by) + (
                f" ({own.level(mention.by, part.level)})" if part.level else ""
            )
            column = _say("forms", "smooth_by", column=column, by=by)
        if mention.coding:
            named = {"sum": "sum", "polynomial": "polynomial_contrast", "other": "contrast"}
            form = named.get(mention.coding, "level")
        elif form in ("plain", "other", "smooth"):
            form = "numbered" if mention.size > 1 else ""
        degrees, higher = words()["forms"]["degrees"], _say("forms", "higher_degree", number=number)
        return (
            column
            if not form
            else _say(
                "forms",
                form,
                column=column,
                number=number,
                degree=degrees[part.position] if number <= len(degrees) else higher,
                level=own.level(
                    mention.columns[0] if mention.form == "factor" else "", part.level or ""
                ),
            )
        )

    def product(self, term: Term, heading: bool = False) -> str:
        """What a coefficient multiplies. As a `heading`, a label takes a capital."""
        return " × ".join(self._part(each, heading and not i) for i, each in enumerate(term.parts))

    def owned(self, name: str, owner: Owner, parameter: bool = True) -> str:
        """With whichever of the parameter, the category and the outcome tell it apart."""
        own, outcome = self.columns, owner.outcome
        if owner.meaning and parameter:
            name = _say(
                "owners", "parameter", name=name, parameter=_say("parameters", owner.meaning)
            )
        if owner.category:
            name = _say(
                "owners", "category", name=name, category=own.level(outcome, owner.category)
            )
        if owner.reference:
            name = _say(
                "owners", "against", name=name, reference=own.level(outcome, owner.reference)
            )
        several = self._several_outcomes
        return _say("owners", "outcome", name=name, outcome=own.text(outcome)) if several else name

    def varying(self, term: Term) -> str:
        """The coefficient that a group-level term is of."""
        role = "coefficient" if term.parts else "intercept"
        return self.owned(_say("roles", role, term=self.product(term)), term.owner)

    def term(self, term: Term) -> str:
        """The phrase for a parameter."""
        own, role = self.columns, term.role
        if role == "auxiliary":
            return self.owned(_say("parameters", term.owner.meaning), term.owner, False)
        if role == "residual_correlation":
            return _say("roles", role, *map(own.text, term.pair))
        if term.grouping:
            pair = (self.varying(self.terms[name]) for name in term.pair)
            plural = own.plural(term.grouping) if role in ("sd", "correlation") else None
            by = _say(
                "owners", "across" if plural else "by", name=plural or own.text(term.grouping)
            )
            return _say("roles", role, *pair, what=self.varying(term), by=by)
        pair = (own.level(term.owner.outcome, each) for each in term.pair)
        key = "sequential_threshold" if len(term.pair) == 1 else role
        return self.owned(_say("roles", key, *pair, term=self.product(term)), term.owner)

    def _effect(self, effect: Effect) -> str:
        own, name = self.columns, effect.predictor or ""
        kind: str = effect.kind if name else "pooled" if self.known_errors else "overall"
        outcome = own.text(effect.outcome)
        if kind == "overall" and self.units.get(effect.name) and effect.category is None:
            kind, outcome = "probability", own.note(effect.outcome).levels.get("1", outcome)
        if effect.given_reference is not None:
            kind = (
                ("step" + "_ratio" * effect.null)
                if effect.step
                else "ratio"
                if effect.null
                else "difference"
            )
        named = own.condition(name, effect.level or "") != own.level(name, effect.level or "")
        text = _say(
            "effects",
            kind,
            predictor=own.text(name),
            outcome=outcome,
            at=own.at(name, effect.level or ""),
            reference=own.condition(name, effect.reference or "", named),
            step=own.per(name, effect.step or 1),
        )
        if effect.given:
            given = " and ".join(own.at(n, at) for n, at in effect.given.items())
            first = own.level(next(iter(effect.given)), effect.given_reference or "")
            text = _say(
                "effects",
                "interaction" if first else "given",
                name=text,
                given=given,
                reference=first,
            )
        if effect.category is not None or self._several_outcomes:
            text = _say(
                "effects",
                "outcome" if effect.category is None else "category",
                name=text,
                outcome=own.text(effect.outcome),
                category=own.condition(effect.outcome, effect.category or ""),
            )
        first_groups = next(e.groups for e in self.listed_effects if e.outcome == effect.outcome)
        return (
            text
            if effect.groups == first_groups
            else _say("effects", str(effect.groups), name=text)
        )

    def phrase(self, name: str) -> str | None:
        """None for a quantity that is neither a term nor an effect."""
        if name in self.terms:
            return self.term(self.terms[name])
        if name in self.effects:
            return self._effect(self.effects[name])
        for share in (each for each in self.shares if each.name == name):
            return self.owned(_say("shares", share.kind), Owner(outcome=share.outcome))
        return None
