"""The summary of every quantity in a fit, looked up by name."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesreport.fits.draws import Draws
from bayesreport.project.schema import Estimates
from bayesreport.roles import Private
from bayesreport.stats.arrays import Bools, Floats, Ints
from bayesreport.stats.summary import Summary, summarise

SCALE_NAME = re.compile(r"(^|[_.|])(sigma|tau|sd|sds|var|scale|phi|kappa|shape|nu)(\d|sq|[_.\[]|$)")


@dataclass(frozen=True)
class Named:
    """How many quantities share a trait, and the first few of them."""

    count: int
    names: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.count > 0


@dataclass(frozen=True)
class Interval:
    """The median and central interval of simulated values."""

    point: float
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """One quantity's posterior. What is undefined is NaN."""

    name: str
    point: float
    lower: float
    upper: float
    mean: float
    sd: float
    mcse_mean: float
    rhat: float
    ess_bulk: float
    ess_tail: float
    positive: bool
    """More draws lie above zero than below."""
    direction: float
    """The posterior probability of that sign."""
    direction_is_bound: bool
    """Too few draws fall on the other side to estimate it, so `direction` is a lower bound."""
    one_sided: bool
    """No draw has the other sign."""
    indicator: bool = False
    """Every draw is 0 or 1, so that the mean is a probability."""

    def excludes(self, value: float) -> bool:
        """Whether the interval lies on one side of a value."""
        return self.lower > value or self.upper < value

    @property
    def excludes_zero(self) -> bool:
        """Whether the interval lies on one side of zero."""
        return self.excludes(0)


def bounded_probability(share: float, ess: float) -> tuple[float, bool]:
    """A share of the draws, or the rule-of-three bound where the draws cannot support it."""
    bound = max(0.0, 1 - 3 / ess)
    if share > bound:
        digits = 1000 if bound >= 0.999 else 100
        return math.floor(bound * digits) / digits, True
    return share, False


@dataclass(frozen=True)
class Quantities:
    """Names, with a summary in the same order."""

    names: tuple[str, ...]
    summary: Summary
    points: Private[Floats]
    draws: int

    @staticmethod
    def of(
        draws: Draws, options: Estimates, chains: bool = True, imputations: int = 1
    ) -> "Quantities":
        """Summarise draws. Without Markov `chains`, R-hat and ESS have no meaning."""
        summary = summarise(draws.store, draws.rows, options.mass, options.interval)
        if imputations > 1:
            # Chains of different data sets should differ, so they are judged within each.
            blocks = [summarise(b, draws.rows) for b in np.split(draws.store, imputations, axis=1)]
            summary = replace(
                summary,
                rhat=np.fmax.reduce([block.rhat for block in blocks]),
                ess_bulk=np.sum([block.ess_bulk for block in blocks], 0),
                ess_tail=np.sum([block.ess_tail for block in blocks], 0),
                mcse_mean=np.hypot.reduce([block.mcse_mean for block in blocks]) / imputations,
            )
        if not chains:
            undefined = np.full(len(draws.keys), np.nan)
            summary = replace(summary, rhat=undefined, ess_bulk=undefined, ess_tail=undefined)
        points = summary.median if options.point == "median" else summary.mean
        return Quantities(draws.names, summary, points, draws.chains * draws.length)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each name stands."""
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def varying(self) -> Bools:
        """The quantities that have diagnostics."""
        return self.summary.finite & ~self.summary.constant

    def varies(self, name: str) -> bool:
        """Whether a quantity is present, finite and not constant."""
        return name in self.positions and bool(self.varying[self.positions[name]])

    def __getitem__(self, name: str) -> Estimate:
        return self.at(self.positions[name])

    def at(self, i: int | np.integer) -> Estimate:
        """The estimate at a position."""
        s = self.summary
        share = float(max(s.positive[i], s.negative[i]))
        direction, is_bound = bounded_probability(share, float(np.fmin(s.ess_bulk[i], self.draws)))
        direction = max(direction, min(share, 0.5))  # One of two signs has half, whatever the ESS.
        return Estimate(
            name=self.names[i],
            point=float(self.points[i]),
            lower=float(s.lower[i]),
            upper=float(s.upper[i]),
            mean=float(s.mean[i]),
            sd=float(s.sd[i]),
            mcse_mean=float(s.mcse_mean[i]),
            rhat=float(s.rhat[i]),
            ess_bulk=float(s.ess_bulk[i]),
            ess_tail=float(s.ess_tail[i]),
            positive=bool(s.positive[i] >= s.negative[i]),
            direction=direction,
            direction_is_bound=is_bound,
            one_sided=bool(min(s.positive[i], s.negative[i]) == 0),
            indicator=bool(s.discrete[i] and s.minimum[i] == 0 and s.maximum[i] == 1),
        )

    def ranked(self, chosen: Bools, badness: Floats | None = None) -> Ints:
        """The chosen positions, worst first."""
        positions = np.flatnonzero(chosen)
        return (
            positions if badness is None else positions[np.argsort(-badness[chosen], stable=True)]
        )

    def named(self, chosen: Bools, badness: Floats | None = None) -> Named:
        """The count of the chosen quantities, and the worst five."""
        positions = self.ranked(chosen, badness)
        return Named(len(positions), tuple(self.names[i] for i in positions[:5]))

    def worst(self, badness: Floats) -> Estimate | None:
        """The worst quantity among those where `badness` is defined."""
        return None if np.isnan(badness).all() else self.at(np.nanargmax(badness))
