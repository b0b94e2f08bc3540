"""PyMC's distributions under Stan's names, and back.

PyTensor stores some rates as scales, and has changed which. So each reading is put to the test: it
stands only if its density equals PyMC's own.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm

from bayesreport.backends.pymc.graph import arguments, constant, kind_of, single
from bayesreport.errors import NotDerivable
from bayesreport.model.description import Argument, Prior
from bayesreport.model.families import FAMILIES
from bayesreport.model.marginal import marginal
from bayesreport.reasons import Reason

Readings = Callable[..., list[tuple[Any, ...]]]


def _as_stored(*values: Any) -> list[tuple[Any, ...]]:
    return [values]


def _either_way(*values: float) -> list[tuple[float, ...]]:
    return [(*values[:-1], 1 / values[-1]), values]


def _half(*values: Any) -> list[tuple[Any, ...]]:
    return [(0.0, values[-1])]


KNOWN: dict[str, tuple[str, Readings]] = {
    "Normal": ("normal", _as_stored),
    "HalfNormal": ("normal", _half),
    "StudentT": ("student_t", _as_stored),
    "HalfStudentT": ("student_t", lambda df, scale: [(df, 0.0, scale)]),
    "Cauchy": ("cauchy", _as_stored),
    "HalfCauchy": ("cauchy", _half),
    "Laplace": ("double_exponential", _as_stored),
    "Logistic": ("logistic", _as_stored),
    "LogNormal": ("lognormal", _as_stored),
    "Exponential": ("exponential", _either_way),
    "Gamma": ("gamma", _either_way),
    "InvGamma": ("inv_gamma", _either_way),
    "Weibull": ("weibull", _as_stored),
    "WeibullBeta": ("weibull", _as_stored),
    "Beta": ("beta", _as_stored),
    "BetaClipped": ("beta", _as_stored),
    "Uniform": ("uniform", _as_stored),
    "TruncatedNormal": ("normal", lambda *values: [values[:2]]),
}
"""By PyTensor's class: Stan's family, and the possible readings of the parameters."""

_CLASSES = {
    "normal": "Normal mu sigma",
    "normal_precision": "Normal mu tau",
    "student_t": "StudentT nu mu sigma",
    "cauchy": "Cauchy alpha beta",
    "double_exponential": "Laplace mu b",
    "logistic": "Logistic mu s",
    "lognormal": "LogNormal mu sigma",
    "exponential": "Exponential lam",
    "gamma": "Gamma alpha beta",
    "inv_gamma": "InverseGamma alpha beta",
    "weibull": "Weibull alpha beta",
    "beta": "Beta alpha beta",
}
# Those that keep their parameters as the author types them, with PyMC's keywords.
_AS_TYPED = {
    "Bernoulli": "p",
    "Binomial": "n p",
    "BetaBinomial": "n alpha beta",
    "Categorical": "p",
    "Poisson": "mu",
    "DiscreteUniform": "lower upper",
    "Dirichlet": "a",
    "Kumaraswamy": "a b",
    "Pareto": "alpha m",
    "SkewNormal": "mu sigma alpha",
    "VonMises": "mu kappa",
    "Gumbel": "mu beta",
    "LKJCorr": "n eta",
    "LKJCholeskyCov": "n eta sd_dist",
}


def natural_bounds(kind: str, values: tuple[Any, ...]) -> tuple[Any, Any]:
    """The bounds of a known distribution with these stored parameters."""
    support = FAMILIES[KNOWN[kind][0]].support
    if kind in ("TruncatedNormal", "Uniform"):
        low, high = (None if value in (-math.inf, math.inf) else value for value in values[-2:])
        return low, high
    positive = support in ("positive", "unit") or kind.startswith("Half")
    return 0.0 if positive else None, 1.0 if support == "unit" else None


def confirmed(rv: Any, like: Prior, values: tuple[float, ...]) -> Prior | None:
    """The reading of one element's parameters whose density is PyMC's."""
    family, readings = KNOWN[kind_of(rv)]
    lower, upper = natural_bounds(kind_of(rv), values)
    op = rv.owner.op
    alone = getattr(op, "rv_op", op)(*map(pm.math.constant, map(np.float64, values)))
    for stan in readings(*values):
        named: dict[str, Argument] = {
            k: float(f"{v:.7g}") for k, v in zip(FAMILIES[family].arguments, stan, strict=False)
        }
        prior = replace(like, family=family, arguments=named, lower=lower, upper=upper, proper=True)
        if form := marginal(replace(prior, constraint=None)):
            points = form.quantile(np.array([0.2, 0.5, 0.9, 0.999, 0.9999]))
            # Under a very diffuse gamma prior, the outer quantiles are 0 or infinity as floats.
            points = points[(np.abs(points) < 1e100) & ((np.abs(points) > 1e-100) | (lower != 0))]
            points = points if points.size else np.array([0.01, 1.0, 50.0])
            own = pm.logp(alone, points).eval(mode="FAST_COMPILE")
            if np.allclose(own, form.log_density(points), atol=1e-4):
                return prior
    return None


def unambiguous(kind: str) -> bool:
    """Whether the parameters can be read without a test, and so also where they are not numbers."""
    return kind in KNOWN and KNOWN[kind][1] is not _either_way


def _value(variable: Any) -> str | None:
    if (value := single(variable)) is not None:
        return f"{value:.6g}"
    if (values := constant(variable)) is not None:
        short = values.ndim == 1 and values.size <= 8
        return f"[{', '.join(f'{each:.6g}' for each in values)}]" if short else None
    if variable.name or kind_of(variable) not in KNOWN:
        return variable.name or None
    given = tuple(value for each in arguments(variable) if (value := single(each)) is not None)
    like = Prior(parameter="", family="")
    prior = len(given) == len(arguments(variable)) and confirmed(variable, like, given)
    if not prior:
        return None
    name, keywords = in_pymc(prior)
    return f"{name}({', '.join(f'{key}={value:.6g}' for key, value in keywords.items())})"


def statement(rv: Any) -> str:
    """A distribution in PyMC's words, with its parameters only where all can be given as typed."""
    kind = kind_of(rv)
    keywords = _AS_TYPED.get(kind, "").split()
    values = [_value(each) for each in arguments(rv)] if keywords else []
    if not values or None in values or len(values) != len(keywords):
        return "CustomDist" if kind.startswith("CustomDist") else kind
    return f"{kind}({', '.join(map('{}={}'.format, keywords, values))})"


