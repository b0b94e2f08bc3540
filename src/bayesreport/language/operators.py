"""The operators and functions that work element by element."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from bayesreport.language.syntax import Expr

OPERATORS: dict[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, ".*": operator.mul, "./": np.divide},
    **{"^": np.float_power, ".^": np.float_power, "&&": np.logical_and, "||": np.logical_or},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le},
    **{">": operator.gt, ">=": operator.ge, "?": np.where},
}
ARITHMETIC: dict[str, Callable[..., Any]] = OPERATORS | {"*": np.multiply, "/": np.divide}
"""Outside a Stan program `*` works element by element, and 1/20 is a twentieth."""

PREFIXES: dict[str, Callable[..., Any]] = {"-": np.negative, "+": np.positive, "!": np.logical_not}


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(np, name)
        for name in "exp log log10 log2 log1p expm1 sqrt square tanh".split()
    },
    **{"abs": np.abs, "fabs": np.abs, "pow": np.float_power, "fmin": np.fmin, "fmax": np.fmax},
    "inv": lambda x: 1 / x,
    "inv_sqrt": lambda x: 1 / np.sqrt(x),
    "logit": lambda p: np.log(p) - np.log1p(-p),
    "inv_logit": lambda x: np.exp(-np.logaddexp(0, -x)),
    "inv_cloglog": lambda x: -np.expm1(-np.exp(x)),
    "pi": lambda: np.pi,
}
"""Functions that work element by element, which formulas may use too."""


def number_of(expr: Expr) -> float:
    """The value of arithmetic on numbers alone. NaN for anything else."""
    if expr.op == "literal":
        return float(expr.text)
    table = {"call": FUNCTIONS, "prefix": PREFIXES}.get(expr.op)
    try:
        with np.errstate(all="ignore"):
            operation = table[expr.text] if table else ARITHMETIC[expr.op]
            return float(operation(*[np.float64(number_of(arg)) for arg in expr.args]))
    except (KeyError, TypeError):
        return np.nan
