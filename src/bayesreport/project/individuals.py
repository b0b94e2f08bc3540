"""Number the levels of any grouping that may be people, so that no output names them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.effects import Effects
from bayesreport.fits.fit import Factor, Fit
from bayesreport.model.description import Model, Prior
from bayesreport.names import variable_of
from bayesreport.project.schema import Project

LEAST_ROWS = 5
"""No observed summary of fewer rows is given for a group."""
_MOST_LEVELS = 30
_PEOPLE = frozenset(
    "id pid sid uid subj subject participant patient person people respondent child children"
    " student pupil individual user client employee donor proband volunteer rater".split()
)
_STUDIES = frozenset("study studies trial paper article author publication experiment".split())
_TERMS = re.compile(r"(b|beta|coef\w*|predictor|covariate|feature|term|variable)s?(_.*)?", re.I)


def _words(name: str) -> set[str]:
    """`patientID` and `r_patients` both have the word "patient"."""
    words = {word.lower() for word in re.findall(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]*", name)}
    return words | {word.removesuffix(end) for word in words for end in ("s", "id")}


def named_like_people(name: str) -> bool:
    """Whether a column's name alone says that its levels are individuals."""
    return bool(_words(name) & (_PEOPLE - {"id"}))


@dataclass(frozen=True)
class _Grouping:
    name: str
    levels: tuple[str, ...]
    small: bool = False
    """Most of its groups have too few rows to hide an individual."""

    def may_be_people(self, known_errors: bool) -> bool:
        words = _words(self.name)
        if named_like_people(self.name):
            return True
        if known_errors or (words & _STUDIES and "id" not in words):
            return False
        return "id" in words or self.small or len(self.levels) > _MOST_LEVELS


def _of_column(name: str, factor: Factor, grouped: bool) -> _Grouping:
    rows = np.bincount(factor.codes)
    return _Grouping(name, factor.levels, grouped and bool(np.median(rows[rows > 0]) < LEAST_ROWS))


def _groupings(fit: Fit) -> list[_Grouping]:
    """The columns that the fit knows of, and then any other axis that has names along it."""
    found = [_of_column(name, factor, True) for name, factor in fit.groupings.items()]
    others = {**{k: f for o in fit.outcomes for k, f in o.factors.items()}, **fit.factors}
    found += [_of_column(k, f, False) for k, f in others.items() if k not in fit.groupings]
    known = [set(each.levels) for each in found]
    for variable in fit.posterior.variables:
        dimensions = fit.dimensions.get(variable, ())
        for axis, levels in enumerate(fit.posterior.axes(variable)):
            # In a name such as r_patient[A17,Intercept], the variable names the first axis.
            name = dimensions[axis] if axis < len(dimensions) else "" if axis else variable
            if not any(set(levels) <= each for each in known) and not _TERMS.fullmatch(name):
                found.append(_Grouping(name, tuple(levels)))
    return found


def _typed(project: Project) -> tuple[set[str], set[str]]:
    """The levels that the author wrote out, and the words with which they named quantities."""
    texts = [project.quantity_text, *project.priors]
    texts += [name for variant in project.sensitivity.priors for name in variant.set]
    text = " ".join(texts)
    indices = (index for inside in re.findall(r"\[([^\]]*)\]", text) for index in inside.split(","))
    listed = (level for levels in project.data.levels.values() for level in levels)
    levels = {*listed, *(index.strip().strip('"') for index in indices)}
    return levels, set(re.findall(r"[^\W_]+", text))


