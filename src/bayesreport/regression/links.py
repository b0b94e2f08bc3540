"""The links between a parameter and its linear predictor."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesreport.stats.arrays import Floats


class Link(NamedTuple):
    """The inverse in NumPy and in Stan, and the link itself in LaTeX."""

    inverse: Callable[[Floats], Floats]
    stan: str
    latex: str


LINKS = {
    "identity": Link(lambda x: x, "%s", "%s"),
    "log": Link(np.exp, "exp(%s)", r"\log(%s)"),
    "logm1": Link(lambda x: np.exp(x) + 1, "(exp(%s) + 1)", r"\log(%s - 1)"),
    "logit": Link(special.expit, "inv_logit(%s)", r"\mathrm{logit}(%s)"),
    "probit": Link(special.ndtr, "Phi(%s)", r"\mathrm{probit}(%s)"),
    "cloglog": Link(lambda x: -np.expm1(-np.exp(x)), "inv_cloglog(%s)", r"\mathrm{cloglog}(%s)"),
    "cauchit": Link(
        lambda x: np.arctan(x) / np.pi + 0.5, "(atan(%s) / pi() + 0.5)", r"\mathrm{cauchit}(%s)"
    ),
    "inverse": Link(np.reciprocal, "inv(%s)", "1 / %s"),
    "sqrt": Link(np.square, "square(%s)", r"\sqrt{%s}"),
    "softplus": Link(lambda x: np.logaddexp(0, x), "log1p_exp(%s)", r"\log(e^{%s} - 1)"),
}
