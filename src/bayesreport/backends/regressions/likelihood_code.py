"""The statements with which a Stan program adds one outcome's likelihood."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from bayesreport.model.regression import ORDINAL, Predictor, Response, Rows
from bayesreport.regression.families import Family, family_of
from bayesreport.regression.links import LINKS
from bayesreport.stats.arrays import Bools

Index = Callable[[str], str]
"""Takes the name of a vector, and gives the part of it that a statement is about."""
AddData = Callable[[Any], str]


class LikelihoodCode:
    """`vectors` and `scalars` give each parameter's name in Stan, on its own scale."""

    def __init__(
        self,
        response: Response,
        rows: Rows,
        add: AddData,
        vectors: Mapping[str, str],
        scalars: Mapping[str, str],
    ) -> None:
        self._response, self._rows, self._add = response, rows, add
        self._vectors, self._scalars = dict(vectors), scalars
        self._y = response.observed(rows)
        self._weights = add(response.weights(rows)) if response.weights else None

    def _over(self, chosen: Bools, term: Callable[[Index], str]) -> Iterator[str]:
        """A vectorised statement for some rows, or with weights a loop."""
        if not chosen.any():
            return
        places = self._add(np.flatnonzero(chosen) + 1) if self._weights or not chosen.all() else ""
        if self._weights:
            one = term("{}[n]".format)
            yield f"for (n in {places}) target += {self._weights}[n] * ({one});"
        else:
            yield f"target += {term(lambda v: f'{v}[{places}]' if places else v)};"

    def _at(self, index: Index) -> dict[str, str]:
        return {**self._scalars, **{name: index(each) for name, each in self._vectors.items()}}

    def _density(self, form: str, kind: str, value: str) -> Callable[[Index], str]:
        name, _, arguments = form.partition("(")
        return lambda at: f"{name}_{kind}({at(value)} | {arguments.format(**self._at(at))}"

    def _numeric(self, family: Family, linear: str) -> Iterator[str]:
        response, rows, base, y = self._response, self._rows, family.base, self._y
        kind, whole = ("lpmf", np.int64) if base.discrete else ("lpdf", np.float64)
        if response.trials:
            trials = response.trials(rows)
            self._vectors |= {
                "trials": self._add(trials.astype(np.int64)),
                "size": self._add(trials),
            }

        def tail(side: str, values: Any) -> Callable[[Index], str]:
            return self._density(
                base.stan, side, self._add(np.nan_to_num(values, posinf=0, neginf=0).astype(whole))
            )

        def between(chosen: Bools, low: Any, high: Any, sign: str = "") -> Iterator[str]:
            below, above = tail("lcdf", high), tail("lccdf", low)
            start = tail("lcdf", low)
            yield from self._over(
                chosen & (low == -np.inf) & (high < np.inf), lambda at: sign + below(at)
            )
            yield from self._over(
                chosen & (low > -np.inf) & (high == np.inf), lambda at: sign + above(at)
            )
            if (both := chosen & np.isfinite(low) & np.isfinite(high)).any():
                weight = f"{self._weights}[n] * " if self._weights else ""
                one = "{}[n]".format
                yield (
                    f"for (n in {self._add(np.flatnonzero(both) + 1)})"
                    f" target += {sign}{weight}log_diff_exp({below(one)}, {start(one)});"
                )

        marks = response.censoring(rows) if response.censoring else np.zeros(len(y))
        ends = (y == 0) | ((y == 1) & ("zoi" in family.extras)) if family.extras else marks != 0
        form = base.stan
        if base.stan_linear and base.stan_linear[0] == response.predictors["mu"].link:
            form = base.stan_linear[1].replace("{mu}", "{linear}")
            self._vectors["linear"] = linear
        yield from self._over(~ends, self._density(form, kind, self._add(y.astype(whole))))
        yield from self._extras(family, ends)
        if response.censoring:
            until = response.until(rows) if response.until else y
            high = np.select([marks == -1, marks == 1], [y, np.inf], until)
            yield from between(marks != 0, np.where(marks == -1, -np.inf, y), high)
        if response.lower or response.upper:
            low = (
                response.lower(rows) - base.discrete if response.lower else np.full(len(y), -np.inf)
            )
            high = response.upper(rows) if response.upper else np.full(len(y), np.inf)
            yield from between(np.ones(len(y), bool), low, high, "-")

    def _extras(self, family: Family, ends: Bools) -> Iterator[str]:
        zero, terms = family.base.stan_zero, list[tuple[Bools, str]]()
        if "zoi" in family.extras:
            terms = [(~ends, "log1m({zoi})"), (self._y == 1, "log({zoi} .* {coi})")]
            terms += [(self._y == 0, "log({zoi} .* (1 - {coi}))")]
        elif "zi" in family.extras:
            either = f"log({{zi}} + (1 - {{zi}}) .* exp({zero}))" if zero else "log({zi})"
            terms = [(~ends, "log1m({zi})"), (ends, either)]
        elif "hu" in family.extras:
            terms = [
                (~ends, "log1m({hu})" + f" - log1m_exp({zero})" * bool(zero)),
                (ends, "log({hu})"),
            ]
        yield from self._formulas(terms)

    def _formulas(self, terms: list[tuple[Bools, str]]) -> Iterator[str]:
        for chosen, text in terms:
            yield from self._over(chosen, lambda at, text=text: text.format(**self._at(at)))  # type: ignore[misc]

    def _ordinal(self, cuts: list[str], predictor: Predictor, k: int) -> str:
        """The log probability of the category at a position from 0."""
        family, inverse = self._response.family, LINKS[predictor.link].stan
        gaps = [f"({{disc}} .* ({cut} - {{mu}}))" for cut in cuts]
        if family == "cumulative":
            below = ["0", *(inverse % gap for gap in gaps), "1"]
            return f"log({below[k + 1]} - {below[k]})"
        if family == "acat":
            odds = ["0", *(f"-({' + '.join(gaps[: j + 1])})" for j in range(len(gaps)))]
            return f"{odds[k]} - log({' + '.join(f'exp({each})' for each in odds)})"
        onward = [f"(1 - {inverse % g})" if family == "sratio" else inverse % f"-{g}" for g in gaps]
        steps = [
            *(f"log({each})" for each in onward[:k]),
            *(f"log1m({each})" for each in onward[k : k + 1]),
        ]
        return " + ".join(steps)

    def statements(self, linear: str, cuts: list[str]) -> Iterator[str]:
        """`linear` names the predictor of the mean, and `cuts` any thresholds."""
        response = self._response
        if family := family_of(response.family):
            return self._numeric(family, linear)
        if response.family in ORDINAL:
            mean = response.predictors["mu"]
            texts = [self._ordinal(cuts, mean, k) for k in range(len(cuts) + 1)]
        else:
            odds = [f"{{{name}}}" if name in self._vectors else "0" for name in response.parameters]
            texts = [f"{own} - log({' + '.join(f'exp({each})' for each in odds)})" for own in odds]
        return self._formulas([(self._y == k + 1, text) for k, text in enumerate(texts)])
