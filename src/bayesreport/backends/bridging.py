"""Bridge sampling on any backend's density, where the draws allow it."""

import math

import numpy as np

from bayesreport.backends.refitter import Unconstrained
from bayesreport.errors import NotDerivable
from bayesreport.reasons import Reason
from bayesreport.stats.bayes_factor import bridge


def log_normaliser(density: Unconstrained) -> tuple[float, float]:
    """The log of the density's integral, and its Monte Carlo error."""
    size = density.points.shape[-1]
    if not np.isfinite(density.known).all() or density.known.size < max(400, 6 * size):
        raise NotDerivable(Reason("few_draws_for_size"))
    try:
        value, error = bridge(density.points, density.known, density.evaluate)
    except np.linalg.LinAlgError:
        raise NotDerivable(Reason("degenerate_draws")) from None
    if not (error < 0.5 and math.isfinite(value)):
        raise NotDerivable(Reason("bridge_unsettled"))
    return value, error
