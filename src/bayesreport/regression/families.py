"""The distributions of a numeric outcome, each by its mean where it has one, as in brms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

Parameters = Mapping[str, Any]
Form = tuple[Any, tuple[Any, ...]]


@dataclass(frozen=True)
class Base:
    """One distribution, in SciPy, in Stan and in print. Braces take its parameters."""

    title: str
    meanings: Mapping[str, str]
    """What each parameter is, by a key that the templates word."""
    scipy: Callable[[Parameters], Form]
    stan: str
    latex: str
    discrete: bool = False
    mean: Callable[[Parameters], Any] = lambda p: p["mu"]
    mean_below: Callable[[Parameters, Any], Any] | None = None
    """The part of the mean that comes from values up to a bound."""
    stan_zero: str | None = None
    """The log probability of a zero."""
    stan_linear: tuple[str, str] | None = None
    """A link, and a steadier form that takes the linear predictor as `mu`."""


def _weibull_scale(p: Parameters) -> Any:
    return p["mu"] / special.gamma(1 + 1 / p["shape"])


def _normal_below(p: Parameters, x: Any) -> Any:
    z = (x - p["mu"]) / p["sigma"]
    return p["mu"] * special.ndtr(z) - p["sigma"] * stats.norm.pdf(z)


def _student_below(p: Parameters, x: Any) -> Any:
    z, nu = np.clip((x - p["mu"]) / p["sigma"], -1e100, 1e100), p["nu"]
    return p["mu"] * stats.t.cdf(z, nu) - p["sigma"] * (nu + z**2) / (nu - 1) * stats.t.pdf(z, nu)


def _lognormal_mean(p: Parameters) -> Any:
    return np.exp(p["mu"] + p["sigma"] ** 2 / 2)


def _success(p: Parameters) -> Any:
    return p["shape"] / (p["shape"] + p["mu"])


def _shapes(p: Parameters) -> tuple[Any, Any]:
    return p["mu"] * p["phi"], (1 - p["mu"]) * p["phi"]


BASES = {
    "gaussian": Base(
        "Normal",
        {"mu": "mean", "sigma": "residual_sd"},
        lambda p: (stats.norm, (p["mu"], p["sigma"])),
        "normal({mu}, {sigma})",
        "{mu}; {sigma}",
        mean_below=_normal_below,
    ),
    "student": Base(
        "Student-t",
        {"nu": "degrees_of_freedom", "mu": "location", "sigma": "scale"},
        lambda p: (stats.t, (p["nu"], p["mu"], p["sigma"])),
        "student_t({nu}, {mu}, {sigma})",
        "{nu}; {mu}; {sigma}",
        mean_below=_student_below,
    ),
    "lognormal": Base(
        "Lognormal",
        {"mu": "log_mean", "sigma": "log_sd"},
        lambda p: (stats.lognorm, (p["sigma"], 0, np.exp(p["mu"]))),
        "lognormal({mu}, {sigma})",
        "{mu}; {sigma}",
        mean=_lognormal_mean,
        mean_below=lambda p, x: (
            _lognormal_mean(p)
            * stats.lognorm.cdf(x, p["sigma"], 0, np.exp(p["mu"] + p["sigma"] ** 2))
        ),
    ),
    "gamma": Base(
        "Gamma",
        {"mu": "mean", "shape": "shape"},
        lambda p: (stats.gamma, (p["shape"], 0, p["mu"] / p["shape"])),
        "gamma({shape}, {shape} ./ {mu})",
        r"\text{{shape}} = {shape}; \text{{rate}} = {shape} / {mu}",
        mean_below=lambda p, x: (
            p["mu"] * stats.gamma.cdf(x, p["shape"] + 1, 0, p["mu"] / p["shape"])
        ),
    ),
    "exponential": Base(
        "Exponential",
        {"mu": "mean"},
        lambda p: (stats.expon, (0, p["mu"])),
        "exponential(inv({mu}))",
        r"\text{{rate}} = 1 / {mu}",
        mean_below=lambda p, x: p["mu"] * stats.gamma.cdf(x, 2, 0, p["mu"]),
    ),
    "weibull": Base(
        "Weibull",
        {"mu": "mean", "shape": "shape"},
        lambda p: (stats.weibull_min, (p["shape"], 0, _weibull_scale(p))),
        "weibull({shape}, {mu} ./ exp(lgamma(1 + inv({shape}))))",
        r"\text{{shape}} = {shape}; \text{{mean}} = {mu}",
        mean_below=lambda p, x: (
            p["mu"]
            * special.gammainc(
                1 + 1 / p["shape"], (np.fmax(x, 0) / _weibull_scale(p)) ** p["shape"]
            )
        ),
    ),
    "exgaussian": Base(
        "Ex-Gaussian",
        {"mu": "mean", "sigma": "normal_sd", "beta": "exponential_mean"},
        lambda p: (stats.exponnorm, (p["beta"] / p["sigma"], p["mu"] - p["beta"], p["sigma"])),
        "exp_mod_normal({mu} - {beta}, {sigma}, inv({beta}))",
        "{mu}; {sigma}; {beta}",
    ),
    "beta": Base(
        "Beta",
        {"mu": "mean", "phi": "precision"},
        lambda p: (stats.beta, _shapes(p)),
        "beta({mu} .* {phi}, (1 - {mu}) .* {phi})",
        r"{mu} \, {phi}; (1 - {mu}) \, {phi}",
    ),
    "bernoulli": Base(
        "Bernoulli",
        {"mu": "probability"},
        lambda p: (stats.bernoulli, (p["mu"],)),
        "bernoulli({mu})",
        "{mu}",
        discrete=True,
        stan_linear=("logit", "bernoulli_logit({mu})"),
    ),
    "binomial": Base(
        "Binomial",
        {"mu": "probability"},
        lambda p: (stats.binom, (p["trials"], p["mu"])),
        "binomial({trials}, {mu})",
        "{trials}; {mu}",
        discrete=True,
        mean=lambda p: p["trials"] * p["mu"],
        mean_below=lambda p, x: (
            p["trials"] * p["mu"] * stats.binom.cdf(x - 1, p["trials"] - 1, p["mu"])
        ),
        stan_zero="{size} .* log1m({mu})",
        stan_linear=("logit", "binomial_logit({trials}, {mu})"),
    ),
    "beta_binomial": Base(
        "Beta-binomial",
        {"mu": "probability", "phi": "precision"},
        lambda p: (stats.betabinom, (p["trials"], *_shapes(p))),
        "beta_binomial({trials}, {mu} .* {phi}, (1 - {mu}) .* {phi})",
        r"{trials}; {mu} \, {phi}; (1 - {mu}) \, {phi}",
        discrete=True,
        mean=lambda p: p["trials"] * p["mu"],
    ),
    "poisson": Base(
        "Poisson",
        {"mu": "mean"},
        lambda p: (stats.poisson, (p["mu"],)),
        "poisson({mu})",
        "{mu}",
        discrete=True,
        mean_below=lambda p, x: p["mu"] * stats.poisson.cdf(x - 1, p["mu"]),
        stan_zero="-{mu}",
        stan_linear=("log", "poisson_log({mu})"),
    ),
    "negbinomial": Base(
        "Negative binomial",
        {"mu": "mean", "shape": "inverse_dispersion"},
        lambda p: (stats.nbinom, (p["shape"], _success(p))),
        "neg_binomial_2({mu}, {shape})",
        "{mu}; {shape}",
        discrete=True,
        mean_below=lambda p, x: p["mu"] * stats.nbinom.cdf(x - 1, p["shape"] + 1, _success(p)),
        stan_zero="-{shape} .* log1p({mu} ./ {shape})",
        stan_linear=("log", "neg_binomial_2_log({mu}, {shape})"),
    ),
}
_EXTRAS = {
    "zero_inflated_": {"zi": "zero_inflation"},
    "hurdle_": {"hu": "zero"},
    "zero_one_inflated_": {"zoi": "zero_or_one", "coi": "one"},
    "": {},
}


@dataclass(frozen=True)
class Family:
    """A base distribution, with any extra mass at zero or at both ends."""

    base: Base
    extras: Mapping[str, str]

    @property
    def meanings(self) -> dict[str, str]:
        """All its parameters."""
        return {**self.base.meanings, **self.extras}


def family_of(name: str) -> Family | None:
    """None for a family of categories, or one that is not known."""
    prefix = next(each for each in _EXTRAS if name.startswith(each))
    base = BASES.get(name.removeprefix(prefix))
    if base is None or (prefix and base.discrete and not base.stan_zero):
        return None
    return Family(base, _EXTRAS[prefix])
