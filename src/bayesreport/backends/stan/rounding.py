"""Rounded draws, back on their constraints."""

import numpy as np

from bayesreport.backends.stan.engine import Values
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.stats.arrays import Floats


def project(stan: StanModel, values: Values) -> dict[str, Floats]:
    """Move rounded draws back onto their constraints, which Stan checks to eight digits."""
    moved = dict(values)
    for name, x in values.items():
        type = stan.flow.parameters[name]
        if not x.size:
            continue
        if type.base in ("simplex", "row_stochastic_matrix", "column_stochastic_matrix"):
            x = x / x.sum(axis=-2 if type.base.startswith("column") else -1, keepdims=True)
        elif type.base in ("unit_vector", "cholesky_factor_corr"):
            x = x / np.linalg.norm(x, axis=-1, keepdims=True)
        elif type.base.startswith("sum_to_zero"):
            for axis in range(-len(type.sizes), 0):
                x = x - x.mean(axis=axis, keepdims=True)
        elif type.base in ("corr_matrix", "cov_matrix"):
            x = (x + x.swapaxes(-1, -2)) / 2
            if type.base == "corr_matrix":
                x = np.where(np.eye(x.shape[-1], dtype=bool), 1, x)
        elif "ordered" in type.base:
            tied = np.cumsum(np.diff(x, axis=-1, prepend=-np.inf) <= 0, axis=-1)
            x = x + tied * 1e-12 * np.abs(x)
        for side, inward in (("lower", np.inf), ("upper", -np.inf)):
            limit = stan.constants.scalar(bound) if (bound := type.bound(side)) else None
            if limit is not None:
                x = np.where(
                    x == limit, limit + np.sign(inward) * 1e-12 * (abs(limit) or 1e-288), x
                )
        moved[name] = x
    return moved
