"""Censor replicates as the data were, so that the two can be compared."""

import numpy as np

from bayesreport.stats.arrays import Bools, Floats


def _limits(y: Floats, censored: Bools, count: int, rng: np.random.Generator) -> Floats:
    """A censored row's limit is known. Another's lies at or beyond its value, and is drawn from
    the Kaplan-Meier estimate of the limits' distribution, which takes them to be independent."""
    times, stopped = np.unique(y[censored], return_counts=True)
    # A row whose value is exact had a limit at least as large, and says nothing beyond that.
    at_risk = len(y) - np.sort(y).searchsorted(times, "right") + stopped
    beyond = np.cumprod(1 - stopped / at_risk)
    reached = np.append(1.0, beyond)[times.searchsorted(y)]
    level = reached[:, None] * rng.random((len(y), count))
    drawn = np.append(times, np.inf)[(-beyond).searchsorted(-level)]
    return np.where(censored[:, None], y[:, None], drawn)


def censored_alike(
    replicated: Floats, y: Floats, censoring: Floats, rng: np.random.Generator
) -> Floats | None:
    """None where the data are censored to intervals, or on both sides."""
    sides = set(censoring.tolist()) - {0}
    if not sides:
        return replicated
    if sides not in ({1}, {-1}):
        return None
    sign = sides.pop()
    limits = _limits(sign * y, censoring != 0, replicated.shape[1], rng)
    return np.asarray(sign * np.minimum(sign * replicated, limits))
