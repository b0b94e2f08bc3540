"""The density, mean and replicates of a numeric outcome, given its parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesreport.errors import NotDerivable
from bayesreport.reasons import Reason
from bayesreport.regression.families import Family, Parameters
from bayesreport.stats.arrays import Floats

_LARGEST = 1e12
"""NumPy cannot draw counts with much larger means."""


@dataclass(frozen=True)
class Numeric:
    """Everything broadcasts to (row, draw). `lower` and `upper` among the parameters truncate."""

    family: Family
    p: Parameters

    def _call(self, method: str, x: Any) -> Any:
        distribution, arguments = self.family.base.scipy(self.p)
        return getattr(distribution, method)(x, *arguments)

    @property
    def _bounds(self) -> tuple[Any, Any] | None:
        """The lower is not included."""
        if "lower" not in self.p and "upper" not in self.p:
            return None
        return self.p.get("lower", -np.inf) - self.family.base.discrete, self.p.get("upper", np.inf)

    def _log_between(self, low: Any, high: Any) -> Any:
        """From whichever tail keeps its digits."""
        above = self._call("logsf", low)
        right = above < np.log(0.5)
        outer = np.where(right, above, self._call("logcdf", high))
        inner = np.where(right, self._call("logsf", high), self._call("logcdf", low))
        return outer + np.log1p(-np.exp(inner - outer))

    def _log_point(self, y: Floats) -> Any:
        p, discrete = self.p, self.family.base.discrete
        plain = self._call("logpmf" if discrete else "logpdf", y)
        if "zoi" in p:
            ends = np.log(p["zoi"] * np.where(y == 1, p["coi"], 1 - p["coi"]))
            return np.where((y == 0) | (y == 1), ends, np.log1p(-p["zoi"]) + plain)
        if (zero := p.get("zi", p.get("hu"))) is None:
            return plain
        if discrete and "hu" in p:
            plain = plain - self._call("logsf", 0)
        rest = np.log1p(-zero) + plain
        both = np.logaddexp(np.log(zero), rest) if discrete and "zi" in p else np.log(zero)
        return np.where(y == 0, both, rest)

    def log_density(self, y: Floats, censoring: Floats | None, until: Floats | None) -> Floats:
        """Of an exact value, or of the range that a censored one lies in."""
        found: Floats = self._log_point(y)
        if censoring is not None:
            low = np.where(censoring == -1, -np.inf, y)
            high = np.select(
                [censoring == -1, censoring == 1], [y, np.inf], until if until is not None else y
            )
            found = np.where(censoring == 0, found, self._log_between(low, high))
        return found - self._log_between(*self._bounds) if self._bounds else found

    def mean(self) -> Floats:
        """The expected outcome, before any censoring."""
        p, base = self.p, self.family.base
        mean: Floats = base.mean(p)
        if self._bounds:
            if base.mean_below is None:
                raise NotDerivable(Reason("no_truncated_mean"))
            low, high = (base.mean_below(p, each) for each in self._bounds)
            return np.asarray((high - low) / np.exp(self._log_between(*self._bounds)))
        if "zoi" in p:
            return np.asarray(p["zoi"] * p["coi"] + (1 - p["zoi"]) * mean)
        if "hu" in p and base.discrete:
            mean = mean / self._call("sf", 0)
        return np.asarray(mean * (1 - p.get("zi", p.get("hu", 0))))

    def simulate(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        """NaN for each draw whose parameters overflow or are not allowed."""
        p, base = self.p, self.family.base
        distribution, arguments = base.scipy(p)
        usable = ~np.isnan(distribution.support(*arguments)[0]) & (np.abs(p["mu"]) < _LARGEST)
        usable = np.broadcast_to(usable, shape).all(axis=0)
        if not usable.all():
            found = np.full(shape, np.nan)
            if usable.any():
                kept = {k: np.broadcast_to(v, shape)[:, usable] for k, v in p.items()}
                found[:, usable] = Numeric(self.family, kept).simulate(found[:, usable].shape, rng)
            return found
        if bounds := self._bounds or ("hu" in p and base.discrete and (0, np.inf)):
            near, far = (self._call("sf", each) for each in bounds)
            found = self._call("isf", far + (near - far) * rng.uniform(1e-12, 1, shape))
            found = np.clip(found, bounds[0] + base.discrete, bounds[1])
        else:
            found = distribution.rvs(*arguments, size=shape, random_state=rng)
        if (extra := p.get("zi", p.get("hu", p.get("zoi")))) is not None:
            ends = rng.random(shape) < p["coi"] if "coi" in p else 0
            found = np.where(rng.random(shape) < extra, ends, found)
        return np.asarray(found, float)
