"""A Bambi model as a regression, kept only if it gives the log-likelihood that PyMC does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from bayesreport.backends.pymc.bambi import name_of, response_of
from bayesreport.backends.pymc.live import quietly
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.model.regression import (
    ORDINAL,
    Block,
    ByRow,
    Coefficient,
    Column,
    Deviation,
    Grouping,
    Predictor,
    Regression,
    Response,
    Rows,
    Variable,
)
from bayesreport.reasons import Reason
from bayesreport.regression.design import Sample
from bayesreport.regression.equations import written_out
from bayesreport.regression.evaluation import log_likelihoods
from bayesreport.regression.expectation import expectations
from bayesreport.regression.families import family_of
from bayesreport.regression.links import LINKS
from bayesreport.stats.arrays import Floats, Ints, spread_out

_PARAMETERS = {"p": "mu", "alpha": "shape", "kappa": "phi"}


def _family(source: Any) -> str:
    name = str(source.family.name).replace("negativebinomial", "negbinomial")
    name = "student" if name == "t" else name
    built_in = type(source.family).__module__.startswith("bambi.")
    if not built_in or not (family_of(name) or name in (*ORDINAL, "categorical")):
        raise NotDerivable(Reason("unknown_family", name))
    return name


def _variable(part: Any, data: Rows) -> Variable:
    def columns(rows: Rows) -> Floats:
        return np.asarray(part.eval_new_data(rows), float).reshape(len(rows), -1)

    uses, count = tuple(sorted(set(part.var_names) & set(data))), columns(data).shape[1]
    if part.kind != "categoric":
        return Variable(
            part.name, uses, columns, tuple(map(str, range(count))) if count > 1 else ("",)
        )
    levels, coding = tuple(map(str, part.levels)), part.contrast_matrix
    suffixes = tuple(map(str, coding.labels))
    marks = [[level == each for each in suffixes] for level in levels]
    return Variable(part.name, uses, columns, suffixes, levels, marks == coding.matrix.tolist())


def _columns(term: Any, data: Rows) -> list[Column]:
    """An intercept has no components."""
    variables = [_variable(part, data) for part in getattr(term, "components", ())]
    return [
        Column(each)
        for each in product(*([(v, i) for i in range(len(v.suffixes))] for v in variables))
    ]


def _grouping(term: Any) -> Grouping:
    factor = term.term.factor

    def members(rows: Rows) -> Ints:
        return np.asarray(factor.eval_new_data(rows).argmax(axis=1)[:, None])

    return Grouping(
        factor.name, tuple(sorted(factor.var_names)), tuple(map(str, term.groups)), members
    )


class _Builder:
    def __init__(self, source: Any, draws: Draws) -> None:
        self._source, self._draws = source, draws
        self._groupings: dict[str, Grouping] = {}
        components = source.distributional_components.values()
        terms = [t.term for each in components for t in each.terms.values()]
        used = set().union(*(t.var_names for t in terms), response_of(source).term.var_names)
        self.data = source.data[[name for name in source.data if name in used]].dropna()

    def _names(self, name: str, place: int, count: int) -> list[str]:
        """Of several categories' predictors, each has every `count`th element."""
        return self._draws.expand(name)[place::count]

    def _deviations(self, term: Any, place: int, count: int) -> Iterator[Deviation]:
        prior, name = term.prior, name_of(term)
        if prior.name != "Normal" or hasattr(prior.args["mu"], "args") or np.any(prior.args["mu"]):
            raise NotDerivable(Reason("unknown_term", term.name))
        grouping = self._groupings.setdefault(term.term.factor.name, _grouping(term))
        columns, names = _columns(term.term.expr, self.data), self._names(name, place, count)
        sds = self._draws.expand(f"{name}_{term.hyperprior_alias.get('sigma', 'sigma')}")
        if len(sds) != len(columns) * count:
            raise NotDerivable(Reason("unknown_term", term.name))
        for i, (column, sd) in enumerate(zip(columns, sds[place::count], strict=True)):
            yield Deviation(grouping, column, tuple(names[i :: len(columns)]), sd)

    def predictor(self, key: str, link: str, place: int = 0, count: int = 1) -> Predictor:
        component = self._source.distributional_components[key]
        if component.hsgp_terms or link not in LINKS:
            raise NotDerivable(Reason("unknown_link", link))
        common = [*filter(None, [component.intercept_term]), *component.common_terms.values()]
        offsets = [each.term for each in component.offset_terms.values()]

        def offset(rows: Rows) -> Floats:
            return np.asarray(sum(np.ravel(each.eval_new_data(rows)) for each in offsets), float)

        return Predictor(
            link=link,
            coefficients=tuple(
                Coefficient(name, column)
                for term in common
                for name, column in zip(
                    self._names(name_of(term), place, count),
                    _columns(term.term, self.data),
                    strict=True,
                )
            ),
            offset=offset if offsets else None,
            offset_label=" + ".join(each.name[7:-1] for each in offsets),
            deviations=tuple(
                each
                for term in component.group_specific_terms.values()
                for each in self._deviations(term, place, count)
            ),
        )

    def kept(self, name: str, values: Any) -> ByRow:
        """What Bambi made of the outcome goes along with the rows, as a column of its own."""
        self.data = self.data.assign(**{f"({name})": np.asarray(values, float)})
        return lambda rows: rows[f"({name})"].to_numpy()

    def outcome(self, family: str) -> dict[str, Any]:
        term = response_of(self._source)
        values, found = np.asarray(term.data), dict[str, Any]()
        if family in (*ORDINAL, "categorical"):
            codes = np.asarray(term.term.data).argmax(axis=1)
            return {
                "observed": self.kept("observed", codes + 1),
                "categories": tuple(map(str, term.levels)),
            }
        values, fields = values.reshape(len(values), -1), ["observed"]
        fields += ["censoring"] * term.is_censored + ["lower", "upper"] * term.is_truncated
        fields += ["weights"] * term.is_weighted + ["trials"] * ("binomial" in family.split("_"))
        for field, column in zip(fields, values.T, strict=True):
            found |= {field: self.kept(field, column)} if np.isfinite(column).any() else {}
        bounds = {k: np.unique(found[k](self.data)) for k in ("lower", "upper") if k in found}
        labels = {k: f"{each[0]:g}" if len(each) == 1 else k for k, each in bounds.items()}
        written = term.term.components[0]
        name = min(written.var_names, key=term.name.find) if len(fields) > 1 else name_of(term)
        return found | {"labels": labels, "name": name}


