"""An rstanarm model as a regression, and its comparison with the fitted values that are stored."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from bayesreport.backends.r.calls import argument, deparse, symbols
from bayesreport.backends.r.expressions import as_numbers
from bayesreport.backends.r.frames import columns_of, is_factor, levels_of, matrix_of, row_count
from bayesreport.backends.r.model_frame import ModelFrame
from bayesreport.backends.r.terms import Terms, terms_of
from bayesreport.backends.rstanarm import reader
from bayesreport.backends.rstanarm.names import Bracket, brackets, plain, unquoted
from bayesreport.backends.rstanarm.priors import INTERCEPT, is_set
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.model.regression import (
    Block,
    Coefficient,
    Deviation,
    Grouping,
    Predictor,
    Regression,
    Response,
)
from bayesreport.rdata.objects import R
from bayesreport.reasons import Reason
from bayesreport.regression.design import Design, Sample
from bayesreport.regression.links import LINKS


def _given(fit: R, frame: R) -> dict[str, R]:
    """The formula's columns in the author's own data, less the rows that were dropped."""
    data, dropped = fit["data"], frame.attribute("na.action").value
    if not data.value or "subset" in fit["call"].tags:
        return {}
    kept, found = np.delete(np.arange(row_count(data)), np.asarray(dropped, int) - 1), {}
    for name, column in columns_of(data).items():
        if name in symbols(fit["formula"]) and len(column.value) == row_count(frame) + len(dropped):
            values = (
                column.value[kept] if column.kind == "numbers" else [column.value[i] for i in kept]
            )
            found[name] = R(column.kind, values, column.attributes, logical=column.logical)
    return found


def _frame(fit: R) -> ModelFrame:
    stored = reader.model_frame(fit)
    if not stored.value:
        raise NotDerivable(Reason("not_stored", "its model frame"))
    columns, given = columns_of(stored), _given(fit, stored)
    extra = {f"({name})": fit[name] for name in ("weights", "offset") if len(fit[name].value)}
    contrasts = reader.stored_contrasts(fit)
    frame = ModelFrame(given | columns | extra, stored.attribute("terms"), contrasts)
    frame.differing |= {n for n in given if n in columns and given[n].cells() != columns[n].cells()}
    return frame


def _grouping(frame: ModelFrame, name: str, stored: R) -> Grouping:
    """lme4 names an interaction of groupings by its parts, and may bracket some."""
    uses = (
        tuple(name.translate({40: None, 41: None}).split(":"))
        if name not in frame.data
        else (name,)
    )
    places = frame.members(name, uses, ":", levels := levels_of(stored))
    spelt = tuple(level.replace(" ", "_") for level in levels)
    return Grouping(name, uses, spelt, lambda rows: places(rows)[:, None])


def _blocks(fit: R, frame: ModelFrame, terms: Terms) -> Iterator[Block]:
    sides = [terms_of(bar.value[1]) for bar in terms.calling("|", "||").values()]
    # A double bar gives each term a bracket of its own, with no intercept.
    sides += [Terms(each.variables, [term], False) for each in sides for term in each.terms]
    columns = {
        unquoted(column.name): column for each in sides[::-1] for column in frame.columns(each)
    }
    stored = columns_of(fit["glmod"]["reTrms"]["flist"])
    groupings = {name: _grouping(frame, name, each) for name, each in stored.items()}

    def deviation(term: Bracket, coef: str, sd: str) -> Deviation:
        grouping = groupings[term.group]
        names = (f"r_{term.group}[{level},{plain(coef)}]" for level in grouping.levels)
        return Deviation(grouping, columns[coef], tuple(names), sd)

    for term in brackets(fit):
        pairs = zip(term.coefs, term.sds, strict=True)
        yield Block(tuple(deviation(term, *each) for each in pairs), term.correlations)


def _outcome(fit: R, frame: ModelFrame, family: str) -> dict[str, Any]:
    left = fit["formula"].value[1]
    values = frame.expression(left)[0]
    fitted = values(frame.data)
    if np.ndim(fitted) == 2 and family == "binomial":
        return {
            "observed": lambda rows: values(rows)[:, 0],
            "trials": lambda rows: values(rows).sum(axis=1),
        }
    if reader.is_proportion(fit):
        trials = frame.numbers(R("symbol", "(weights)"))
        return {"observed": lambda rows: np.rint(values(rows) * trials(rows)), "trials": trials}
    if family != "binomial":
        return {"observed": frame.numbers(left)}
    first = float(isinstance(fitted, pd.Categorical))
    if not first and not np.isin(fitted, (0, 1)).all():
        raise NotDerivable(Reason("unknown_term", deparse(left)))
    return {
        "observed": lambda rows: 1.0 * (as_numbers(values(rows)) > first),
        "family": "bernoulli",
    }


def describe_regression(fit: R, draws: Draws) -> tuple[Regression, tuple[str, ...]]:
    """With the stored columns that disagree with each other."""
    if not reader.is_generalised_linear(fit):
        kind = (
            fit["stan_function"].first if fit["family"]["family"].first in reader.FAMILIES else None
        )
        raise NotDerivable(Reason("unknown_term", kind or "this kind of rstanarm model"))
    if reader.is_weighted_normal(fit):
        raise NotDerivable(Reason("weighted_normal"))
    _, family, auxiliary = reader.FAMILIES[fit["family"]["family"].first]
    if (link := fit["family"]["link"].first) not in LINKS:
        raise NotDerivable(Reason("unknown_link", link))
    frame = _frame(fit)
    # A dot in the formula is spelt out in the terms.
    terms = terms_of((fit["formula"] if fit["glmod"].value else fit["terms"]).value[-1])
    blocks, offsets = tuple(_blocks(fit, frame, terms)), terms.calling("offset")
    fixed = terms.without({*offsets, *terms.calling("|", "||")})
    every, names = list(frame.columns(fixed)), reader.coefficient_names(fit, draws)
    # lme4 and rstanarm drop a column that the others determine.
    named = {unquoted(column.name): column for column in every}
    columns = every if len(every) == len(names) else [named[name] for name in names]
    added = [*offsets.values()] or [R("symbol", "(offset)")] * ("(offset)" in frame.data)
    labels = [deparse(each.value[1]) for each in offsets.values()]
    if (given := argument(fit["call"], "offset")).kind != "null":
        added = [R("symbol", "(offset)")]
        labels.append(deparse(given) if given.kind in ("call", "symbol") else "offset")
    predictor = Predictor(
        link=link,
        coefficients=tuple(map(Coefficient, names, columns)),
        offset=frame.offset(added),
        offset_label=" + ".join(labels) or "offset",
        deviations=tuple(each for block in blocks for each in block.deviations),
        centred=None if is_set(fit, "sparse") or not terms.intercept else INTERCEPT,
    )
    weighted = bool(set(fit["weights"].cells()) - {"1"})
    further = {"sigma" if family == "gaussian" else "shape": auxiliary} if auxiliary else {}
    outcome: dict[str, Any] = {"family": family} | _outcome(fit, frame, family)
    response = Response(
        name=reader.outcome_name(fit),
        parameters={"mu": predictor, **further},
        weights=frame.numbers(R("symbol", "(weights)")) if weighted else None,
        labels={"weights": "w"} if weighted else {},
        **outcome,
    )
    return Regression((response,), blocks, frame.data), tuple(sorted(frame.differing))


def stored_agree(fit: R, regression: Regression, draws: Draws) -> dict[str, bool]:
    """Whether the description gives each result that rstanarm stored, at the posterior medians."""
    (response,), rows = regression.responses, regression.data
    medians = np.median(draws.stack(draws.names), axis=(1, 2), keepdims=True)
    predictor, y = response.predictors["mu"], response.observed(rows)
    linear = Design(predictor, rows)(Sample.of(Draws.of(draws.keys, medians)))[:, 0]
    with np.errstate(all="ignore"):
        mean = LINKS[predictor.link].inverse(linear)
        residuals = y / (response.trials(rows) if response.trials else 1) - mean
    ours = {"linear.predictors": linear, "fitted.values": mean, "residuals": residuals}
    ours |= {} if is_factor(fit["y"]) or not len(fit["y"].value) else {"y": y}
    theirs = {name: matrix_of(fit[name])[:, 0] for name in ours}
    return {
        name: len(each) == len(theirs[name]) and np.allclose(each, theirs[name], 1e-7, 1e-7, True)
        for name, each in ours.items()
    }
