"""The arithmetic that R's formulas use, done on a data frame. No R code is run."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from bayesreport.backends.r.calls import argument, deparse, head
from bayesreport.errors import NotDerivable
from bayesreport.model.regression import Rows
from bayesreport.rdata.objects import R
from bayesreport.reasons import Reason

Compiled = Callable[[Rows], Any]
"""Gives an array with a value or a row for each row of data, categories, or a constant."""


def as_numbers(values: Any) -> Any:
    """A factor gives its codes, from 1."""
    return values.codes + 1.0 if isinstance(values, pd.Categorical) else np.asarray(values, float)


def as_labels(values: Any) -> pd.Categorical:
    """Numbers become levels, in rising order and as R prints them."""
    if isinstance(values, pd.Categorical):
        return values
    distinct, codes = np.unique(values, return_inverse=True)
    logical = distinct.dtype == bool
    labels = R("numbers", distinct.astype(int) if logical else distinct, logical=logical).cells()
    return pd.Categorical(np.array(labels)[codes], list(dict.fromkeys(labels)))


def _plain(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*map(as_numbers, values))


def _comparing(function: Callable[..., Any]) -> Callable[..., Any]:
    def compare(left: Any, right: Any) -> Any:
        if isinstance(left, pd.Categorical) and not isinstance(right, str | pd.Categorical):
            right = as_labels(np.atleast_1d(right))[0]
        return np.asarray(function(left, right))

    return compare


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "(": lambda x: x,
    "I": lambda x: x,
    "offset": as_numbers,
    "as.numeric": as_numbers,
    "as.integer": _plain(np.trunc),
    "factor": as_labels,
    "as.factor": as_labels,
    "+": _plain(lambda x, y=0: x + y),
    "-": _plain(lambda x, y=None: -x if y is None else x - y),
    "*": _plain(operator.mul),
    "/": _plain(operator.truediv),
    "^": _plain(operator.pow),
    "!": np.logical_not,
    "&": np.logical_and,
    "|": np.logical_or,
    "log": _plain(lambda x, base=math.e: np.log(x) / np.log(base)),
    "ifelse": _plain(np.where),
    "cbind": _plain(lambda *each: np.column_stack(np.broadcast_arrays(*each))),
    "plogis": _plain(lambda x: expit(x)),
    "qlogis": _plain(lambda x: logit(x)),
    "pmin": _plain(lambda x, y: np.minimum(x, y)),
    "pmax": _plain(lambda x, y: np.maximum(x, y)),
}
_FUNCTIONS |= {
    name: _plain(lambda x, name=name: getattr(np, name)(x))
    for name in "abs exp log1p log2 log10 sqrt sin cos tan floor".split()
}
_FUNCTIONS |= {
    sign: _comparing(getattr(operator, name))
    for sign, name in {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.items()
}
_FUNCTIONS["mmc"] = _FUNCTIONS["cbind"]
SUMMARIES: dict[str, Callable[[Any], Any]] = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "sd": lambda x: np.std(x, ddof=1),
}
"""Each keeps the value that it had in the rows that were fitted."""


def _column(name: str) -> Compiled:
    def values(rows: Rows) -> Any:
        column = rows[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.array
        return np.stack(column.tolist()) if column.dtype == object else column.to_numpy()

    return values


def _scale(call: R, inner: Compiled, data: Rows) -> Compiled:
    def constant(name: str, position: int, usual: float, without: float) -> float:
        given = argument(call, name, position)
        if given.kind == "null" or deparse(given) in ("TRUE", "T"):
            return usual
        return without if deparse(given) in ("FALSE", "F") else float(compiled(given, data)(data))

    fitted = as_numbers(inner(data))
    centre = constant("center", 1, fitted.mean(), 0)
    spread = constant("scale", 2, np.sqrt(np.sum((fitted - centre) ** 2) / (len(fitted) - 1)), 1)
    return lambda rows: (as_numbers(inner(rows)) - centre) / spread


def _polynomial(call: R, inner: Compiled) -> Compiled:
    """By the recurrence whose constants R keeps, or as plain powers."""
    kept = argument(call, "coefs")
    if deparse(argument(call, "raw")) in ("TRUE", "T"):
        powers = 1 + np.arange(int(argument(call, "degree", 1).first or 1))
        return lambda rows: as_numbers(inner(rows))[:, None] ** powers
    if not len(centres := kept["alpha"].value):
        raise NotDerivable(Reason("unknown_term", deparse(call)))
    norms = kept["norm2"].value

    def columns(rows: Rows) -> Any:
        x = as_numbers(inner(rows))
        found = [0 * x, 0 * x + 1]
        for k, centre in enumerate(centres):
            found.append((x - centre) * found[-1] - norms[k + 1] / norms[k] * found[-2])
        return np.column_stack(found[2:]) / np.sqrt(norms[2:])

    return columns


def compiled(node: R, data: Rows) -> Compiled:
    """`data` holds the rows that were fitted."""
    if node.kind == "symbol" and node.value in data:
        return _column(node.value)
    if node.kind == "symbol" and node.value == "pi":
        return lambda _: np.pi
    if node.kind in ("numbers", "strings") and len(node.value) == 1:
        return lambda _: node.first
    name = head(node)
    if name in ("scale", "poly"):
        inner = compiled(argument(node, "x", 0), data)
        return _scale(node, inner, data) if name == "scale" else _polynomial(node, inner)
    if name in SUMMARIES and set(node.tags[2:]) <= {"na.rm"}:
        value = SUMMARIES[name](as_numbers(compiled(node.value[1], data)(data)))
        return lambda _: value
    named = set(node.tags[1:]) - {None, "base"} if name != "cbind" else ()
    if name not in _FUNCTIONS or named:
        raise NotDerivable(Reason("unknown_term", deparse(node)))
    function, parts = _FUNCTIONS[name], [compiled(each, data) for each in node.value[1:]]

    def evaluate(rows: Rows) -> Any:
        with np.errstate(all="ignore"):
            return function(*(part(rows) for part in parts))

    try:
        evaluate(data)
    except (TypeError, ValueError):
        raise NotDerivable(Reason("unknown_term", deparse(node))) from None
    return evaluate
