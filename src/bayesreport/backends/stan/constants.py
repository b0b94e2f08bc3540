"""The values of expressions that depend on known values alone."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bayesreport.backends.stan.flow import Flow
from bayesreport.language.operators import FUNCTIONS, OPERATORS, PREFIXES
from bayesreport.language.syntax import Expr, For, Type

Data = Mapping[str, Any]
_MOST_TURNS = 20_000

_WHOLE: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "sum": np.sum,
    "num_elements": np.size,
    "size": len,
    "rows": len,
    "sd": lambda x: np.std(x, ddof=1),
    "variance": lambda x: np.var(x, ddof=1),
    "min": lambda *x: np.min(x),
    "max": lambda *x: np.max(x),
    "to_vector": lambda x: np.ravel(x, order="F"),
    "rep_vector": lambda x, n: np.full(min(n, 10**7), x, dtype=float),
    "positive_infinity": lambda: np.inf,
    "negative_infinity": lambda: -np.inf,
}


class Constants:
    """Evaluates the part of Stan that priors and sizes are written in. The rest is None."""

    def __init__(self, flow: Flow, data: Data) -> None:
        self._flow = flow
        self._known: dict[str, Any] = {}
        for name, value in data.items():
            real = name in flow.types and flow.types[name].base not in ("int", "tuple")
            self._known[name] = np.asarray(value, dtype=float) if real else value

    def value(self, expr: Expr, scope: Data | None = None) -> Any:
        """A NumPy value, or None. `scope` adds loop counters or drawn parameters."""
        try:
            with np.errstate(all="ignore"):
                return self._evaluate(expr, scope or {})
        except (LookupError, ValueError, TypeError, ArithmeticError, RecursionError):
            return None

    def scalar(self, expr: Expr, scope: Data | None = None) -> float | None:
        """A number, which a vector of equal elements also counts as."""
        value = self.value(expr, scope)
        if value is None or not np.size(value) or not np.all(value == np.ravel(value)[0]):
            return None
        return float(np.ravel(value)[0])

    def shape(self, type: Type) -> tuple[int, ...] | None:
        """A variable's size along each axis."""
        sizes = [self.scalar(size) for size in type.shape]
        known = tuple(int(size) for size in sizes if size is not None and 0 <= size < 2**31)
        return known if len(known) == len(sizes) else None

    def turns(self, loops: Sequence[For]) -> list[dict[str, Any]] | None:
        """The counters at each turn of nested loops. None if they are unknown or very many."""
        scopes: list[dict[str, Any]] = [{}]
        for loop in loops:
            inner: list[dict[str, Any]] = []
            for scope in scopes:
                if loop.over.op != "slice":
                    return None
                low, high = (self.scalar(end, scope) for end in loop.over.args)
                if low is None or high is None or len(inner) + high - low > _MOST_TURNS:
                    return None
                inner += [scope | {loop.variable: i} for i in range(int(low), int(high) + 1)]
            scopes = inner
        return scopes

    def select(self, array: Any, indices: tuple[Expr, ...], scope: Data) -> Any:
        """Index as Stan does: from 1, with both ends of a slice, and each axis by itself."""
        array, axis = np.asarray(array), 0
        for index in indices:
            if index.op == "slice":
                ends = zip(index.args, (1, array.shape[axis]), strict=True)
                low, high = (
                    end if e.op == "none" else int(self._evaluate(e, scope)) for e, end in ends
                )
                places = np.arange(low, min(high, array.shape[axis] + 1) + 1)
            else:
                places = np.asarray(self._evaluate(index, scope))
            if np.any(places < 1):
                raise IndexError
            array, axis = array.take(places - 1, axis), axis + places.ndim
        return array

    def _evaluate(self, expr: Expr, scope: Data) -> Any:
        op, text = expr.op, expr.text
        if op == "literal":
            return np.float64(text) if set(text) & set(".eE") else np.int64(text)
        if op == "name":
            if text in scope or text in self._known:
                return np.asarray(scope[text] if text in scope else self._known[text])
            if (definition := self._flow.sole_value(text)) is None:
                raise KeyError(text)
            value = np.asarray(self._evaluate(definition, scope))
            return value if self._flow.types[text].base == "int" else value.astype(float)
        if op == "index":
            return self.select(self._evaluate(expr.args[0], scope), expr.args[1:], scope)
        args = [self._evaluate(arg, scope) for arg in expr.args]
        if op == "call":
            return (FUNCTIONS.get(text) or _WHOLE[text])(*args)
        if op in ("[", "{"):
            return np.array(args, dtype=float if op == "[" else None)
        if op == "*":
            if np.ndim(args[0]) == np.ndim(args[1]) == 1:
                raise TypeError  # An inner or an outer product: NumPy has no row vectors.
            return args[0] @ args[1] if np.ndim(args[0]) and np.ndim(args[1]) else args[0] * args[1]
        if op in ("/", "%/%") and not np.ndim(args[1]):
            whole = all(np.asarray(arg).dtype.kind == "i" for arg in args)
            return np.int64(int(args[0]) / int(args[1])) if whole else args[0] / args[1]
        if op == "postfix" and text == "'":
            return np.transpose(args[0])
        return (PREFIXES[text] if op == "prefix" else OPERATORS[op])(*args)
