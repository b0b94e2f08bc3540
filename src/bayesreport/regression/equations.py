"""A regression in textbook notation, with the meaning of each symbol."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from bayesreport.model import latex
from bayesreport.model.description import Equation, Model, Symbol
from bayesreport.model.regression import (
    Block,
    Column,
    Deviation,
    Predictor,
    Regression,
    Response,
    Variable,
)
from bayesreport.regression.families import BASES, family_of
from bayesreport.regression.links import LINKS

_GREEK = {
    "mu": (r"\mu", "μ"),
    "sigma": (r"\sigma", "σ"),
    "nu": (r"\nu", "ν"),
    "shape": (r"\alpha", "α"),
    "phi": (r"\phi", "φ"),
    "beta": (r"\lambda", "λ"),
    "zi": (r"\pi", "π"),
    "hu": (r"\pi", "π"),
    "zoi": (r"\pi", "π"),
    "coi": (r"\gamma", "γ"),
    "disc": (r"\delta", "δ"),
    "eta": (r"\eta", "η"),
}
_TITLES = {"zi": "Zero-inflated ", "hu": "Hurdle ", "zoi": "Zero-one-inflated "}
_INDICES = "jklmqrstvw"
_MOST_TERMS = 14


def _name(text: str, *indices: str) -> str:
    """Upright, so that a column called `sigma` or `u` is not taken for a symbol."""
    below = f"_{{{','.join(indices)}}}" if indices else ""
    return latex.upright(text) + below


def _known(text: str) -> str:
    """A number, or a column or an expression that has a value in each row."""
    if text.replace(".", "", 1).lstrip("-").isdigit():
        return text
    outside = re.sub(r"\((?:[^()]|\([^()]*\))*\)", "", text)
    return _name(f"({text})" if " " in outside else text, "i")


class _Notation:
    def __init__(self, regression: Regression) -> None:
        self._regression, self._betas, self._functions = regression, count(), count(1)
        self._symbols = dict[Symbol, list[int]]()
        deviations = [each for block in regression.blocks for each in block.deviations]
        self._numbers = {each: i for i, each in enumerate(deviations)}
        groupings = dict.fromkeys(each.grouping for each in deviations)
        self._indices = {
            each: _INDICES[i % len(_INDICES)] + "'" * (i // len(_INDICES))
            for i, each in enumerate(groupings)
        }

    def _define(
        self, text: str, meaning: str, subject: str = "", response: Response | None = None
    ) -> None:
        outcomes = self._symbols.setdefault(Symbol(text, meaning, subject), [])
        if response:
            outcomes.append(self._regression.responses.index(response) + 1)

    def symbols(self) -> tuple[Symbol, ...]:
        uses = Counter(each.text for each in self._symbols)
        return tuple(
            replace(each, outcomes=tuple(outcomes)) if uses[each.text] > 1 else each
            for each, outcomes in self._symbols.items()
        )

    def _part(self, variable: Variable, place: int) -> str:
        if variable.indicators:
            self._define("", "indicator")
            return f"[{_name(variable.label, 'i')} = {_name(variable.suffixes[place])}]"
        if len(variable.suffixes) == 1 and not variable.levels:
            return _known(variable.label)
        self._define("", "contrast" if variable.levels else "column")
        return f"{_name(variable.label, 'i')}^{{({place + 1})}}"

    def _times(self, symbol: str, column: Column) -> str:
        return r" \, ".join([symbol, *(self._part(*part) for part in column.parts)])

    def _u(self, deviation: Deviation, group: str) -> str:
        return (
            f"u_{{{self._numbers[deviation]},{group}}}"
            if len(self._numbers) > 1
            else f"u_{{{group}}}"
        )

    def _tau(self, deviation: Deviation) -> str:
        return rf"\tau_{{{self._numbers[deviation]}}}" if len(self._numbers) > 1 else r"\tau"

    def _varying(self, deviation: Deviation) -> str:
        grouping, index = deviation.grouping, self._indices[deviation.grouping]
        if grouping.weights is None:
            self._define(index, "group", grouping.name)
            return self._times(self._u(deviation, f"{index}[i]"), deviation.column)
        for column in grouping.uses:
            self._define(index, "members", column)
        term = self._times(
            rf"\sum_{{{index}}} w_{{i,{index}}} \, {self._u(deviation, index)}", deviation.column
        )
        return term + (
            rf" \, {_name(deviation.by_member.label, 'i', index)}" if deviation.by_member else ""
        )

    def _terms(self, predictor: Predictor) -> Iterator[str]:
        plain = [each for each in predictor.coefficients if not each.monotonic]
        if predictor.coefficients:
            self._define("β", "coefficient")
        if not predictor.intercept and predictor.coefficients:
            self._betas = count(max(1, next(self._betas)))
        if len(plain) > _MOST_TERMS:
            first, *_, last = (next(self._betas) for _ in plain)
            self._define("x", "design")
            yield rf"\sum_{{h={first}}}^{{{last}}} \beta_{{h}} \, x_{{h,i}}"
        for each in predictor.coefficients:
            if each.monotonic or len(plain) <= _MOST_TERMS:
                steps = (rf" \, \mathrm{{mo}}({_name(step.label, 'i')})" for step in each.monotonic)
                yield self._times(rf"\beta_{{{next(self._betas)}}}", each.column) + "".join(steps)
            if each.monotonic:
                self._define("mo", "monotonic")
        for smooth in predictor.smooths:
            self._define("f", "smooth")
            by = (
                rf" \, [{_name(smooth.by[0], 'i')} = {_name(smooth.by[1])}]" if smooth.by[1] else ""
            )
            by = by or (rf" \, {_name(smooth.by[0], 'i')}" if smooth.by[0] else "")
            if smooth.by[1]:
                self._define("", "indicator")
            inputs = ", ".join(_name(each, "i") for each in smooth.uses if each != smooth.by[0])
            yield f"f_{{{next(self._functions)}}}({inputs}){by}"
        yield from map(self._varying, predictor.deviations)
        if predictor.offset:
            yield _known(predictor.offset_label)

    def _symbol(self, response: Response, name: str, *more: str) -> str:
        """With the outcome's position where there are several, and the row where it varies."""
        every, own = self._regression.responses, response.parameters.get(name)
        if isinstance(own, float):
            return latex.numeral(own)
        shared = isinstance(own, str) and all(own in r.parameters.values() for r in every)
        below = [str(every.index(response) + 1)] * (len(every) > 1 and not shared)
        below += [*more, *["i"] * (not isinstance(own, str))]
        return _GREEK[name][0] + (f"_{{{','.join(below)}}}" if below else " ")

    def _numeric(self, response: Response) -> Iterator[str]:
        family, labels = family_of(response.family), response.labels
        assert family is not None
        shown = {name: self._symbol(response, name) for name in family.meanings}
        shown |= {name: f"1 - {shown[name]}" for name in response.complements if name in shown}
        for name, meaning in family.meanings.items():
            meaning = f"no_{meaning}" if name in response.complements else meaning
            if not isinstance(response.parameters[name], float):
                base = family.extras or response.lower or response.upper
                self._define(
                    _GREEK[name][1],
                    meaning,
                    "base" if base and name in family.base.meanings else "",
                    response,
                )
        if response.errors:
            known, self_made = _known(labels["errors"]), response.parameters["sigma"] != 0
            shown["sigma"] = (
                rf"\sqrt{{{shown['sigma']}^{{2}} + {known}^{{2}}}}" if self_made else known
            )
        if response.trials:
            shown["trials"] = _known(labels["trials"]) if "trials" in labels else "n_{i}"
            if "trials" not in labels:
                self._define("n", "trials")
        arguments = [
            *family.base.latex.format(**shown).split("; "),
            *(shown[k] for k in family.extras),
        ]
        start, title = _TITLES.get(next(iter(family.extras), ""), ""), family.base.title
        title = start + (
            title if not start or title in ("Poisson", "Weibull", "Student-t") else title.lower()
        )
        line = rf"{_known(response.name)} \sim {latex.distribution(title, arguments)}"
        if response.lower or response.upper:
            low = rf"{_known(labels['lower'])} \leq " if response.lower else ""
            high = rf" \leq {_known(labels['upper'])}" if response.upper else ""
            line += rf", \quad \text{{truncated to }} {low}{_known(response.name)}{high}"
        yield line + r", \quad \text{before censoring}" * bool(response.censoring)

    def _ordinal(self, response: Response) -> Iterator[str]:
        y, link = _known(response.name), LINKS[response.predictors["mu"].link].latex
        every = self._regression.responses
        number = f"{every.index(response) + 1}," * (len(every) > 1)
        eta, cut = self._symbol(response, "eta"), rf"\kappa_{{{number}c}}"
        event, gap = {
            "cumulative": (rf"{y} \leq c", f"{cut} - {eta}"),
            "sratio": (rf"{y} = c \mid {y} \geq c", f"{cut} - {eta}"),
            "cratio": (rf"{y} > c \mid {y} \geq c", f"{eta} - {cut}"),
            "acat": (rf"{y} = c + 1 \mid c \leq {y} \leq c + 1", f"{eta} - {cut}"),
        }[response.family]
        self._define("κ", "threshold")
        if response.parameters["disc"] != 1:
            gap = rf"{self._symbol(response, 'disc')} \, ({gap})"
            if not isinstance(response.parameters["disc"], float):
                self._define("δ", "discrimination")
        chance = rf"\Pr({event})"
        yield f"{link % chance} = {gap}"

    def likelihood(self, response: Response) -> Iterator[Equation]:
        if response.family == "categorical":
            eta = self._symbol(response, "eta", "c")
            lines = [rf"\Pr({_known(response.name)} = c) \propto \exp({eta})"]
        else:
            lines = list(
                self._ordinal(response) if response.thresholds else self._numeric(response)
            )
        if not family_of(response.family):
            self._define("η", "linear_predictor")
        return (Equation("likelihood", line) for line in lines)

    def jointly(self) -> Iterator[Equation]:
        every = self._regression.responses
        y, means, scales = (
            ", ".join(each)
            for each in zip(
                *((_known(r.name), self._symbol(r, "mu"), self._symbol(r, "sigma")) for r in every),
                strict=True,
            )
        )
        student = "nu" in every[0].parameters
        arguments = [self._symbol(every[0], "nu")] if student else []
        arguments += [f"({means})", r"S \, \Omega \, S"]
        for name, meaning in BASES[every[0].family].meanings.items():
            self._define(_GREEK[name][1], meaning)
        self._define("Ω", "residual_correlations")
        title = "Multivariate Student-t" if student else "Multivariate normal"
        yield Equation("likelihood", rf"({y}) \sim {latex.distribution(title, arguments)}")
        yield Equation("definition", rf"S = \mathrm{{diag}}({scales})")

    def definitions(self, response: Response) -> Iterator[Equation]:
        categories = dict(zip(response.parameters, response.categories, strict=False))
        for name, own in response.parameters.items():
            if response.family == "categorical":
                left = self._symbol(response, "eta", _name(categories[name]))
            elif not isinstance(own, Predictor):
                continue
            elif response.thresholds and name == "mu":
                left = self._symbol(response, "eta")
            else:
                left = LINKS[own.link].latex % self._symbol(response, name)
            right = " + ".join(self._terms(own)) if isinstance(own, Predictor) else ""
            yield Equation("definition", f"{left} = {right or 0}")

    def hierarchy(self, block: Block, number: str) -> Iterator[Equation]:
        index = self._indices[block.deviations[0].grouping]
        self._define("u", "deviation")
        deviations, sds = (
            [self._u(each, index) for each in block.deviations],
            [*map(self._tau, block.deviations)],
        )
        if not block.correlations:
            for each, sd in zip(deviations, sds, strict=True):
                yield Equation(
                    "hierarchy", rf"{each} \sim {latex.distribution('Normal', ['0', sd])}"
                )
            return
        self._define("R", "correlations")
        joint = latex.distribution(
            "Multivariate normal", ["0", rf"T{number} \, R{number} \, T{number}"]
        )
        yield Equation("hierarchy", rf"({', '.join(deviations)}) \sim {joint}")
        yield Equation("hierarchy", rf"T{number} = \mathrm{{diag}}({', '.join(sds)})")


def written_out(model: Model, regression: Regression) -> Model:
    """The model with its equations, and their symbols."""
    notation, every = _Notation(regression), regression.responses
    lines = list(notation.jointly()) if regression.residual_correlations else []
    for response in every:
        lines += [] if regression.residual_correlations else notation.likelihood(response)
        lines += notation.definitions(response)
    correlated = [block for block in regression.blocks if block.correlations]
    for block in regression.blocks:
        several = len(correlated) > 1 and block in correlated
        lines += notation.hierarchy(block, f"_{{{correlated.index(block) + 1}}}" if several else "")
    return replace(model, equations=tuple(lines), symbols=notation.symbols(), complete=True)
