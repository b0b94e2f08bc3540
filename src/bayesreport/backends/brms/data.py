"""The rows that a brms model was fitted to: its outcomes, groupings and factors."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from bayesreport.backends.brms.formula import Response, responses, spelt
from bayesreport.backends.r.calls import argument, deparse, symbols
from bayesreport.backends.r.contrasts import unusual_coding
from bayesreport.backends.r.frames import (
    as_factor,
    columns_of,
    conditions,
    is_factor,
    levels_of,
    numbers_of,
    row_count,
)
from bayesreport.fits.categories import own_numbers, recoded
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Factor, Outcome
from bayesreport.model.regression import ORDINAL
from bayesreport.rdata.objects import NULL, R
from bayesreport.stats.arrays import Floats
from bayesreport.stats.psis import PointwiseLoo


def groupings(fit: R) -> dict[str, Factor]:
    """Under multiple membership, a row counts once for each of its groups."""

    def dotted(levels: Sequence[str]) -> list[str]:
        return [re.sub(r"[ \t\r\n]", ".", level) for level in levels]

    data, ranef, found = fit["data"], fit["ranef"], {}
    calls = ranef["gcall"].value or [NULL] * len(ranef["group"].value)
    for group, call in dict(zip(ranef["group"].cells(), calls, strict=True)).items():
        cells = [
            "_".join(parts)
            for member in call["groups"].cells() or [group]
            for parts in zip(*(data[name].cells() for name in member.split(":")), strict=True)
        ]
        levels = ranef.attribute("levels")[group].cells()
        found[group] = as_factor(dotted(cells), dotted(levels))
    return found


def factors(fit: R, draws: Draws) -> dict[str, Factor]:
    """Each factor with a level in the name of a quantity, both spelt as in that name."""
    # A group's own level is left out, since `groupings` has it.
    parts = {part for key in draws.keys for part in (key.variable, *key.place[1:])}
    # The steps of a monotonic effect are numbered, whatever its levels are called.
    names, found = " ".join(part for part in parts if not part.startswith("simo_")), {}
    for name, column in zip(fit["data"].names, fit["data"].value, strict=True):
        if is_factor(column):
            levels = [*map(spelt, levels_of(column))]
            if any(spelt(name) + level in names for level in levels):
                found[spelt(name)] = as_factor([*map(spelt, column.cells())], levels)
    return found


def contrasts(fit: R, draws: Draws) -> dict[str, Literal["sum", "polynomial", "other"]]:
    """The factors that have coefficients, and are not coded by indicators of their levels."""
    found: dict[str, Literal["sum", "polynomial", "other"]] = {}
    names = " ".join(name for name in draws.variables if name.startswith(("b_", "sd_")))
    for name, column in columns_of(fit["data"]).items():
        coding = column.attribute("contrasts")
        if coding.kind != "null" and (unusual := unusual_coding(coding, column)):
            kind, suffix = unusual
            if re.search(rf"[_:]{re.escape(spelt(name + suffix))}", names):
                found[name] = kind
    return found


def _used(data: R, response: Response) -> NDArray[np.bool_] | None:
    """The rows that belong to a response. None where an expression chooses them."""
    if "subset" not in response.additions:
        return np.ones(row_count(data), bool)
    chosen = numbers_of(data[deparse(argument(response.additions["subset"], "x", 0))])
    return None if chosen is None else chosen != 0


def censored(data: R, response: Response) -> int | None:
    """How many observations are censored. None where an expression says which."""
    if "cens" not in response.additions:
        return 0
    marks = data[deparse(argument(response.additions["cens"], "x", 0))].cells()
    if not marks or (used := _used(data, response)) is None:
        return None
    # brms takes any start of the word "none".
    exact = [mark in ("0", "FALSE") or "none".startswith(mark) for mark in marks]
    return int(np.sum(used & ~np.array(exact)))


def total_weight(data: R, response: Response) -> float | None:
    """None with no weights, or where brms rescales them or an expression gives them."""
    added, used = response.additions.get("weights"), _used(data, response)
    if added is None or used is None or len(added.value) > 2:
        return None
    weights = numbers_of(data[deparse(argument(added, "x", 0))])
    return None if weights is None else float(weights[used].sum())


def category_names(data: R, response: Response) -> list[str]:
    """The categories that brms numbers from 1, where the numbers are not the outcome itself."""
    if response.kind == "categorical":
        return response.family["cats"].cells()
    return data[response.name].attribute("levels").cells() if response.kind in ORDINAL else []


def category_values(data: R, response: Response) -> Floats | None:
    """The same where all are rising whole numbers, which can then stand for the codes."""
    return own_numbers(category_names(data, response))


def success(data: R, response: Response) -> str | None:
    """The value of a binary outcome that counts as 1."""
    levels = levels_of(data[response.name]) if response.kind == "bernoulli" else []
    return levels[1] if len(levels) == 2 else None


def observed(data: R, response: Response) -> Floats | None:
    """The outcome in the rows that were used, with NaN where the model estimates it."""
    column, used = data[response.name], _used(data, response)
    if (values := numbers_of(column)) is None or used is None:
        return None
    if response.kind == "bernoulli" and not np.isin(values, (0, 1)).all():
        values = (values == values.max()).astype(float)
    elif is_factor(column):
        values = recoded(values, category_values(data, response))
    return values[used]


def _conditions(fit: R, response: Response) -> dict[str, Factor]:
    """Columns to group the predictive checks by. One that describes the outcome would mislead."""
    data, used = fit["data"], _used(fit["data"], response)
    taken = {name for each in responses(fit) for name in (each.name, *symbols(each.left))}
    columns = {name: each for name, each in columns_of(data).items() if name not in taken}
    return {} if used is None else conditions(columns, fit["ranef"]["group"].cells(), used)


def _stored_loo(fit: R) -> PointwiseLoo | None:
    stored = fit["criteria"]["loo"]
    k = stored["diagnostics"]["pareto_k"].value
    if not len(k) or len(k) != row_count(fit["data"]):
        return None
    names = stored["pointwise"].attribute("dimnames").value[1].value
    table = stored["pointwise"].value.reshape(-1, len(k)).astype(float)
    columns, unknown = dict(zip(names, table, strict=True)), np.full(len(k), np.nan)
    return PointwiseLoo(columns["elpd_loo"], columns["p_loo"], k.astype(float), *[unknown] * 4)


def outcome(fit: R, response: Response, imputed: bool) -> Outcome:
    """What the file alone says of one response."""
    data, added = fit["data"], response.additions
    # A stored LOO is of the first imputation alone, and of all the responses together.
    whole = len(responses(fit)) == 1 and not (imputed or response.autocorrelated or "mi" in added)
    return Outcome(
        name=response.name,
        observed=observed(data, response),
        categories=tuple(category_names(data, response) or ())
        * (category_values(data, response) is None),
        factors=_conditions(fit, response),
        stored_loo=_stored_loo(fit) if whole else None,
        conditional=response.autocorrelated,
        unlike="imputed"
        if imputed
        else "censored"
        if censored(data, response) != 0
        else "weighted"
        if "weights" in added
        else "truncated"
        if "trunc" in added
        else None,
    )
