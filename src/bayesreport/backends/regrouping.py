"""Group-level parameters set to those of a typical group or a new one, for a model in code."""

from collections.abc import Mapping

import numpy as np

from bayesreport.fits.expectation import Groups
from bayesreport.model.description import Model, Prior
from bayesreport.stats.arrays import Floats


def _normal(prior: Prior, values: Mapping[str, Floats]) -> list[Floats | float] | None:
    """Its mean and SD, where each is a number or a scalar parameter."""
    if prior.family not in ("normal", "std_normal") or prior.constraint:
        return None
    if prior.lower is not None or prior.upper is not None:
        return None
    found: list[Floats | float] = []
    for each in (prior.arguments.get("mean", 0.0), prior.arguments.get("sd", 1.0)):
        if isinstance(each, str) and (each not in values or values[each].ndim != 1):
            return None
        found.append(values[each] if isinstance(each, str) else each)
    return found


def group_level(model: Model, axes: Mapping[str, int]) -> dict[str, int]:
    """Those of some parameters whose priors are not fixed, each with its axis of groups."""
    lower = {prior.variable for prior in model.priors if prior.level != "top"}
    return {name: axis for name, axis in axes.items() if name in lower}


def regrouped(
    values: Mapping[str, Floats], model: Model, axes: Mapping[str, int], groups: Groups
) -> dict[str, Floats]:
    """`values` are shaped (draw, ...). A parameter whose prior is of another form stays as it is,
    and the test that the groups no longer differ then fails."""
    found, rng = dict(values), np.random.default_rng(0)
    for name, axis in axes.items() if groups in ("typical", "new") else ():
        priors = [prior for prior in model.priors if prior.variable == name]
        if len(priors) == 1 and (normal := _normal(priors[0], values)):
            shape = values[name].shape
            mean, sd = (np.reshape(each, (-1, *[1] * (len(shape) - 1))) for each in normal)
            noise = rng.normal(size=(*shape[: axis + 1], 1, *shape[axis + 2 :]))
            found[name] = np.broadcast_to(mean + sd * noise * (groups == "new"), shape).copy()
    return found