def _regression(source: Any, draws: Draws) -> Regression:
    family, builder = _family(source), _Builder(source, draws)
    given: dict[str, Any] = {"name": name_of(response_of(source))} | builder.outcome(family)
    parameters: dict[str, Predictor | str | float] = {}
    if family == "categorical":
        count = len(given["categories"]) - 1
        parameters = {
            "": 0.0,
            **{f"mu{k}": builder.predictor("p", "identity", k, count) for k in range(count)},
        }
    else:
        names = _PARAMETERS | {"psi": "hu" if family.startswith("hurdle") else "zi"}
        for key in source.distributional_components:
            parameters[names.get(key, key)] = builder.predictor(key, source.family.link[key].name)
        constants = {
            names.get(key, key): name_of(each) for key, each in source.constant_components.items()
        }
        if family in ORDINAL:
            given["thresholds"] = tuple(draws.expand(constants.pop("threshold")))
            parameters["disc"] = 1.0
        parameters |= constants
    response = Response(family=family, parameters=parameters, complements=("zi", "hu"), **given)
    deviations = (each for own in response.predictors.values() for each in own.deviations)
    return Regression((response,), tuple(Block((each,)) for each in deviations), builder.data)


def with_regression(source: Any, fit: Fit) -> Fit:
    """Any other model keeps its formula alone."""
    if fit.model is None or len(fit.outcomes) != 1 or (theirs := fit.outcomes[0].log_lik) is None:
        return fit
    with suppress(NotDerivable), quietly():
        regression, chosen = _regression(source, fit.posterior), spread_out(theirs[0].size, 20)
        (ours,) = log_likelihoods(regression, Sample(fit.posterior, chosen))
        if np.allclose(ours, theirs.reshape(len(theirs), -1)[:, chosen], 1e-5, 1e-6):
            model, expected = written_out(fit.model, regression), expectations(regression)
            return replace(fit, model=model, regression=regression, expectations=expected)
    return replace(fit, expectations=Reason("not_a_known_regression"))
