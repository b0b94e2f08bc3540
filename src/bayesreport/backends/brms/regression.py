"""A brms model as a regression."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bayesreport.backends.brms import formula
from bayesreport.backends.brms.formula import DEFAULT_LINKS, custom_code, prefix_of, responses
from bayesreport.backends.brms.predictors import Predictors
from bayesreport.backends.r.calls import argument, deparse
from bayesreport.backends.r.expressions import as_labels, as_numbers
from bayesreport.backends.r.frames import columns_of
from bayesreport.backends.r.model_frame import ModelFrame, positions
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.model.regression import ORDINAL, ByRow, Predictor, Regression, Response, Rows
from bayesreport.rdata.objects import R
from bayesreport.reasons import Reason
from bayesreport.regression.families import family_of
from bayesreport.regression.links import LINKS
from bayesreport.stats.arrays import Floats

_ADDITIONS = {"trials", "weights", "se", "cens", "trunc", "subset", "thres", "cat"}
_SIDES = {"left": -1.0, "none": 0.0, "right": 1.0, "interval": 2.0}


def _require_known(own: formula.Response, code: str) -> None:
    family, added = family_of(own.kind), own.additions
    if own.nonlinear or own.autocorrelated:
        raise NotDerivable(Reason("nonlinear") if own.nonlinear else Reason("autocorrelated"))
    if not family and own.kind not in (*ORDINAL, "categorical"):
        raise NotDerivable(Reason("unknown_family", own.kind))
    unknown = [call for name, call in added.items() if name not in _ADDITIONS]
    unknown += [call for name, call in added.items() if name == "thres" and "gr" in call.tags]
    if family and family.extras:
        unknown += [added[name] for name in ("cens", "trunc") if name in added]
    # Older versions left a count's lower bound itself out of the range.
    if family and family.base.discrete and " lb" in code and "[n] - 1 |" not in code:
        unknown += [added[name] for name in ("trunc",) if name in added]
    if unknown:
        raise NotDerivable(Reason("unknown_term", deparse(unknown[0])))
    if own.kind in ORDINAL and own.family["threshold"].first not in (None, "flexible"):
        raise NotDerivable(Reason("unknown_term", f"{own.family['threshold'].first} thresholds"))
    if own.kind == "acat" and own.family["link"].first != "logit":
        raise NotDerivable(Reason("unknown_family", f"acat ({own.family['link'].first})"))
    if any(each.attribute("decomp").first == "QR" for each in own.formulas):
        raise NotDerivable(Reason("rotated"))


def _censoring(frame: ModelFrame, node: R) -> ByRow:
    values = frame.expression(node)[0]

    def sides(rows: Rows) -> Floats:
        marks = values(rows)
        if not isinstance(marks, pd.Categorical):
            return np.broadcast_to(as_numbers(marks), len(rows))
        # brms takes any start of each word.
        known = [next((n for k, n in _SIDES.items() if k.startswith(each)), None) for each in marks]
        return np.array(
            [float(each) if n is None else n for each, n in zip(marks, known, strict=True)]
        )

    return sides


def _additions(frame: ModelFrame, own: formula.Response) -> dict[str, Any]:
    """The fields of a `Response` that come from the calls after the bar."""
    places = {
        "trials": ("trials", "x", 0),
        "weights": ("weights", "x", 0),
        "errors": ("se", "x", 0),
        "censoring": ("cens", "x", 0),
        "until": ("cens", "y2", 1),
        "lower": ("trunc", "lb", 0),
        "upper": ("trunc", "ub", 1),
        "subset": ("subset", "x", 0),
    }
    nodes = {
        field: argument(own.additions[call], name, position)
        for field, (call, name, position) in places.items()
        if call in own.additions
    }
    nodes = {k: node for k, node in nodes.items() if deparse(node) not in ("NULL", "Inf", "-Inf")}
    found: dict[str, Any] = {
        field: _censoring(frame, node) if field == "censoring" else frame.numbers(node)
        for field, node in nodes.items()
    }
    if "weights" in found and _is_true(argument(own.additions["weights"], "scale", 1)):
        given, mean = found["weights"], found["weights"](frame.data).mean()
        found["weights"] = lambda rows: given(rows) / mean
    return found | {"labels": {field: deparse(node) for field, node in nodes.items()}}


def _is_true(node: R) -> bool:
    return deparse(node) in ("TRUE", "T")


def _observed(frame: ModelFrame, own: formula.Response, categories: tuple[str, ...]) -> ByRow:
    values = frame.expression(own.outcome)[0]
    if categories:
        return lambda rows: positions(values(rows), categories, own.name) + 1.0
    fitted = values(frame.data)
    if own.kind == "bernoulli" and isinstance(fitted, pd.Categorical):
        return lambda rows: as_numbers(values(rows)) - 1
    if own.kind == "bernoulli" and len(set(fitted)) == 2:
        return lambda rows: as_numbers(values(rows) == fitted.max())
    return frame.numbers(own.outcome)


def _categories(frame: ModelFrame, own: formula.Response, thresholds: int) -> tuple[str, ...]:
    if own.kind not in (*ORDINAL, "categorical"):
        return ()
    fitted = frame.expression(own.outcome)[0](frame.data)
    if own.kind == "categorical":
        return tuple(own.family["cats"].cells() or as_labels(fitted).categories)
    numbered = (str(k + 1) for k in range(thresholds + 1))
    return tuple(fitted.categories if isinstance(fitted, pd.Categorical) else numbered)


def _response(
    fit: R, own: formula.Response, frame: ModelFrame, parts: Predictors, draws: Draws
) -> Response:
    resp = own.form["resp"].first if fit["formula"]["forms"].value else ""
    ordinal, family = own.kind in ORDINAL, family_of(own.kind)
    thresholds = tuple(draws.expand(f"b_{prefix_of('mu', resp, '')}Intercept")) * ordinal
    categories = _categories(frame, own, len(thresholds))
    response = Response(
        name=own.name,
        family=own.kind,
        parameters={},
        observed=_observed(frame, own, categories),
        thresholds=thresholds,
        categories=categories,
        **_additions(frame, own),
    )
    basis = fit["basis"]["resps"][resp] if resp else fit["basis"]

    def parameter(name: str) -> Predictor | str | float:
        written, fixed = own.form["pforms"][name], own.form["pfix"][name]
        if name.startswith("mu") or written.kind == "call":
            stated = own.family["link" if name == "mu" else f"link_{name}"].first
            link = "identity" if own.kind == "categorical" else stated or DEFAULT_LINKS.get(name)
            if link not in LINKS:
                raise NotDerivable(Reason("unknown_link", link))
            return parts.predictor(
                written if written.kind == "call" else own.form["formula"],
                prefix_of(name, resp, ""),
                link,
                basis["dpars"][name]["sm"],
                response.own(frame.data),
                ordinal and name == "mu",
            )
        if fixed.kind == "numbers" or (name == "disc" and fixed.kind == "null"):
            return float(1 if fixed.first is None else fixed.first)
        if fixed.kind != "null":
            raise NotDerivable(Reason("unknown_term", f"{name} = {deparse(fixed)}"))
        if name == "sigma" and response.errors:
            estimated = _is_true(argument(own.additions["se"], "sigma", 1))
            return f"sigma_{resp}".rstrip("_") if estimated else 0.0
        return name if name == "nu" and "nu" in draws else f"{name}_{resp}".rstrip("_")

    if own.kind == "categorical":
        means = {category: name for name, category in own.categories.items()}
        if not means:
            raise NotDerivable(Reason("unknown_family", own.kind))
        found = {means.get(c, ""): parameter(means[c]) if c in means else 0.0 for c in categories}
    else:
        found = {name: parameter(name) for name in (family.meanings if family else ("mu", "disc"))}
    if "binomial" in own.kind and "negbinomial" not in own.kind and not response.trials:
        raise NotDerivable(Reason("unknown_family", f"{own.kind} (with no trials)"))
    return replace(response, parameters=found)


def describe_regression(fit: R, draws: Draws) -> tuple[Regression, tuple[str, ...]]:
    """With the stored columns that are not what the formula makes of the others."""
    every = responses(fit)
    if custom_code(fit):
        raise NotDerivable(Reason("custom_code"))
    for own in every:
        _require_known(own, str(fit["model"].first))
    frame = ModelFrame(columns_of(fit["data"]), fit["data"].attribute("terms"))
    parts = Predictors(fit, frame, draws)
    names = [own.form["resp"].first for own in every]
    pairs = combinations(range(len(every)), 2) if fit["formula"]["rescor"].first else ()
    regression = Regression(
        tuple(_response(fit, own, frame, parts, draws) for own in every),
        tuple(parts.blocks()),
        frame.data,
        {(i, j): f"rescor__{names[i]}__{names[j]}" for i, j in pairs},
    )
    if regression.residual_correlations and any(r.labels for r in regression.responses):
        call = next(call for own in every for call in own.additions.values())
        raise NotDerivable(Reason("unknown_term", deparse(call)))
    return regression, tuple(sorted(frame.differing))
