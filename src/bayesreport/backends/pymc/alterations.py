"""A PyMC model with terms left out or a contrast pinned, and its density for bridge sampling."""

from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
import pymc as pm

from bayesreport.backends.pymc.evaluation import Density, Values, points_of
from bayesreport.backends.pymc.likelihoods import observations
from bayesreport.backends.refitter import Unconstrained
from bayesreport.errors import NotDerivable
from bayesreport.jobs.alterations import LeftOut, Pin
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


@dataclass(frozen=True)
class Places:
    """A pin, with the variable and the flat position of each of its parameters."""

    pin: Pin
    places: tuple[tuple[str, int], ...]


def with_alteration(model: Any, alteration: LeftOut | Places) -> Any:
    """The model itself is left as it is."""
    model = cloudpickle.loads(cloudpickle.dumps(model))
    if isinstance(alteration, LeftOut):
        (rv,) = model.observed_RVs
        terms = pm.logp(rv, observations(rv, model).astype(rv.dtype), warn_rvs=False)
        added = -terms.ravel()[np.array(alteration.terms)].sum()
    else:
        pin = alteration.pin
        pairs = zip(alteration.places, pin.weights.values(), strict=True)
        total = sum(weight * model[name].ravel()[i] for (name, i), weight in pairs)
        added = -0.5 * ((total - pin.centre) / pin.sd) ** 2
    pm.Potential("(alteration)", added, model=model)
    return model


def unconstrained(model: Any, values: Values) -> Unconstrained:
    """Only for a model whose parameters are all continuous."""
    if model.discrete_value_vars:
        raise NotDerivable(Reason("no_marginal_likelihood"))
    density, shape = Density(model, True), values[model.free_RVs[0].name].shape[:2]
    moved = [density.forward(*each) for each in points_of(model, values, range(np.prod(shape)))]
    points = np.array([np.concatenate([np.ravel(part) for part in each]) for each in moved])
    shapes = [np.shape(part) for part in moved[0]]
    ends = np.cumsum([np.size(part) for part in moved[0]])[:-1]

    def at(point: Floats) -> float:
        parts = map(np.reshape, np.split(point, ends), shapes)
        return float(density.logp(dict(zip(density.names, parts, strict=True))))

    def evaluate(some: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.array([at(each) for each in some])

    return Unconstrained(points.reshape(*shape, -1), evaluate(points).reshape(shape), evaluate)