def in_pymc(prior: Prior) -> tuple[str, dict[str, float]]:
    """The PyMC class and keywords for a prior, with `lower` and `upper` if bounds cut it."""
    refusal = NotDerivable(Reason("no_counterpart", prior.parameter))
    if any(isinstance(v, str) for v in (*prior.arguments.values(), prior.lower, prior.upper)):
        raise refusal
    family, values = prior.family, [*map(float, prior.arguments.values())]
    family, values = ("normal", [0.0, 1.0]) if family == "std_normal" else (family, values)
    low = -math.inf if prior.lower is None else float(prior.lower)
    high = math.inf if prior.upper is None else float(prior.upper)
    if prior.constraint == "sum_to_zero_vector" and family == "normal":
        # On the plane where the sum is zero, a common mean changes only the constant.
        return "ZeroSumNormal", {"sigma": values[1]}
    if prior.constraint not in (None, "ordered"):
        raise refusal
    if family == "uniform":
        family, low, high = "flat", max(low, values[0]), min(high, values[1])
    if family == "flat" and 0 < high - low < math.inf:
        return "Uniform", {"lower": low, "upper": high}
    if family == "flat" and high == math.inf and low in (0, -math.inf):
        return "HalfFlat" if low == 0 else "Flat", {}
    if family not in _CLASSES:
        raise refusal
    name, *names = _CLASSES[family].split()
    keywords = dict(zip(names, values, strict=True))
    reach = {"positive": (0, math.inf), "unit": (0, 1), "real": (-math.inf, math.inf)}
    least, most = reach[FAMILIES[family].support]
    if low <= least and high >= most:
        return name, keywords
    centre = "alpha" if name == "Cauchy" else "mu"
    if name in ("Normal", "StudentT", "Cauchy") and (low, high, keywords[centre]) == (0, most, 0):
        return f"Half{name}", {key: value for key, value in keywords.items() if key != centre}
    return name, keywords | {"lower": low, "upper": high}