@dataclass(frozen=True)
class Numbering:
    """For each grouping that may be people, the number that stands for each level."""

    groupings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    coefficients: Mapping[str, str] = field(default_factory=dict)
    """The same for a level within a coefficient's name, with its column before it."""

    @staticmethod
    def of(fit: Fit, project: Project) -> "Numbering":
        """Levels that are positions already, or that the author typed or asks for, stay."""
        typed, words = _typed(project)
        groupings: dict[str, dict[str, str]] = {}
        for each in _groupings(fit):
            size, name = len(each.levels), each.name or "group"
            counted = any(set(each.levels) == set(map(str, range(n, n + size))) for n in (0, 1))
            if counted or name in project.data.named or not each.may_be_people(fit.known_errors):
                continue
            kept = {level for level in each.levels if level in typed or name + level in words}
            free = (str(n) for n in range(1, 2 * size + 1) if str(n) not in kept)
            numbers = {level: level if level in kept else next(free) for level in each.levels}
            if len(kept) < size and (numbers not in groupings.values() or name in fit.factors):
                groupings[name if name not in groupings else f"{name} {len(groupings)}"] = numbers
        coefficients = {
            name + level: name + number
            for name in fit.factors
            for level, number in groupings.get(name, {}).items()
        }
        return Numbering(groupings, coefficients)

    def levels(self, levels: Sequence[str]) -> tuple[str, ...]:
        """The levels along one axis, numbered if they are those of such a grouping."""
        own = set(levels)
        numbers = min((e for e in self.groupings.values() if own <= set(e)), key=len, default=None)
        # A few small numbers may be the levels of anything, so they must be nearly all of it.
        if numbers is None or (all(map(str.isdigit, own)) and len(own) < len(numbers) - 1):
            return tuple(levels)
        return tuple(numbers[level] for level in levels)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.coefficients, key=len, reverse=True)
        return re.compile(rf"(?:{'|'.join(map(re.escape, longest_first))})(?![^\W_])")

    def _text(self, text: str) -> str:
        if not self.coefficients:
            return text
        return self._pattern.sub(lambda match: self.coefficients[match[0]], text)

    def _draws(self, draws: Draws, effects: Effects) -> Draws:
        """No effect is computed for such a grouping, so the levels of effects stay."""
        keys, kept = list(draws.keys), set(map(variable_of, effects.names))
        for variable, positions in draws.variables.items():
            if variable in kept:
                continue
            axes = [dict(zip(a, self.levels(a), strict=True)) for a in draws.axes(variable)]
            name = self._text(variable)
            for i in positions:
                place = zip(axes, keys[i].place, strict=False)
                keys[i] = Key(name, tuple(axis[level] for axis, level in place))
        return replace(draws, keys=tuple(keys))

    def _factors(self, factors: Mapping[str, Factor]) -> dict[str, Factor]:
        return {name: Factor(self.levels(f.levels), f.codes) for name, f in factors.items()}

    def names(self, fit: Fit) -> dict[str, str]:
        """The new name of each quantity that changes."""
        pairs = zip(fit.posterior.names, self._draws(fit.posterior, fit.effects).names, strict=True)
        return {before: after for before, after in pairs if before != after}

    def prior(self, prior: Prior, names: Mapping[str, str]) -> Prior:
        """A prior under the new names."""
        covers = tuple(names.get(each, each) for each in prior.covers)
        return replace(prior, parameter=names.get(prior.parameter, prior.parameter), covers=covers)

    def _model(self, model: Model, names: Mapping[str, str]) -> Model:
        priors = tuple(self.prior(prior, names) for prior in model.priors)
        return replace(
            model,
            priors=priors,
            equations=model.equations if priors == model.priors else (),
            main=tuple(names.get(name, name) for name in model.main),
            sampled=model.sampled and tuple(names.get(name, name) for name in model.sampled),
        )

    def applied(self, fit: Fit) -> Fit:
        """The fit with numbers wherever it had those levels."""
        if not self.groupings:
            return fit
        names = self.names(fit)
        return replace(
            fit,
            posterior=self._draws(fit.posterior, fit.effects),
            prior=fit.prior and self._draws(fit.prior, fit.effects),
            model=fit.model and self._model(fit.model, names),
            outcomes=tuple(replace(o, factors=self._factors(o.factors)) for o in fit.outcomes),
            log_prior={names.get(name, name): value for name, value in fit.log_prior.items()},
            labels={names.get(name, name): self._text(text) for name, text in fit.labels.items()},
            phrases={names.get(k, k): self._text(text) for k, text in fit.phrases.items()},
            levels={
                name: tuple(axis and self.levels(axis) for axis in axes)
                for name, axes in fit.levels.items()
            },
        )
