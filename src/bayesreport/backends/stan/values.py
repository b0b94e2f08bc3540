"""A fit's draws in the shapes that its program declares."""

import numpy as np

from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.fits.draws import Draws
from bayesreport.stats.arrays import Floats


def by_draw(draws: Draws, variable: str) -> Floats:
    """A variable shaped (draw, ...), chain after chain."""
    array = draws.array(variable)
    return np.moveaxis(array.reshape(*array.shape[:-2], -1), -1, 0)


def parameter_values(stan: StanModel, draws: Draws) -> tuple[dict[str, Floats], tuple[str, ...]]:
    """The draws of the program's parameters, and the parameters that are absent or another size."""
    values, missing = {}, []
    for name, type in stan.flow.parameters.items():
        shape = stan.constants.shape(type)
        if type.base == "tuple" or "complex" in type.base:
            continue
        if name in draws.variables:
            values[name] = by_draw(draws, name)
        if shape is not None and 0 in shape:
            continue
        absent = name not in values and (shape is not None or not type.shape or not stan.missing)
        if absent or (name in values and shape is not None and values[name].shape[1:] != shape):
            missing.append(name)
    return values, tuple(missing)
