"""Statistics of data sets. Replicates are shaped (observation, replicate)."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from bayesreport.stats.arrays import Floats, Ints, map_blocks, spread_out

Kind = Literal["binary", "categories", "count", "continuous"]
REPLICATES = 1000
_MOST_REPLICATED_VALUES = 25_000_000
MOST_CATEGORIES = 12


def each_replicate(statistic: Callable[[Floats], Floats], values: Floats) -> Floats:
    """Apply a statistic of (replicate, observation) rows, a block of replicates at a time."""
    return np.concatenate(
        map_blocks(
            lambda block: statistic(values[:, block].T.astype(float, order="C")),
            values.shape[1],
            max(1, len(values) // 8),
        )
    )


def sample_of(values: Floats) -> Floats:
    """Enough of the replicates' values to judge their type and range."""
    return np.ravel(values[np.ix_(spread_out(len(values), 1000), spread_out(values.shape[1], 400))])


def kind_of(values: Floats) -> Kind:
    """The type of outcome, from the values that the model makes, however they are stored."""
    sample = sample_of(values)
    if not (sample == np.round(sample)).all():
        return "continuous"
    low, high = values.min(), values.max()
    if low >= 0 and high <= 1:
        return "binary"
    # An unbounded count thins out towards its largest value. A scale does not.
    ends_abruptly = (sample == high).mean() > 0.002
    return "categories" if high - low < MOST_CATEGORIES and ends_abruptly else "count"


def bin_shares(rows: Floats, edges: Floats) -> Floats:
    """The share of each row in each of evenly spaced bins."""
    bins = len(edges) - 1
    places = np.clip(np.floor((rows - edges[0]) / (edges[1] - edges[0])), -1, bins).astype(np.intp)
    places += 1 + (bins + 2) * np.arange(len(rows))[:, None]
    counts = np.bincount(places.ravel(), minlength=(bins + 2) * len(rows))
    return np.asarray(counts.reshape(len(rows), -1)[:, 1:-1] / rows.shape[1])


def group_means(rows: Floats, codes: Ints, groups: int) -> Floats:
    """Each row's mean in each group, NaN where a group is empty."""
    with np.errstate(all="ignore"):
        sums = np.array([np.bincount(codes, row, groups) for row in rows])
        return np.asarray(sums / np.bincount(codes, minlength=groups))


def moments(rows: Floats) -> Floats:
    """Mean, standard deviation, minimum, maximum, skewness and share of zeros, as columns."""
    mean = rows.mean(axis=1)
    centred = rows - mean[:, None]
    squares = centred * centred
    variance = squares.mean(axis=1)
    n = rows.shape[1]
    skewness = np.vecdot(squares, centred) / n / variance**1.5
    sd = np.sqrt(variance * n / max(n - 1, 1))
    return np.column_stack([mean, sd, rows.min(1), rows.max(1), skewness, (rows == 0).mean(axis=1)])


MOMENTS = ("mean", "sd", "minimum", "maximum", "skewness", "zeros")


def mean_and_variance(values: Floats) -> tuple[Floats, Floats]:
    """Of each observation's replicates."""

    def work(block: slice) -> Floats:
        rows = values[block].astype(float)
        return np.stack([rows.mean(axis=1), rows.var(axis=1)])

    mean, variance = np.hstack(map_blocks(work, len(values), values.shape[1]))
    return mean, variance


def pearson(rows: Floats, mean: Floats, variance: Floats, replicates: int) -> Floats:
    """Pearson's chi-square of each row, about means and variances taken from replicates."""
    # Where every replicate is the same count, the variance is below what they can resolve.
    return np.asarray((rows - mean) ** 2 @ (1 / np.maximum(variance, 1 / replicates)))


def largest_residual(values: Floats) -> Callable[[Floats], Floats]:
    """How far a data set's worst value is from its replicates, in their standard deviations."""
    mean, variance = mean_and_variance(values)
    sd = np.sqrt(variance)
    weight = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 0)
    return lambda rows: (np.abs(rows - mean) * weight).max(axis=1)


def replicate_count(observations: int) -> int:
    """Fewer for a large data set, to bound the memory."""
    return max(200, min(REPLICATES, _MOST_REPLICATED_VALUES // observations))
