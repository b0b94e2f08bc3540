"""The shape of a distribution: dips between modes, histograms and smooth densities."""

from dataclasses import dataclass

import numpy as np

from bayesreport.roles import Private
from bayesreport.stats.arrays import Floats, Ints

_SLICES = 40
SPACING_LEVELS = np.linspace(0, 1, _SLICES + 1)
VALLEY_COMPARISONS = 400
"""Roughly how many independent contrasts `valley_score` maximises over, for a flat density."""


def valley_score(quantiles: Floats, distinct: Ints, ess: Floats) -> Floats:
    """How far the density dips below a peak on each side, in standard errors.

    Slices of equal mass are wide where the density is low. Their widths vary like gamma variables,
    and suffer less from autocorrelation than a mean does.
    """
    independent = np.minimum(np.sqrt(ess * distinct), distinct)
    score = np.zeros(len(quantiles))
    for step in (1, 2, 4):
        width = np.log(np.diff(quantiles[:, ::step], axis=1))
        left = np.minimum.accumulate(width, axis=1)
        right = np.minimum.accumulate(width[:, ::-1], axis=1)[:, ::-1]
        depth = np.fmax.reduce(width - np.maximum(left, right), axis=1)
        error = np.sqrt(2 * _SLICES / step / independent)
        # A dip to more than half the peak is not a separate mode, however sure.
        score = np.fmax(score, np.where(depth > np.log(2), depth / error, 0))
    # With few distinct values the widths show the file's rounding, not the density.
    return np.where(distinct > 100, score, np.nan)


@dataclass(frozen=True)
class Curve:
    """A density on a grid."""

    x: Floats
    y: Floats


def central_range(values: Floats, tail: float = 0.002) -> tuple[float, float]:
    """The range of the values, less any far outliers that would flatten a plot."""
    values = values[np.isfinite(values)]
    low, first, third, high = np.quantile(values, [tail, 0.25, 0.75, 1 - tail])
    if low == high:
        low, high = values.min(), values.max()
    if low == high:
        return float(low - 0.5), float(high + 0.5)
    if third > first:
        low, high = max(low, first - 6 * (third - first)), min(high, third + 6 * (third - first))
    margin = (high - low) * 0.1
    return float(max(values.min(), low - margin)), float(min(values.max(), high + margin))


def density(
    values: Floats, limits: tuple[float, float] | None = None, weights: Floats | None = None
) -> Curve:
    """A binned Gaussian kernel estimate, reflected at the limits so that a bound keeps its mass."""
    low, high = limits or central_range(values)
    bins = 200
    keep = np.isfinite(values)
    counts, edges = np.histogram(
        values[keep], bins, (low, high), weights=None if weights is None else weights[keep]
    )
    step = (high - low) / bins
    first, third = np.quantile(values[keep], [0.25, 0.75])
    scale = min(values[keep].std(), (third - first) / 1.34) or values[keep].std()
    width = float(np.clip(1.06 * scale * keep.sum() ** -0.2 / step, 1, bins / 5))
    reach = int(4 * width)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    smooth = np.convolve(np.pad(counts, reach, "symmetric"), kernel / kernel.sum(), "valid")
    total = len(values) if weights is None else weights.sum()
    return Curve(edges[:-1] + step / 2, smooth / (total * step))


@dataclass(frozen=True)
class Histogram:
    """Shares of the draws between edges. `outside` is the share beyond the outer ones."""

    edges: Private[Floats]
    shares: Private[Floats]
    outside: float


def histogram(values: Floats, edges: Floats | None = None) -> Histogram:
    """Bin the values: one bar for each whole number where they are few."""
    if edges is None:
        low, high = central_range(values)
        if np.all(values == np.round(values)):
            edges = whole_number_edges(low, high, 40)
        else:
            edges = np.linspace(low, high, int(np.clip(np.sqrt(values.size) / 1.5, 8, 40)) + 1)
    shares = np.histogram(values, edges)[0] / values.size
    return Histogram(edges, shares, float(np.mean(~((values >= edges[0]) & (values <= edges[-1])))))


def whole_number_edges(low: float, high: float, most: int) -> Floats:
    """Edges between whole numbers, with equally many numbers in each of at most `most` bins."""
    low, high = np.ceil(low), np.floor(high)
    width = np.ceil((high - low + 1) / most)
    return np.asarray(np.arange(low - 0.5, high + width, width))


def unrounded(values: Floats) -> Floats:
    """Sorted values, with each run of ties spread over the step to which they were rounded."""
    distinct, counts = np.unique(values, return_counts=True)
    gaps = np.diff(distinct)
    steps = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
    # The step changes tenfold at a power of ten. Anything wider is a real gap beside a spike.
    steps = np.minimum(steps, 10 * np.median(gaps))
    within = np.arange(values.size) - np.repeat(counts.cumsum() - counts, counts)
    offsets = (within + 0.5) / np.repeat(counts, counts) - 0.5
    return np.asarray(np.repeat(distinct, counts) + offsets * np.repeat(steps, counts))
