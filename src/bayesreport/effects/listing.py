"""Which effects a model has, what each is called, and which the prose leads with."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from bayesreport.effects.settings import (
    is_factor,
    level_named,
    round_unit,
    usual_values,
    values_of,
)
from bayesreport.fits.draws import Key
from bayesreport.fits.effects import Effect, Kind
from bayesreport.fits.expectation import Expectation
from bayesreport.project.schema import EffectsTable

MOST_CELLS = 24
"""The combinations of other predictors' levels that an effect is given within."""
MOST_TOLD = 8
"""The predictors that the prose reports, unless the author lists more."""
MOST_CONTRASTS = 4
_MOST_REPORTED = 24


@dataclass(frozen=True, eq=False)
class Listing:
    """The effects on one outcome, without their names."""

    expectation: Expectation
    options: EffectsTable

    def levels(self, name: str) -> list[str]:
        """Those that a column's means are given at. A numeric one has only the author's."""
        own = self.expectation
        if chosen := self.options.values.get(name):
            return list(dict.fromkeys(level_named(own, name, each) for each in chosen))
        return list(values_of(own.rows[name])) if is_factor(own, name) else []

    def pairs(self, name: str) -> list[tuple[str, str]]:
        """The author's contrasts, or else each level against the first."""
        own, levels = self.expectation, self.levels(name)
        listed = self.options.contrasts.get(name, ())
        chosen = [(level_named(own, name, a), level_named(own, name, b)) for a, b in listed]
        return chosen or [(level, levels[0]) for level in levels[1:]]

    def steps(self, name: str) -> list[float]:
        """The last is reported. Where 1 is vast or minute for the column, another goes with it."""
        if is_factor(self.expectation, name):
            return []
        if name in self.options.step:
            return [self.options.step[name]]
        column, curved = self.expectation.rows[name], name in self.expectation.structure.curved
        span, spread = float(np.ptp(column)), column.std() / (3 if curved else 1)
        if span <= 1:
            return [1.0, round_unit(span / 2)]
        return [1.0, round_unit(spread)] if spread >= 10 else [1.0]

    def within(self, name: str) -> list[str]:
        """The values at which a column modifies another's effect."""
        return self.levels(name) or usual_values(self.expectation.rows[name])

    def modifiers(self, name: str) -> list[tuple[str, ...]]:
        """The author's, then each column that it interacts with, then each higher interaction."""
        known = self.expectation.structure
        terms = [[n for n in term if n != name] for term in known.interactions if name in term]
        singles = [*self.options.by.get(name, ()), *(other for term in terms for other in term)]
        found = dict.fromkeys([*((other,) for other in singles), *map(tuple, terms)])
        return [
            others
            for others in found
            if set(others) <= set(known.predictors) - {name}
            and np.prod([len(self.within(other)) for other in others]) <= MOST_CELLS
        ]

    @property
    def ratios(self) -> bool:
        """Whether the outcome has a true zero."""
        own = self.expectation
        return own.scale == "ratio" or (own.scale != "category" and own.observed.min() >= 0)

    def _of(self, like: Effect) -> Iterator[Effect]:
        name = str(like.predictor)
        levels, scale = self.levels(name), self.expectation.scale
        pairs = dict.fromkeys([*((level, levels[0]) for level in levels[1:]), *self.pairs(name)])
        for level in dict.fromkeys([*levels, *(each for pair in pairs for each in pair)]):
            yield replace(like, level=level)
        kinds: list[Kind] = ["difference"]
        kinds += ["ratio"] if self.ratios else []
        kinds += ["odds_ratio"] if scale == "probability" else []
        for kind, (level, reference) in product(kinds, pairs):
            yield replace(like, kind=kind, level=level, reference=reference)
        for step in self.steps(name):
            yield replace(like, kind="step", step=step)
            yield from [replace(like, kind="step_ratio", step=step)] * (scale == "ratio")

    def leads(self, effect: Effect) -> bool:
        """Whether it is the kind of comparison that suits the outcome, and the one to report."""
        name, ratio = str(effect.predictor), self.expectation.scale == "ratio"
        if effect.kind == ("step_ratio" if ratio else "step"):
            return effect.step == self.steps(name)[-1] and not self.pairs(name)
        compared = effect.kind == ("ratio" if ratio else "difference")
        return compared and (effect.level, effect.reference) in self.pairs(name)

    def _within(self, like: Effect, others: tuple[str, ...]) -> Iterator[Effect]:
        first = self.within(others[0])[0]
        for levels in product(*map(self.within, others)):
            for effect in self._of(replace(like, given=dict(zip(others, levels, strict=True)))):
                yield effect
                if len(others) == 1 and levels[0] != first and self.leads(effect):
                    kind: Kind = "interaction_ratio" if effect.null else "interaction"
                    yield replace(effect, kind=kind, given_reference=first)

    def effects(self) -> list[Effect]:
        """A new group gets only the overall mean, and the effects that vary by group."""
        own, found = self.expectation, list[Effect]()
        for groups in own.structure.groups:
            found.append(overall := Effect(outcome=own.outcome, groups=groups))
            for name in own.structure.predictors:
                like = replace(overall, predictor=name)
                if groups != "new":
                    found += self._of(like)
                    found += (e for each in self.modifiers(name) for e in self._within(like, each))
                elif name in own.structure.varying:
                    found += self._of(like)
        return [replace(e, category=each) for e in found for each in own.categories or (None,)]

    @property
    def told(self) -> list[str]:
        """The predictors that the prose reports."""
        known, listed = self.expectation.structure.predictors, self.options.predictors
        return list(known[:MOST_TOLD]) if listed is None else [n for n in listed if n in known]

    @property
    def told_categories(self) -> tuple[str | None, ...]:
        """Of ordered categories the two ends, and of others the first few."""
        names = self.expectation.categories
        return (names[0], names[-1]) if self.expectation.ordered else names[:3] or (None,)

    def reported(self, effects: list[Effect]) -> list[Effect]:
        """The overall comparisons come before those within another predictor."""
        structure, told = self.expectation.structure, self.told
        first = [
            each
            for each in effects
            if each.groups == structure.groups[0] and each.category in self.told_categories
        ]
        if not structure.predictors:
            return [] if self.expectation.withheld else first
        leading = [
            each
            for each in first
            if each.predictor in told
            and len(each.given) < 2
            and self.leads(each)
            and len(self.pairs(each.predictor)) <= MOST_CONTRASTS
        ]
        return sorted(leading, key=lambda each: len(each.given))[:_MOST_REPORTED]

    def key(self, effect: Effect, prefix: str, taken: Container[str]) -> Key:
        """`difference_dose_by_diet[2,plain]`: the level, those given, and any category."""
        name = effect.predictor
        words = [prefix, effect.kind, name] if name else [prefix, "overall_mean"]
        if name and effect.reference and [effect.reference] != self.levels(name)[:1]:
            words += ["from", effect.reference]
        if name and effect.step and effect.step != self.steps(name)[0]:
            words += ["small" if effect.step < 1 else "large"]
        words += [word for other in effect.given for word in ("by", other)]
        words += [str(effect.groups)] * (effect.groups in ("observed", "new"))
        variable = re.sub(r"\W", "_", "_".join(filter(None, words)))
        return Key(free_name(variable, taken), effect.place)


def free_name(variable: str, taken: Container[str]) -> str:
    """With as many underscores after it as make it new."""
    while variable in taken:
        variable += "_"
    return variable
