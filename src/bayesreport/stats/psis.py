"""Pareto smoothed importance sampling (Vehtari et al., 2024), for many targets at once."""

from dataclasses import dataclass

import numpy as np

from bayesreport.stats.arrays import Floats, Ints, log_sum_exp, map_blocks
from bayesreport.stats.ess import effective_size, split_chains


def pareto_limit(draws: int) -> float:
    """The largest Pareto k at which `draws` draws give a usable estimate."""
    return float(min(1 - 1 / np.log10(max(draws, 11)), 0.7))


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Shape and scale of sorted exceedances, by Zhang and Stephens's (2009) grid."""
    n = excess.shape[1]
    points = 30 + int(np.sqrt(n))
    grid = 1 - np.sqrt(points / (np.arange(1, points + 1) - 0.5))
    theta = 1 / excess[:, -1:] + grid / (3 * excess[:, int(n / 4 + 0.5) - 1, None])
    terms = -theta[:, :, None] * excess[:, None, :]
    shapes = np.log1p(terms, out=terms).mean(axis=2)
    profile = n * (np.log(-theta / shapes) - shapes - 1)
    best = (theta * np.exp(profile - log_sum_exp(profile)[:, None])).sum(axis=1)
    shape = np.log1p(-best[:, None] * excess).mean(axis=1)
    return (shape * n + 5) / (n + 10), -shape / best


def smooth(log_ratios: Floats, efficiency: Floats | float = 1.0) -> tuple[Floats, Floats]:
    """Normalised weights for each row of log ratios, and its Pareto k.

    k is infinite where the tail cannot be fitted, and minus infinity where the largest ratios are
    all equal, so that there is no tail.
    """
    rows, size = log_ratios.shape
    with np.errstate(all="ignore"):
        weights = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
        lengths = np.ceil(np.minimum(0.2 * size, 3 * np.sqrt(size / efficiency))).astype(np.intp)
        lengths = np.broadcast_to(lengths, rows)
        longest = min(int(lengths.max()) + 1, size)
        top = np.argpartition(weights, size - longest, axis=1)[:, size - longest :]
        top = np.take_along_axis(top, np.take_along_axis(weights, top, 1).argsort(axis=1), 1)
        k = np.full(rows, np.inf)
        for length in np.unique(lengths[lengths >= 5]):
            group = np.flatnonzero(lengths == length)
            tail = weights[group[:, None], top[group, -length - 1 :]]
            shape, scale = _fit_pareto(tail[:, 1:] - tail[:, :1])
            level = np.log1p(-(np.arange(length) + 0.5) / length)
            fitted = tail[:, :1] + (scale / shape)[:, None] * np.expm1(-shape[:, None] * level)
            usable = np.isfinite(shape)
            weights[group[usable, None], top[group[usable], -length:]] = np.fmin(fitted[usable], 1)
            k[group] = np.where(tail[:, 1] == tail[:, -1], -np.inf, np.where(usable, shape, np.inf))
        return weights / weights.sum(axis=1, keepdims=True), k


@dataclass(frozen=True)
class PointwiseLoo:
    """Leave-one-out results, one entry for each observation."""

    elpd: Floats
    p: Floats
    k: Floats
    below: Floats
    """The leave-one-out probability of a replicate below the observation; NaN without
    replicates."""
    equal: Floats
    mean: Floats
    """Of the leave-one-out predictive distribution; NaN without replicates."""
    variance: Floats


@dataclass(frozen=True)
class Replicates:
    """Observations, their replicates (observation, replicate), and the draw behind each column."""

    observed: Floats
    values: Floats
    draws: Ints


def leave_one_out(log_lik: Floats, replicates: Replicates | None = None) -> PointwiseLoo:
    """PSIS-LOO from a log-likelihood shaped (observation, chain, draw), as R `loo` computes it."""

    def work(block: slice) -> Floats:
        chains = log_lik[block].astype(float)
        flat = chains.reshape(len(chains), -1)
        top = flat.max(axis=1)
        likelihood = np.exp(flat - top[:, None])
        efficiency = effective_size(split_chains(likelihood.reshape(chains.shape))) / flat.shape[1]
        weights, k = smooth(-flat, np.nan_to_num(efficiency, nan=1))
        with np.errstate(divide="ignore"):
            elpd = np.log(np.vecdot(weights, likelihood)) + top
            if (underflows := elpd - top < -700).any():
                elpd[underflows] = log_sum_exp(np.log(weights[underflows]) + flat[underflows])
        below = equal = mean = variance = np.full(len(flat), np.nan)
        if replicates is not None:
            kept = (
                weights if len(replicates.draws) == flat.shape[1] else weights[:, replicates.draws]
            )
            values = replicates.values[block]
            seen = replicates.observed[block, None].astype(values.dtype)
            kept = kept / kept.sum(axis=1, keepdims=True)
            below, equal, mean = (
                np.vecdot(kept, x) for x in (values < seen, values == seen, values)
            )
            variance = np.vecdot(kept, (values - mean[:, None]) ** 2)
        p = np.log(likelihood.mean(axis=1)) + top - elpd
        return np.stack([elpd, p, k, below, equal, mean, variance])

    return PointwiseLoo(*np.hstack(map_blocks(work, len(log_lik), log_lik[0].size)))


def total_with_error(pointwise: Floats) -> tuple[float, float]:
    """The sum of pointwise values and its standard error."""
    error = np.sqrt(len(pointwise) * pointwise.var(ddof=1)) if len(pointwise) > 1 else np.nan
    return float(pointwise.sum()), float(error)


def clearly_differ(difference: float, error: float) -> bool:
    """Below 4, a difference in elpd is small whatever its standard error."""
    return abs(difference) > max(4, 2 * error)
