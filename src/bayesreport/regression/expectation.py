"""A regression's expected outcomes, for a typical group, the observed ones or a new one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.expectation import Expectation, Groups, Scale, Structure
from bayesreport.model.regression import (
    Column,
    Deviation,
    Grouping,
    Predictor,
    Regression,
    Response,
    Rows,
    Variable,
)
from bayesreport.regression.design import Sample
from bayesreport.regression.evaluation import AtRows, cholesky, correlation_matrix
from bayesreport.regression.parameters import Parameters
from bayesreport.stats.arrays import Floats, Ints

_CELLS_AT_ONCE = 500_000


def _moving_the_mean(response: Response) -> list[Predictor]:
    """A spread or a shape leaves the mean alone, unless the family or a bound ties them."""
    tied = bool(response.lower or response.upper or response.categories)
    tied = tied or "lognormal" in response.family or response.family == "hurdle_negbinomial"
    return [
        each
        for name, each in response.predictors.items()
        if tied or name in ("mu", "zi", "hu", "zoi", "coi")
    ]


def _uses(column: Column) -> list[str]:
    return [name for variable, _ in column.parts for name in variable.uses]


def _is_affine(variable: Variable, rows: Rows) -> bool:
    values, column = variable.columns(rows), rows[variable.uses[0]]
    if len(variable.uses) > 1 or values.shape[1] > 1 or column.dtype.kind not in "fiu":
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(values[:, 0], column)[0, 1]) > 1 - 1e-12)


def _structure(response: Response, rows: Rows) -> Structure:
    predictors = _moving_the_mean(response)
    coefficients = [each for p in predictors for each in p.coefficients]
    deviations = [each for p in predictors for each in p.deviations]
    smooths = [each for p in predictors for each in p.smooths]
    steps = {name for c in coefficients for each in c.monotonic for name in each.uses}
    terms = [[*_uses(c.column), *(n for m in c.monotonic for n in m.uses)] for c in coefficients]
    terms += [list(each.uses) for each in smooths]
    columns = [*(c.column for c in coefficients), *(d.column for d in deviations)]
    variables = {variable for column in columns for variable, _ in column.parts if variable.uses}
    varying = [name for each in deviations for name in _uses(each.column)]
    names = dict.fromkeys([*(name for term in terms for name in term), *varying])
    levelled = {
        v.uses[0]
        for v in variables
        if len(v.uses) == 1 and v.levels and rows[v.uses[0]].nunique() <= len(v.levels)
    }
    curved = {name for v in variables if not _is_affine(v, rows) for name in v.uses}
    curved |= {name for each in smooths for name in each.uses if name != each.by[0]}
    curved |= {name for term in terms for name in term if term.count(name) > 1}
    crossed = {frozenset(term): tuple(dict.fromkeys(term)) for term in terms if len(set(term)) > 1}
    link = response.predictors["mu"].link if "mu" in response.predictors else None
    plain = len(predictors) == 1 and not (response.lower or response.upper)
    plain &= link == ("log" if _scale(response) == "ratio" else "identity") or (
        response.family == "lognormal" and link == "identity"
    )
    plain &= not response.family.startswith("hurdle") and not response.categories
    # Under multiple membership, a new observation could have any number of new groups.
    shared = any(each.grouping.weights for each in deviations)
    groups: tuple[Groups, ...] = ("typical", "observed", "new")
    groups = groups[:2] if shared else groups
    # With no deviations, a predictor that has only a varying slope would be gone from the model.
    if set(varying) - {name for term in terms for name in term}:
        groups = ("observed",)
    return Structure(
        predictors=tuple(names),
        groups=groups if deviations else (None,),
        discrete=frozenset(levelled | steps),
        straight=frozenset(set(names) - curved - set().union(*crossed) if plain else ()),
        curved=frozenset(curved),
        varying=frozenset(varying),
        interactions=tuple(crossed.values()),
    )


def _scale(response: Response) -> Scale:
    if response.categories:
        return "category"
    if response.trials or response.family == "bernoulli":
        return "probability"
    logged = response.predictors["mu"].link == "log" or "lognormal" in response.family
    return "ratio" if logged else "difference"


def _with_deviations(response: Response, changed: dict[Deviation, Deviation]) -> Response:
    return replace(
        response,
        parameters={
            name: replace(each, deviations=tuple(changed[d] for d in each.deviations))
            if isinstance(each, Predictor)
            else each
            for name, each in response.parameters.items()
        },
    )


def _new_group(regression: Regression, draws: Draws) -> Draws:
    """With each deviation of one group that was not observed, under the name of its first level.

    Stretches of a chain are no less independent than they were, so diagnostics still apply.
    """
    sample, rng, new = Sample.of(draws), np.random.default_rng(0), dict[str, Floats]()
    for block in regression.blocks:
        noise = rng.normal(size=(len(sample.chosen), len(block.deviations), 1))
        if block.correlations:
            noise = cholesky(correlation_matrix(block.correlations, sample)) @ noise
        values = sample([each.sd for each in block.deviations]) * noise[..., 0].T
        new |= {d.quantities[0]: each for d, each in zip(block.deviations, values, strict=True)}
    grouped = {n for block in regression.blocks for d in block.deviations for n in d.quantities}
    names = [name for name in Parameters(regression).keys if name not in grouped]
    values = np.vstack([sample(names), *new.values()])
    return Draws.of(map(Key, [*names, *new]), values[:, None])


def _expectation(regression: Regression, response: Response) -> Expectation:
    rows = response.own(regression.data)
    deviations = [each for p in response.predictors.values() for each in p.deviations]
    groupings = {each.grouping.name: each.grouping for each in deviations}
    # A row keeps its group when a predictor is set, even if that predictor names the group.
    members = {name: each.members(rows) for name, each in groupings.items()}
    rows = rows.assign(**{"(row)": np.arange(len(rows))})

    def kept(grouping: Grouping, factor: int) -> Grouping:
        def places(some: Rows) -> Ints:
            return np.asarray(factor * members[grouping.name][some["(row)"].to_numpy()])

        return replace(grouping, members=places)

    observed = {d: replace(d, grouping=kept(d.grouping, 1)) for d in deviations}
    new = {
        d: replace(d, grouping=kept(d.grouping, 0), quantities=d.quantities[:1]) for d in observed
    }
    single = response.trials and not (response.lower or response.upper)
    own = replace(response, trials=lambda some: np.ones(len(some))) if single else response
    forms = {False: _with_deviations(own, observed), True: _with_deviations(own, new)}

    def predict(some: Rows, draws: Draws, groups: Groups) -> Iterator[Floats]:
        with np.errstate(all="ignore"):
            at = AtRows(forms[groups == "new"], some, groups != "typical")
        whole = Sample.of(_new_group(regression, draws) if groups == "new" else draws)
        trials, step = own.trials(some)[:, None] if own.trials else 1, _CELLS_AT_ONCE // len(some)
        for start in range(0, len(whole.chosen), step := max(8, step)):
            chosen = whole.chosen[start : start + step]
            means = at.expected(Sample(whole.draws, chosen)) / trials
            yield means.reshape(-1, len(some), len(chosen))

    return Expectation(
        outcome=response.name,
        rows=rows,
        predict=predict,
        structure=_structure(response, rows),
        scale=_scale(response),
        observed=np.asarray(response.observed(rows), float),
        groupings={name: len(np.unique(each)) for name, each in members.items()},
        categories=response.categories,
        ordered=bool(response.thresholds),
        trials=response.trials(rows) if response.trials else None,
        censoring=response.censoring(rows) if response.censoring else None,
        weighted=bool(response.weights),
    )


def expectations(regression: Regression) -> tuple[Expectation, ...]:
    """One for each outcome."""
    return tuple(_expectation(regression, response) for response in regression.responses)
