"""Stan's distributions: what their arguments are called, and their SciPy equivalents."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bayesreport.model.description import Argument, Prior

Support = Literal["real", "positive", "unit", "arguments", "count", "joint"]


@dataclass(frozen=True)
class Family:
    """A distribution. `scipy` takes `scipy.stats` and the arguments, and returns it frozen."""

    title: str
    arguments: tuple[str, ...]
    support: Support = "real"
    scipy: Callable[..., Any] | None = None
    link: str | None = None


def _shifted(title: str, name: str) -> Family:
    return Family(title, ("location", "scale"), "real", lambda s, *a: getattr(s, name)(*a))


def _positive(title: str, arguments: str, scipy: Callable[..., Any] | None = None) -> Family:
    return Family(title, tuple(arguments.split()), "positive", scipy)


def _count(title: str, arguments: str, link: str | None = None) -> Family:
    return Family(title, tuple(arguments.split()), "count", link=link)


def _joint(title: str, arguments: str) -> Family:
    return Family(title, tuple(arguments.split()), "joint")


FAMILIES: dict[str, Family] = {
    "normal": Family("Normal", ("mean", "sd"), "real", lambda s, m, sd: s.norm(m, sd)),
    "std_normal": Family("Normal", (), "real", lambda s: s.norm()),
    "normal_precision": Family(
        "Normal", ("mean", "precision"), "real", lambda s, m, p: s.norm(m, p**-0.5)
    ),
    "student_t": Family("Student-t", ("df", "location", "scale"), "real", lambda s, *a: s.t(*a)),
    "cauchy": _shifted("Cauchy", "cauchy"),
    "double_exponential": _shifted("Laplace", "laplace"),
    "logistic": _shifted("Logistic", "logistic"),
    "gumbel": _shifted("Gumbel", "gumbel_r"),
    "skew_normal": Family(
        "Skew-normal",
        ("location", "scale", "shape"),
        "real",
        lambda s, m, w, a: s.skewnorm(a, m, w),
    ),
    "exp_mod_normal": Family("Ex-Gaussian", ("location", "scale", "rate")),
    "skew_double_exponential": Family("Asymmetric Laplace", ("location", "scale", "skewness")),
    "von_mises": Family("von Mises", ("location", "concentration")),
    "lognormal": _positive(
        "Lognormal", "meanlog sdlog", lambda s, m, sd: s.lognorm(sd, scale=math.exp(m))
    ),
    "exponential": _positive("Exponential", "rate", lambda s, rate: s.expon(scale=1 / rate)),
    "gamma": _positive("Gamma", "shape rate", lambda s, a, rate: s.gamma(a, scale=1 / rate)),
    "inv_gamma": _positive("Inverse-gamma", "shape scale", lambda s, a, b: s.invgamma(a, scale=b)),
    "weibull": _positive("Weibull", "shape scale", lambda s, a, b: s.weibull_min(a, scale=b)),
    "frechet": _positive("Fréchet", "shape scale", lambda s, a, b: s.invweibull(a, scale=b)),
    "loglogistic": _positive("Log-logistic", "scale shape", lambda s, a, b: s.fisk(b, scale=a)),
    "rayleigh": _positive("Rayleigh", "scale", lambda s, b: s.rayleigh(scale=b)),
    "chi_square": _positive("Chi-square", "df", lambda s, df: s.chi2(df)),
    "inv_chi_square": _positive("Inverse chi-square", "df", lambda s, n: s.invgamma(n / 2, 0, 0.5)),
    "scaled_inv_chi_square": _positive(
        "Scaled inverse chi-square", "df scale", lambda s, n, b: s.invgamma(n / 2, 0, n * b * b / 2)
    ),
    "pareto": _positive("Pareto", "minimum shape", lambda s, low, a: s.pareto(a, scale=low)),
    "pareto_type_2": Family("Lomax", ("location", "scale", "shape")),
    "beta": Family("Beta", ("alpha", "beta"), "unit", lambda s, a, b: s.beta(a, b)),
    "beta_proportion": Family(
        "Beta", ("mean", "precision"), "unit", lambda s, m, k: s.beta(m * k, (1 - m) * k)
    ),
    "uniform": Family(
        "Uniform", ("lower", "upper"), "arguments", lambda s, a, b: s.uniform(a, b - a)
    ),
    "bernoulli": _count("Bernoulli", "probability"),
    "bernoulli_logit": _count("Bernoulli", "log-odds", "logit"),
    "binomial": _count("Binomial", "trials probability"),
    "binomial_logit": _count("Binomial", "trials log-odds", "logit"),
    "beta_binomial": _count("Beta-binomial", "trials alpha beta"),
    "poisson": _count("Poisson", "rate"),
    "poisson_log": _count("Poisson", "log-rate", "log"),
    "neg_binomial": _count("Negative binomial", "shape rate"),
    "neg_binomial_2": _count("Negative binomial", "mean precision"),
    "neg_binomial_2_log": _count("Negative binomial", "log-mean precision", "log"),
    "categorical": _count("Categorical", "probabilities"),
    "categorical_logit": _count("Categorical", "log-odds", "softmax"),
    "ordered_logistic": _count("Ordered logistic", "predictor thresholds"),
    "ordered_probit": _count("Ordered probit", "predictor thresholds"),
    "multinomial": _joint("Multinomial", "probabilities"),
    "multinomial_logit": _joint("Multinomial logit", "log-odds"),
    "dirichlet": _joint("Dirichlet", "concentration"),
    "decov": _joint("decov", "shape scale concentration"),
    "lkj_corr": _joint("LKJ", "shape"),
    "lkj_corr_cholesky": _joint("LKJ-Cholesky", "shape"),
    "multi_normal": _joint("Multivariate normal", "mean covariance"),
    "multi_normal_cholesky": _joint("Multivariate normal (Cholesky)", "mean cholesky_factor"),
    "multi_normal_prec": _joint("Multivariate normal (precision)", "mean precision"),
    "multi_student_t": _joint("Multivariate Student-t", "df location scale"),
    "multi_student_t_cholesky": _joint("Multivariate t (Cholesky)", "df location cholesky_factor"),
    "wishart": _joint("Wishart", "df scale"),
    "inv_wishart": _joint("Inverse Wishart", "df scale"),
    "wishart_cholesky": _joint("Wishart (Cholesky)", "df cholesky_factor"),
    "inv_wishart_cholesky": _joint("Inverse Wishart (Cholesky)", "df cholesky_factor"),
}
OWN_CONSTRAINT = {
    "lkj_corr": "corr_matrix",
    "lkj_corr_cholesky": "cholesky_factor_corr",
    "dirichlet": "simplex",
    "wishart": "cov_matrix",
    "inv_wishart": "cov_matrix",
    "wishart_cholesky": "cholesky_factor_cov",
    "inv_wishart_cholesky": "cholesky_factor_cov",
}
"""The constraint within which a joint density integrates to 1."""


def limits(family: str, arguments: Mapping[str, Argument]) -> tuple[Argument, Argument]:
    """Where a family has mass. A limit that is an argument may be an expression."""
    if family == "uniform" and len(arguments) == 2:
        return arguments["lower"], arguments["upper"]
    if start := {"pareto": "minimum", "pareto_type_2": "location"}.get(family):
        return arguments.get(start, -math.inf), math.inf
    kind = FAMILIES[family].support if family in FAMILIES else "real"
    if kind == "unit" or family == "dirichlet":
        return 0.0, 1.0
    return (0.0 if kind in ("positive", "count") or family == "decov" else -math.inf), math.inf


def support(prior: Prior) -> tuple[float, float]:
    """Where a prior's family may have mass, whatever the parameter's bounds."""
    low, high = limits(prior.family, prior.arguments)
    least = 0.0 if prior.family == "pareto" else -math.inf
    return least if isinstance(low, str) else low, math.inf if isinstance(high, str) else high
