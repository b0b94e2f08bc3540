"""Which coefficients of a brms model mean something by themselves on the scale of the response."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bayesreport.backends.brms.formula import Response, coefficients, group_terms, spelt
from bayesreport.backends.r.calls import addends, head, symbols
from bayesreport.backends.r.frames import is_factor, levels_of, numbers_of
from bayesreport.backends.r.objects import R
from bayesreport.fits.draws import Draws
from bayesreport.model.description import ResponseScale
from bayesreport.stats.arrays import Floats

_MEANS = {
    "bernoulli": "probability",
    "binomial": "probability",
    "poisson": "mean",
    "negbinomial": "mean",
    "cumulative": "category",
}
_MOST_COLUMNS = 100
_MOST_ROWS = 2000


@dataclass(frozen=True, eq=False)
class _Column:
    """A numeric predictor, or the indicator of one level against the reference."""

    variable: str
    values: Floats
    numeric: bool


def _compared_levels(variable: str, column: R, named: set[str]) -> list[str]:
    """The levels but the reference, if the factor is treatment-coded."""
    levels, contrasts = levels_of(column), column.attribute("contrasts")
    if contrasts.kind != "numbers":
        # Other codings number their columns, and a level that is a number could pass for one.
        unrecorded = contrasts.kind == "null" and not any(map(str.isdigit, levels))
        # R sorts text by its locale, so the reference is known by its absence.
        own = [level for level in levels if spelt(variable + level) in named]
        coded = unrecorded or contrasts.first == "contr.treatment"
        return own if coded and len(own) == len(levels) - 1 else []
    matrix = contrasts.value.reshape(-1, len(levels))
    chosen = matrix.argmax(axis=1)
    coded = np.array_equal(matrix, np.eye(len(levels))[chosen])
    whole = len(set(chosen)) == len(matrix) == len(levels) - 1
    names = contrasts.attribute("dimnames").value
    own = [levels[at] for at in chosen]
    return own if coded and whole and names and names[-1].cells() == own else []


def _columns(data: R, variables: Iterable[str], named: set[str]) -> dict[str, _Column]:
    """By the name that each has in coefficients. `named` are the names that occur there."""
    found = {}
    for variable in sorted(variables):
        column = data[variable]
        if not is_factor(column):
            if (values := numbers_of(column)) is not None and variable != "Intercept":
                found[variable] = _Column(variable, values, True)
            continue
        compared, cells = _compared_levels(variable, column, named), np.array(column.cells())
        # Without an intercept or a main effect, R gives the reference a column too.
        if not any(spelt(variable + each) in named for each in {*levels_of(column)} - {*compared}):
            for level in compared:
                found[spelt(variable + level)] = _Column(variable, 1.0 * (cells == level), False)
    return found


def _tied(columns: list[_Column]) -> set[str]:
    """Variables that cannot change alone: a square, a product or a log was put into the data."""
    if len(columns) > _MOST_COLUMNS:
        return {each.variable for each in columns}
    if len(columns) < 2:
        return set()
    table = np.column_stack([each.values for each in columns])
    table = table[:: 1 + len(table) // _MOST_ROWS]
    spread = table.std(axis=0)
    scaled = (table - table.mean(axis=0)) / np.where(spread > 0, spread, 1)
    candidates = np.array([each.numeric for each in columns]) & (spread > 0)
    tied: set[str] = set()
    alone: set[tuple[int, int]] = set()
    places = range(len(columns) * bool(candidates.any()))
    for i, j in [*zip(places, places, strict=True), *combinations(places, 2)]:
        a, b = scaled[:, i], scaled[:, j]
        parts = [np.ones(len(a)), a, b, a * b]
        if i == j:
            parts += [a**3, *([np.log(table[:, i])] if table[:, i].min() > 0 else [])]
        basis = np.column_stack(parts)
        left = (scaled - basis @ np.linalg.lstsq(basis, scaled, rcond=None)[0]).var(axis=0)
        for k in {*np.flatnonzero(candidates & (left < 1e-4)).tolist()} - {i, j}:
            # A function of one column is also one of any pair that holds it.
            if i == j or not {(i, k), (j, k)} & alone:
                tied |= {columns[at].variable for at in (i, j, k)}
                alone |= {(i, k)} if i == j else set()
    return tied


def _covers_zero(columns: list[_Column]) -> bool:
    """Whether the rows at every reference level have zero within their convex hull."""
    from scipy.optimize import nnls

    if not columns:
        return True
    table = np.array([each.values for each in columns])
    numeric = np.array([each.numeric for each in columns])
    rows = table[numeric][:, ~table[~numeric].any(axis=0)]
    if not rows.shape[1]:
        return False
    if not rows.any(axis=0).all():
        return True
    reach = np.abs(rows).max(axis=1, keepdims=True)
    system = np.vstack([rows / np.where(reach > 0, reach, 1), np.ones(rows.shape[1])])
    try:
        return bool(nnls(system, np.eye(len(system))[-1])[1] < 1e-8)
    except RuntimeError:
        return False


def response_scale(fit: R, response: Response, draws: Draws) -> ResponseScale | None:
    """For a model that was checked against its fit, with one outcome and one linear predictor."""
    link, terms = response.family["link"].first, group_terms(fit)
    if (
        response.kind not in _MEANS
        or link not in ("logit", "probit", "log")
        or len(response.formulas) > 1
        or not response.ordinary
    ):
        return None
    right = response.formulas[0].value[-1]
    fixed = [each.coef for each in coefficients(fit, draws)]
    varying = [term.coef for term in terms]
    in_fixed, in_varying = (
        {part for coef in coefs for part in coef.split(":")} - {"Intercept"}
        for coefs in (fixed, varying)
    )
    columns = _columns(fit["data"], symbols(right), in_fixed)
    used = {name: each for name, each in columns.items() if name in in_fixed | in_varying}
    parts = [part for part in addends(right) if head(part) not in ("|", "||")]
    shared = {name for part in parts if part.kind != "symbol" for name in symbols(part)}
    shared |= {name for term in terms for name in term.group.split(":")}
    shared |= _tied(list(used.values()))
    slopes = [f"b_{name}" for name in fixed if name in used and used[name].variable not in shared]
    covered = (
        "Intercept" in fixed
        and set(used) == in_fixed | in_varying
        and _covers_zero([*used.values()])
    )
    return ResponseScale(
        link,
        _MEANS[response.kind],
        "b_Intercept" if covered else None,
        tuple(slopes),
        tuple(term.sd for term in terms if term.coef == "Intercept"),
        "b_",
    )
