"""Limits that an expression is shown to keep within, whatever the parameters are."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.language import syntax as s
from bayesreport.language.syntax import Expr
from bayesreport.model.description import Prior
from bayesreport.model.families import support

Span = tuple[float, float]
REAL: Span = (-math.inf, math.inf)
POSITIVE: Span = (0.0, math.inf)
UNIT: Span = (0.0, 1.0)

_IMAGES = {
    **dict.fromkeys("inv_logit Phi Phi_approx inv_cloglog softmax step".split(), UNIT),
    **dict.fromkeys("abs fabs dot_self log1p_exp sd variance hypot".split(), POSITIVE),
    **dict.fromkeys("tanh sin cos".split(), (-1.0, 1.0)),
}
_SAME = (
    "to_vector to_row_vector to_array_1d to_matrix transpose col row head tail segment mean "
    "rep_vector rep_row_vector rep_array rep_matrix"
).split()
_MONOTONE: dict[str, tuple[Callable[[float], float], Span]] = {
    "exp": (np.exp, REAL),
    "log": (np.log, POSITIVE),
    "sqrt": (np.sqrt, POSITIVE),
    "inv": (lambda x: np.divide(1, x), POSITIVE),
    "inv_sqrt": (lambda x: np.divide(1, np.sqrt(x)), POSITIVE),
}


def within(span: Span, limits: Span) -> bool:
    """Whether one span lies inside another."""
    return limits[0] <= span[0] and span[1] <= limits[1]


def _hull(spans: Iterable[Span]) -> Span:
    ends = [end for span in spans for end in span]
    return (min(ends), max(ends)) if ends and not np.isnan(ends).any() else REAL


def _product(a: Span, b: Span) -> Span:
    return _hull((x * y, x * y) if x and y else (0.0, 0.0) for x in a for y in b)


class Ranges:
    """Interval arithmetic. A span may be wider than the truth, and is never narrower."""

    def __init__(self, stan: StanModel, priors: Iterable[Prior]) -> None:
        self._flow, self._constants = stan.flow, stan.constants
        self._known: dict[str, Span] = {}
        self._supports: dict[str, list[Span]] = {}
        for prior in priors:
            self._supports.setdefault(prior.variable, []).append(support(prior))

    def of(self, expr: Expr) -> Span:
        """The span of every element."""
        try:
            with np.errstate(all="ignore"):
                return self._span(expr)
        except RecursionError:
            return REAL

    def assigned(self, name: str) -> Span:
        """The span of what is assigned to a variable, whatever its declaration demands."""
        steps = self._flow.definitions.get(name, [])
        if steps and steps[-1].op == "=":
            last = steps[-1]
            whole = last.target.op == "name" and not last.guards
            loops = [g.over.args for g in last.guards if isinstance(g, s.For)]
            every = loops == [(s.number(1), size) for size in self._flow.types[name].shape]
            own = [g.variable for g in last.guards if isinstance(g, s.For)]
            each = every and len(own) == len(last.guards)
            if whole or (each and [index.text for index in last.target.args[1:]] == own):
                return self.of(last.value)
        span = _hull(self.of(step.value) for step in steps)
        if all(step.op == "=" for step in steps):
            return span
        return POSITIVE if span[0] >= 0 and all(step.op != "-=" for step in steps) else REAL

    def _variable(self, name: str) -> Span:
        if name not in self._known and (type := self._flow.types.get(name)):
            self._known[name] = REAL  # What a definition sees of itself.
            low, high = _hull(self._supports.get(name, ())) if name in self._supports else REAL
            if name in self._flow.definitions:
                low, high = self.assigned(name)
            if type.base == "simplex" or "stochastic" in type.base:
                low, high = UNIT
            if lower := type.bound("lower"):
                low = max(low, self.of(lower)[0])
            if upper := type.bound("upper"):
                high = min(high, self.of(upper)[1])
            self._known[name] = (max(low, 0) if type.base == "positive_ordered" else low, high)
        return self._known.get(name, REAL)

    def _span(self, expr: Expr) -> Span:
        op, text, args = expr.op, expr.text, expr.args
        if (value := self._constants.value(expr)) is not None and np.size(value):
            return _hull([(float(np.min(value)), float(np.max(value)))])
        if op == "name":
            return self._variable(text)
        if op == "index" or text == "'" or (text in _SAME and args):
            return self._span(args[0])
        if op == "call" and text in _IMAGES:
            return _IMAGES[text]
        spans = [self._span(arg) for arg in args]
        if op == "call" and text in _MONOTONE and spans:
            function, domain = _MONOTONE[text]
            if not within(spans[0], domain):
                return REAL
            return _hull([(function(spans[0][0]), function(spans[0][1]))])
        if op == "prefix" and text == "-":
            return -spans[0][1], -spans[0][0]
        if op in ("+", "-"):
            (a, b), (c, d) = spans
            return _hull([(a + c, b + d) if op == "+" else (a - d, b - c)])
        if op in ("?", "[", "{") or text in ("fmin", "fmax", "append_row", "append_col"):
            low, high = _hull(spans[op == "?" :])
            return (max(each[0] for each in spans) if text == "fmax" else low), high
        if op == ".*" or (op == "*" and 0 in map(self._flow.rank, args)):
            return _product(*spans)
        if text == "square" or ((op in ("^", ".^") or text == "pow") and spans[1:] == [(2, 2)]):
            return 0, max(end * end for end in spans[0])
        if op in ("^", ".^") or text == "pow":
            if within(spans[0], UNIT) and spans[1][0] >= 0:
                return UNIT
            return POSITIVE if spans[0][0] >= 0 else REAL
        keeps_sign = op in ("*", "/", "./") or text in ("sum", "prod", "cumulative_sum")
        return POSITIVE if keeps_sign and all(low >= 0 for low, _ in spans) else REAL
