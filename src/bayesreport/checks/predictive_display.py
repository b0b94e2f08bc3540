"""The numbers behind the picture of observed against replicated data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayesreport.fits.fit import Factor
from bayesreport.project.individuals import LEAST_ROWS
from bayesreport.roles import Private
from bayesreport.stats import predictive
from bayesreport.stats.arrays import Bools, Floats, spread_out
from bayesreport.stats.shape import Curve, central_range, density, whole_number_edges

CURVES = 30
_MOST_POINTS = 20
_MOST_CONDITIONS = 4


@dataclass(frozen=True)
class Bars:
    """Observed shares, and the median and interval of the replicated ones as three rows."""

    level: str | None
    observed: Floats
    predicted: Floats


@dataclass(frozen=True)
class Crossed:
    """The observed mean of each group (row) in each condition (column)."""

    group: str
    condition: str
    groups: tuple[str, ...]
    conditions: tuple[str, ...]
    means: Floats


@dataclass(frozen=True, kw_only=True)
class Display:
    """Bars for a discrete outcome, densities for a continuous one, intervals for a tiny one."""

    form: Literal["bars", "densities", "points", "survival"]
    edges: Private[Floats]
    clipped: float = 0
    """The share of replicated values that lie outside the picture."""
    bars: Private[tuple[Bars, ...]] = ()
    condition: str | None = None
    curves: Private[tuple[Curve, ...]] = ()
    """The observed density, or Kaplan-Meier curve, first."""
    crossed: Private[Crossed | None] = None

    @property
    def width(self) -> int:
        """How many values a bar stands for."""
        return round(float(np.diff(self.edges).max(initial=1)))


def kaplan_meier(times: Floats, exact: Bools) -> Curve:
    """The share that lasts beyond each time, as the corners of its steps."""
    ends, events = np.unique(times[exact], return_counts=True)
    at_risk = len(times) - np.sort(times).searchsorted(ends)
    lasting = np.cumprod([1, *(1 - events / at_risk)])
    start = min(0.0, times.min())
    return Curve(np.repeat([start, *ends, times.max()], 2)[1:-1], np.repeat(lasting, 2))


def survival(observed: Floats, exact: Bools, replicated: Floats) -> Display:
    """The replicates are not censored, so their curves need no estimate of the censoring."""
    whole = np.ones(len(observed), bool)
    others = (kaplan_meier(each, whole) for each in replicated.T if np.isfinite(each).all())
    curves = (kaplan_meier(observed, exact), *others)
    return Display(form="survival", edges=curves[0].x[[0, -1]], curves=curves)


def display(
    kind: predictive.Kind,
    observed: Floats,
    values: Floats,
    factors: Mapping[str, Factor],
    mass: float,
) -> Display:
    """Choose the form, and bins that the data and the replicates share."""
    levels = [0.5, (1 - mass) / 2, (1 + mass) / 2]
    if len(observed) <= _MOST_POINTS and kind in ("continuous", "count"):
        # In order of size, so that no value can be traced to its row.
        order = np.argsort(observed, stable=True)
        points = Bars(None, observed[order], np.quantile(values[order], levels, axis=1))
        return Display(form="points", edges=np.arange(len(observed) + 1) + 0.5, bars=(points,))
    low, high = central_range(predictive.sample_of(values))
    if kind in ("binary", "categories"):
        low, high = (0, 1) if kind == "binary" else (values.min(), values.max())
    low, high = min(low, observed.min()), max(high, observed.max())
    clipped = np.count_nonzero((values < low) | (values > high)) / values.size
    factors = {k: f for k, f in factors.items() if np.bincount(f.codes).max() >= LEAST_ROWS}
    small = [name for name, f in factors.items() if 1 < len(f.levels) <= _MOST_CONDITIONS]
    large = [name for name, f in factors.items() if _MOST_CONDITIONS < len(f.levels) <= 40]
    crossed = _cross(observed, factors, large[0], small[0]) if small and large else None
    if kind == "continuous":
        sets = [observed, *values[:, spread_out(values.shape[1], CURVES)].T]
        return Display(
            form="densities",
            edges=np.array([low, high]),
            clipped=clipped,
            curves=tuple(density(data.astype(float), (low, high)) for data in sets),
            crossed=crossed,
        )
    edges = whole_number_edges(low, high, 30)

    def bars(level: str | None, seen: Floats, simulated: Floats) -> Bars:
        shares = predictive.each_replicate(
            lambda rows: predictive.bin_shares(rows, edges), simulated
        )
        return Bars(
            level, predictive.bin_shares(seen[None], edges)[0], np.quantile(shares, levels, 0)
        )

    panels = [bars(None, observed, values)]
    for code, level in enumerate(factors[small[0]].levels if small else ()):
        if (rows := factors[small[0]].codes == code).sum() >= LEAST_ROWS:
            panels.append(bars(level, observed[rows], values[rows]))
    return Display(
        form="bars",
        edges=edges,
        clipped=clipped,
        bars=tuple(panels),
        condition=small[0] if small else None,
        crossed=crossed,
    )


def _cross(
    observed: Floats, factors: Mapping[str, Factor], group: str, condition: str
) -> Crossed | None:
    rows, columns = factors[group], factors[condition]
    shape = (len(rows.levels), len(columns.levels))
    cells = rows.codes * shape[1] + columns.codes
    means = predictive.group_means(observed[None], cells, shape[0] * shape[1]).reshape(shape)
    sizes = np.bincount(cells, minlength=means.size)
    if sizes[sizes > 0].min() < LEAST_ROWS:
        return None
    return Crossed(group, condition, rows.levels, columns.levels, means)
