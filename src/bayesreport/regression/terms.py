"""The terms and the outline of a regression."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from bayesreport.fits.draws import Key
from bayesreport.model.regression import Column, Predictor, Regression, Response, Smooth, Variable
from bayesreport.model.terms import Form, Mention, Outline, Owner, Part, Term, Varying
from bayesreport.regression.families import family_of

_FORMS: dict[Form, str] = {
    "plain": "`?{}`?",
    "log": r"(np\.)?log\({}\)",
    "square": r"I\({} ?(\^|\*\*) ?2\)",
    "scaled": r"(scale|standardize)\({}\)",
    "polynomial": r"poly\({},.*\)",
    "spline": r"(bs|ns)\({},.*\)",
}
_COMPLEMENTS = {"zero_inflation": "no_zero_inflation", "zero": "no_zero"}


@dataclass(frozen=True, eq=False)
class Glossary:
    """`numbers` holds what stands for each level of the columns that may name people."""

    regression: Regression
    contrasts: Mapping[str, str]
    numbers: Mapping[str, Mapping[str, str]]

    def _level(self, columns: tuple[str, ...], level: str) -> str:
        known = (self.numbers[name] for name in columns if name in self.numbers)
        return next(known, {}).get(level, level)

    def _mention(self, variable: Variable) -> Mention:
        label, uses, levels = variable.label, variable.uses, variable.levels
        like = Mention(form="other", text=label, columns=uses, size=len(variable.suffixes))
        if label.startswith("mmc("):  # Its columns are the members' values for one coefficient.
            return replace(like, size=1)
        alone = len(uses) == 1
        if not levels:
            own = (
                f
                for f, p in _FORMS.items()
                if alone and re.fullmatch(p.format(re.escape(uses[0])), label)
            )
            return replace(like, form=next(own, "other"))
        left = [level for level in levels if level not in variable.suffixes]
        coding = self.contrasts.get(label, "other")
        if variable.indicators and len(left) < 2:
            coding = "treatment" if left else "cells"
        wrapped = re.fullmatch(r"((as\.)?(factor|ordered)|[CTS])\(.*\)", label)
        return replace(
            like,
            form="factor" if alone and (label.strip("`") == uses[0] or wrapped) else "other",
            levels=tuple(self._level(uses, level) for level in levels),
            coding=coding,  # type: ignore[arg-type]
            reference=self._level(uses, left[0]) if coding == "treatment" else None,
        )

    def _parts(self, column: Column) -> tuple[Part, ...]:
        found = []
        for variable, i in column.parts:
            mention = self._mention(variable)
            level = mention.levels[i] if mention.coding == "sum" else None
            if mention.coding in ("treatment", "cells"):
                level = self._level(variable.uses, variable.suffixes[i])
            found.append(Part(mention, i, level))
        return tuple(found)

    def _smooth(self, smooth: Smooth) -> Part:
        by, level = smooth.by
        columns = tuple(name for name in smooth.uses if name != by)
        text = smooth.label.removesuffix(f": {level}")
        mention = Mention(form="smooth", text=text, columns=columns, by=by)
        return Part(mention, 0, self._level((by,), level) or None)

    def _meaning(self, response: Response, name: str) -> str:
        family = family_of(response.family)
        meaning = family.meanings[name] if family else "discrimination"
        if meaning == "residual_sd" and (response.lower or response.upper or response.errors):
            return "extra_sd" if response.errors else "scale"
        return _COMPLEMENTS[meaning] if name in response.complements else meaning

    def _owner(self, response: Response, name: str) -> Owner:
        own = response.parameters[name]
        like = Owner(
            outcome=response.name, link=own.link if isinstance(own, Predictor) else "identity"
        )
        if response.family == "categorical":
            names = dict(zip(response.parameters, response.categories, strict=True))
            fixed = (names[key] for key in names if key not in response.predictors)
            return replace(like, category=names[name], reference=next(fixed, None), link="logit")
        if name != "mu":
            return replace(like, meaning=self._meaning(response, name))
        return (
            replace(like, link="log")
            if "lognormal" in response.family and like.link == "identity"
            else like
        )

    def _ratio(self, response: Response, owner: Owner, parts: tuple[Part, ...]) -> str | None:
        """Only for a difference from a reference level or a slope, in a family with one part."""
        family = family_of(response.family)
        plain = all(
            p.mention.coding == "treatment" or (not p.mention.coding and p.mention.size == 1)
            for p in parts
        )
        if (
            not plain
            or owner.meaning
            or response.lower
            or response.upper
            or (family and family.extras)
        ):
            return None
        if owner.link == "logit":
            binary = response.family in ("bernoulli", "binomial", "beta_binomial", "categorical")
            return (
                "odds"
                if binary or (response.family == "cumulative" and response.parameters["disc"] == 1)
                else None
            )
        if (
            owner.link != "log"
            or family is None
            or response.trials
            or response.family == "bernoulli"
        ):
            return None
        spread = "lognormal" in response.family and len(response.predictors) > 1
        return (
            None
            if spread
            else "rate"
            if family.base.discrete
            else "time"
            if response.censoring
            else "mean"
        )

    def _population(self, response: Response, name: str) -> Iterator[Term]:
        predictor, owner = response.predictors[name], self._owner(response, name)
        like = Term(name="", role="coefficient", owner=owner)
        cuts, names = response.thresholds if name == "mu" else (), response.categories
        sequential = response.family in ("sratio", "cratio")
        for i, each in enumerate(cuts):
            yield replace(like, name=each, role="threshold", pair=names[i : i + 2 - sequential])
        for coefficient in predictor.coefficients:
            steps = (
                Mention(form="monotonic", text=m.label, columns=m.uses)
                for m in coefficient.monotonic
            )
            parts = (*map(Part, steps), *self._parts(coefficient.column))
            own = replace(like, name=coefficient.quantity, parts=parts)
            ratio = None if coefficient.monotonic else self._ratio(response, owner, parts)
            yield replace(own, ratio=ratio) if parts else replace(own, role="intercept")  # type: ignore[arg-type]
        for smooth in predictor.smooths:
            part = self._smooth(smooth)
            for role, quantities in (
                ("unpenalised", smooth.unpenalised),
                ("smooth_sd", tuple(smooth.penalised)),
            ):
                for i, each in enumerate(quantities):
                    numbered = Part(replace(part.mention, size=len(quantities)), i, part.level)
                    yield replace(like, name=each, role=role, parts=(numbered,))  # type: ignore[arg-type]
        if predictor.centred and predictor.centred != predictor.intercept:
            yield replace(like, name=predictor.centred, role="thresholds" if cuts else "centred")

    def _groups(self, response: Response, name: str) -> Iterator[Term]:
        for each in response.predictors[name].deviations:
            column = Column(((each.by_member, 0),)) if each.by_member else each.column
            owner, key = self._owner(response, name), Key.parse(each.quantities[0])
            like = Term(
                name=each.sd,
                role="sd",
                owner=owner,
                parts=self._parts(column),
                grouping=each.grouping.name,
            )
            yield like
            if len(key.place) == 1:
                yield replace(like, name=key.variable, role="deviations")
            elif key.place:
                yield replace(like, name=f"{key.variable}[,{key.place[-1]}]", role="deviations")
                yield replace(like, name=f"{key.variable}[+,{key.place[-1]}]", role="totals")

    def terms(self) -> Iterator[Term]:
        """In the order of a regression table."""
        regression, sds = self.regression, dict[str, Term]()
        for response in regression.responses:
            for name, each in response.parameters.items():
                if isinstance(each, Predictor):
                    yield from self._population(response, name)
                elif isinstance(each, str):
                    yield Term(name=each, role="auxiliary", owner=self._owner(response, name))
        for response, name, _ in regression.predictors():
            sds |= {term.name: term for term in self._groups(response, name)}
        yield from sds.values()
        for block in regression.blocks:
            for places, name in block.correlations.items():
                pair = tuple(block.deviations[i].sd for i in places)
                yield replace(sds[pair[0]], name=name, role="correlation", parts=(), pair=pair)
        for places, name in regression.residual_correlations.items():
            pair = tuple(regression.responses[i].name for i in places)
            yield Term(
                name=name, role="residual_correlation", owner=Owner(outcome=pair[0]), pair=pair
            )

    def _outline(self, response: Response, name: str) -> Outline:
        def mentions(terms: list[Term]) -> tuple[tuple[Mention, ...], ...]:
            return tuple(dict.fromkeys(tuple(part.mention for part in t.parts) for t in terms))

        predictor, own = response.predictors[name], list(self._population(response, name))
        sds = [term for term in self._groups(response, name) if term.role == "sd"]
        joined = {
            d.sd for block in self.regression.blocks if block.correlations for d in block.deviations
        }
        several = {d.grouping.name for d in predictor.deviations if d.grouping.weights}
        by_group = {t.grouping: [each for each in sds if each.grouping == t.grouping] for t in sds}
        curves = dict.fromkeys((self._smooth(each).mention,) for each in predictor.smooths)
        return Outline(
            owner=self._owner(response, name),
            intercept=any(term.role in ("intercept", "threshold") for term in own),
            terms=(*mentions([term for term in own if term.role == "coefficient"]), *curves),
            varying=tuple(
                Varying(
                    group, mentions(terms), all(t.name in joined for t in terms), group in several
                )
                for group, terms in by_group.items()
            ),
            offset=predictor.offset_label if predictor.offset else "",
            additions=dict(response.labels),
        )

    def outlines(self) -> tuple[Outline, ...]:
        """One for each linear predictor."""
        return tuple(
            self._outline(response, name) for response, name, _ in self.regression.predictors()
        )
