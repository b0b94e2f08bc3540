"""A weighted sum of parameters with independent priors, and the prior that follows for it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayesreport.model.marginal import Marginal
from bayesreport.stats.arrays import Floats, log_sum_exp

_DRAWS = 400_000


@dataclass(frozen=True)
class Contrast:
    """A single parameter is one with a weight of 1."""

    weights: Mapping[str, float]
    priors: Mapping[str, Marginal]
    constant: float = 0

    @property
    def support(self) -> tuple[float, float]:
        """The ends of its range."""
        ends = [
            np.sort(self.weights[name] * np.clip(each.base.support(), each.lower, each.upper))
            for name, each in self.priors.items()
        ]
        low, high = self.constant + np.sum(ends, axis=0)
        return float(low), float(high)

    def log_prior(self, point: float) -> tuple[float, float]:
        """The log density and its error. The widest term's density is averaged over the rest."""

        def width(name: str) -> float:
            quartiles = self.priors[name].quantile(np.array([0.25, 0.75]))
            return abs(self.weights[name]) * float(np.ptp(quartiles))

        *others, widest = sorted(self.weights, key=width)
        rng, rest = np.random.default_rng(0), np.zeros(_DRAWS if others else 1)
        for name in others:
            rest += self.weights[name] * self.priors[name].quantile(rng.random(_DRAWS))
        weight = self.weights[widest]
        logs = self.priors[widest].log_density((point - self.constant - rest) / weight)
        mean = float(log_sum_exp(logs)) - math.log(len(logs))
        with np.errstate(all="ignore"):
            error = float(np.exp(logs - mean).std()) / math.sqrt(len(logs))
        return mean - math.log(abs(weight)), error


def contrast_of(
    values: Floats, parameters: Mapping[str, Floats], priors: Mapping[str, Marginal]
) -> Contrast | None:
    """The sum that gives the values in every draw, if there is one."""
    if not parameters or values.size < 3 * len(parameters):
        return None
    columns = np.array([each.ravel() for each in parameters.values()]).T
    centres, spreads, flat = columns.mean(axis=0), columns.std(axis=0), values.ravel()
    basis = (columns - centres) / spreads
    slopes, _, rank, _ = np.linalg.lstsq(basis, flat - flat.mean(), rcond=None)
    # A file may hold as few as six digits.
    slack = 1e-5 * (np.abs(flat).max() + np.abs(slopes / spreads) @ np.abs(columns).max(axis=0))
    if rank < len(slopes) or np.abs(basis @ slopes + flat.mean() - flat).max() > min(
        slack, flat.std() / 100
    ):
        return None
    kept = np.abs(slopes) > slack / 10
    weights = {
        name: float(f"{w:.9g}")
        for name, w, k in zip(parameters, slopes / spreads, kept, strict=True)
        if k
    }
    constant = float(flat.mean() - (slopes / spreads)[kept] @ centres[kept])
    constant *= abs(constant) > slack
    return (
        Contrast(weights, {name: priors[name] for name in weights}, constant) if weights else None
    )
