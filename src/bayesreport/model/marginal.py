"""The marginal distribution that a prior gives one scalar, where it has a closed form."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES
from bayesreport.stats.arrays import Floats
from bayesreport.stats.shape import Curve


@dataclass(frozen=True)
class Marginal:
    """A frozen SciPy distribution, cut to bounds."""

    base: Any
    lower: float = -math.inf
    upper: float = math.inf

    @property
    def mass(self) -> float:
        """The share of the untruncated distribution that lies within the bounds."""
        return float(self.base.sf(self.lower) - self.base.sf(self.upper))

    def log_density(self, x: Floats) -> Floats:
        """The normalised log density."""
        with np.errstate(all="ignore"):
            inside = (x >= self.lower) & (x <= self.upper)
            return np.where(inside, self.base.logpdf(x) - np.log(self.mass), -np.inf)

    def quantile(self, levels: Floats) -> Floats:
        """The inverse of the distribution function."""
        with np.errstate(all="ignore"):
            return np.asarray(self.base.isf(self.base.sf(self.lower) - levels * self.mass))

    def curve(self, limits: tuple[float, float] | None = None) -> Curve:
        """The density over `limits`, or else over its bulk."""
        if limits is None:
            low, first, third, high = self.quantile(np.array([0.001, 0.25, 0.75, 0.999]))
            reach = 4 * (float(third) - float(first))
            limits = (max(low, first - reach), min(high, third + reach, 1e12))
            if not 1e-100 < limits[1] - limits[0] < math.inf:
                # The quantiles of Gamma(0.0001, 0.0001) and its like underflow, or overflow.
                start = max(self.lower, float(self.base.support()[0]))
                limits = (start, min(start + 1, self.upper)) if start > -math.inf else (-1.0, 1.0)
        x = np.linspace(*limits, 201)
        return Curve(x, np.exp(self.log_density(x)))


def marginal(prior: Prior) -> Marginal | None:
    """None where the prior is improper, depends on other parameters, or is reshaped by
    a constraint.

    For an LKJ prior this is the marginal of one correlation.
    """
    from scipy import stats

    numbers = [value for value in prior.arguments.values() if not isinstance(value, str)]
    lower = -math.inf if prior.lower is None else prior.lower
    upper = math.inf if prior.upper is None else prior.upper
    if len(numbers) < len(prior.arguments) or isinstance(lower, str) or isinstance(upper, str):
        return None
    if prior.family.startswith("lkj_corr") and prior.size:
        shape = numbers[0] - 1 + prior.size / 2
        return Marginal(stats.beta(shape, shape, -1, 2))
    if prior.constraint == "sum_to_zero_vector" and prior.family in ("normal", "std_normal"):
        whole = prior.parameter == prior.variable and prior.size
        sd = numbers[1] if numbers else 1
        return Marginal(stats.norm(0, sd * math.sqrt(1 - 1 / whole))) if whole else None
    if prior.constraint:
        return None
    if prior.family == "flat":
        width = upper - lower
        return Marginal(stats.uniform(lower, width), lower, upper) if width < math.inf else None
    family = FAMILIES.get(prior.family)
    if family is None or family.scipy is None or len(numbers) != len(family.arguments):
        return None
    try:
        found = Marginal(family.scipy(stats, *numbers), lower, upper)
    except ArithmeticError:
        return None
    return found if found.mass > 0 else None
