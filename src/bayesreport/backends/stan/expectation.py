"""The expected outcome of a program whose data came from a table."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from bayesreport.backends.regrouping import group_level, regrouped
from bayesreport.backends.stan.binding import BoundProgram, index_sizes
from bayesreport.backends.stan.derive import Deriver
from bayesreport.backends.stan.fixed_summaries import ORIGINAL, with_fixed_summaries
from bayesreport.backends.stan.rounding import project
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.values import parameter_values
from bayesreport.backends.stan.variates import CATEGORICAL, MEANS
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.expectation import Expectation, Groups, Scale, Structure
from bayesreport.fits.fit import Fit, Outcome
from bayesreport.language.syntax import Expr
from bayesreport.model.families import FAMILIES
from bayesreport.model.regression import Rows
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats
from bayesreport.workers import Workers


def _family(stan: StanModel, outcome: str) -> str:
    form, terms = stan.forms[outcome], stan.outcomes[outcome]
    families = {term.density.family if term.density else "" for term in terms}
    plain = all(term.kind == "likelihood" for term in terms) and not form.truncated
    if stan.conditional(outcome):
        raise NotDerivable(Reason("conditional_outcome"))
    if not plain or len(families) != 1 or not families <= {*MEANS, *CATEGORICAL}:
        raise NotDerivable(Reason("unknown_mean"))
    return families.pop()


def _scale(family: str) -> Scale:
    if family in CATEGORICAL:
        return "category"
    if family.startswith(("bernoulli", "binomial", "beta_binomial")):
        return "probability"
    return "ratio" if FAMILIES[family].support in ("positive", "count") else "difference"


def _rows(bound: BoundProgram, names: list[str]) -> Rows:
    import pandas as pd

    found, indices = dict[str, Any](), index_sizes(bound.stan)
    for name in names:
        values = bound.stan.data[name]
        for column, each in zip(bound.columns[name], np.atleast_2d(values.T), strict=True):
            if name in indices:
                found[column] = pd.Categorical.from_codes(
                    each - 1, pd.Index(bound.factors[column].levels)
                )
            else:
                found.setdefault(column, each)
    return pd.DataFrame(found)


def _data(bound: BoundProgram, names: list[str], rows: Rows) -> dict[str, Any]:
    data, indices = dict(bound.stan.data), index_sizes(bound.stan)
    for name in names:
        columns = [rows[column] for column in bound.columns[name]]
        values = [c.cat.codes + 1 if name in indices else c.astype(float) for c in columns]
        shaped = np.column_stack(values).reshape(data[name].shape)
        if data[name].dtype.kind == "i" and (shaped % 1).any():
            raise NotDerivable(Reason("effect_undefined"))
        data[name] = shaped.astype(data[name].dtype)
    return data


def _trials(stan: StanModel, outcome: str, count: int) -> Floats | None:
    first, *others = stan.forms[outcome].densities
    known = None if others else stan.constants.value(first.args[0])
    return None if known is None else np.broadcast_to(known, count).astype(float)


def _expectation(fit: Fit, bound: BoundProgram, outcome: Outcome, workers: Workers) -> Expectation:
    stan, model, name = bound.stan, fit.model, outcome.name
    family, flow, observed = _family(stan, name), stan.flow, outcome.observed
    if observed is None or model is None or not outcome.in_data_order:
        raise NotDerivable(Reason("not_by_row"))
    read = flow.roots(*(arg for d in stan.forms[name].densities for arg in d.args))
    given = [each for each in bound.columns if each in read and each not in stan.outcome_data]
    lengths = {len(stan.data[each]) for each in stan.values_behind(name)}
    if lengths != {len(observed)}:
        raise NotDerivable(Reason("not_by_row"))
    names = [each for each in given if len(stan.data[each]) == len(observed)]
    rows, axes, groupings = _rows(bound, names), dict[str, int](), {}
    for index, size in index_sizes(stan).items():
        along = {
            parameter: type.shape.index(Expr("name", text=size))
            for parameter, type in flow.parameters.items()
            if size and Expr("name", text=size) in type.shape
        }
        if index in names and (own := group_level(model, along)):
            axes |= own
            groupings[bound.columns[index][0]] = len(np.unique(stan.data[index]))
    program, copies = with_fixed_summaries(stan.program)
    held = StanModel(program, stan.code, stan.data)
    originals = {ORIGINAL + key: value for key, value in stan.data.items()} if copies else {}
    count = int(observed.max()) if family in CATEGORICAL else 0

    def run(code: StanModel, data: Any, values: Any) -> Iterator[Floats]:
        return Deriver(code, values, workers, data).expected(name, len(observed), count)

    @cache
    def require_unchanged() -> None:
        few = project(stan, parameter_values(stan, fit.posterior.thinned(2))[0])
        before, after = next(run(stan, None, few)), next(run(held, {**stan.data, **originals}, few))
        if not np.allclose(before, after, 1e-9, 0):
            raise NotDerivable(Reason("constants_move"))

    def predict(some: Rows, draws: Draws, groups: Groups) -> Iterator[Floats]:
        if copies:
            require_unchanged()
        values, missing = parameter_values(stan, draws)
        if missing:
            raise NotDerivable(Reason("parameter_absent", missing[0]))
        values = regrouped(project(stan, values), model, axes, groups)
        return run(held, _data(bound, names, some) | originals, values)

    binomial = "binomial" in family.split("_") and not family.startswith("neg_")
    trials = _trials(stan, name, len(observed)) if binomial else None
    if binomial and trials is None:
        raise NotDerivable(Reason("unknown_mean"))
    return Expectation(
        outcome=name,
        rows=rows,
        predict=predict,
        structure=Structure(
            predictors=tuple(column for column in map(str, rows) if column not in groupings),
            groups=("typical", "observed", "new") if groupings else (None,),
        ),
        scale=_scale(family),
        observed=observed,
        opaque=True,
        groupings=groupings,
        categories=tuple(str(k + 1) for k in range(count)),
        ordered=family.startswith("ordered"),
        trials=trials,
        withheld={
            column: Reason("group_level")
            for each in given
            if each not in names
            for column in bound.columns[each]
        },
    )


def expectations(
    fit: Fit, bound: BoundProgram, workers: Workers
) -> tuple[Expectation, ...] | Reason:
    """Nothing is evaluated until an effect is asked for."""
    stan = bound.stan
    if not set(bound.columns) - stan.outcome_data:
        return ()
    try:
        if stan.unclassified or not fit.outcomes:
            raise NotDerivable(Reason("unknown_mean"))
        own = (each for each in fit.outcomes if each.name in stan.outcomes)
        return tuple(_expectation(fit, bound, each, workers) for each in own)
    except NotDerivable as refusal:
        return refusal.reason
