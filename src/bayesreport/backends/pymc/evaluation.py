"""A model's densities and predictions at the draws of a fit.

PyMC's own functions for these refuse a model with initial values, and draw a parameter afresh from
its prior whenever they think that its data may have changed.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pymc as pm
from pytensor.graph.replace import clone_replace

from bayesreport.backends.pymc.graph import parameters
from bayesreport.backends.pymc.likelihoods import observations
from bayesreport.fits.provenance import Consistency
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats, spread_out

Values = Mapping[str, Any]
"""Each free variable, shaped (chain, draw, ...) with its axes in the model's order."""

_COMPARED = 100
_LEAST_COMPARED = 10
# Below this many draws times observations, compiling a graph takes longer than interpreting it.
_MOST_INTERPRETED = 2_000_000
_INTERPRETED = "FAST_COMPILE"


def points_of(model: Any, values: Values, rows: Any) -> Iterator[list[Any]]:
    flat = [
        np.asarray(each.reshape(-1, *each.shape[2:]), rv.dtype)
        for rv in model.free_RVs
        for each in [values[rv.name]]
    ]
    return ([each[row, ...] for each in flat] for row in rows)


def _stand_ins(model: Any) -> dict[Any, Any]:
    """An input for each free variable, and its data for each observed one."""
    return {rv: rv.type(name=rv.name) for rv in model.free_RVs} | {
        rv: rv.type.filter_variable(pm.math.constant(observations(rv, model).astype(rv.dtype)))
        for rv in model.observed_RVs
    }


def _given_the_rest(rv: Any, stand_ins: dict[Any, Any]) -> Any:
    others = {key: value for key, value in stand_ins.items() if key is not rv}
    return clone_replace(rv, others, rebuild_strict=False)


def _at_each_draw(
    model: Any, values: Values, stand_ins: dict[Any, Any], outputs: dict[str, Any], mode: str | None
) -> dict[str, Floats]:
    compute = model.compile_fn(
        list(outputs.values()),
        inputs=[stand_ins[rv] for rv in model.free_RVs],
        point_fn=False,
        on_unused_input="ignore",
        random_seed=1,
        mode=mode,
    )
    shape = values[model.free_RVs[0].name].shape[:2]
    count, found = shape[0] * shape[1], {}
    for row, point in enumerate(points_of(model, values, range(count))):
        for name, result in zip(outputs, compute(*point), strict=True):
            if not row:
                found[name] = np.empty((count, *np.shape(result)))
            found[name][row] = result
    return {name: each.reshape(*shape, *each.shape[1:]) for name, each in found.items()}


def _mode(model: Any, values: Values) -> str | None:
    draws = np.prod(values[model.free_RVs[0].name].shape[:2])
    rows = sum(observations(rv, model).size for rv in model.observed_RVs)
    return _INTERPRETED if draws * max(rows, 200) <= _MOST_INTERPRETED else None


def log_densities(model: Any, values: Values) -> dict[str, Floats]:
    """Each observed variable's pointwise terms, and the total for each parameter's prior."""
    given = _stand_ins(model)

    def terms(rv: Any) -> Any:
        return pm.logp(_given_the_rest(rv, given), given[rv], warn_rvs=False)

    outputs = {rv.name: terms(rv) for rv in model.observed_RVs}
    outputs |= {rv.name: terms(rv).sum() for rv in parameters(model)}
    found = _at_each_draw(model, values, given, outputs, mode := _mode(model, values))
    # Only a compiled graph is rewritten to be stable far out in the tails.
    if mode and not all(np.isfinite(each).all() for each in found.values()):
        return _at_each_draw(model, values, given, outputs, None)
    return found


def replicates(model: Any, values: Values, outcomes: list[Any]) -> dict[str, Floats]:
    """An outcome that predicts another keeps its observed values there."""
    given = _stand_ins(model)
    outputs = {rv.name: _given_the_rest(rv, given) for rv in outcomes}
    return _at_each_draw(model, values, given, outputs, _mode(model, values))


class Density:
    """The joint log density on the sampler's scale, which is what `lp` records."""

    def __init__(self, model: Any, compiled: bool) -> None:
        given, transforms = _stand_ins(model), model.rvs_to_transforms
        moved = [
            transforms[rv].forward(given[rv], *_given_the_rest(rv, given).owner.inputs)
            if transforms[rv]
            else given[rv]
            for rv in model.free_RVs
        ]
        self.model, self.names = model, [model.rvs_to_values[rv].name for rv in model.free_RVs]
        self.forward = model.compile_fn(
            moved,
            inputs=[given[rv] for rv in model.free_RVs],
            point_fn=False,
            on_unused_input="ignore",
            mode=_INTERPRETED,
        )
        self.logp = model.compile_logp(mode=None if compiled else _INTERPRETED)

    def _at(self, point: list[Any], shake: float) -> tuple[float, float]:
        """The density, and how far the rounding of the stored values could have moved it."""
        moved = self.forward(*point)
        if any(np.isinf(each).any() for each in moved):
            return np.nan, np.inf
        shaken = [
            np.asarray(each * (1 - shake), each.dtype) if each.dtype.kind == "f" else each
            for each in point
        ]
        own, near = (
            float(self.logp(dict(zip(self.names, each, strict=True))))
            for each in (moved, self.forward(*shaken))
        )
        # NaN on the sampler's scale means a draw that the model rules out.
        outside = own == -np.inf or any(np.isnan(each).any() for each in moved)
        return own, 0 if outside else abs(own - near)

    def compare(self, values: Values, log_density: Floats) -> Consistency:
        """JAX samplers store the potential energy as `lp`, so either sign will do."""
        single = any(each.dtype == np.float32 for each in values.values())
        rows, stored = spread_out(log_density.size, _COMPARED), log_density.ravel()
        # PyTensor keeps some constants in single precision, and its backends fold them differently.
        tolerance = (1e-5 if single else 1e-7) * (1000 + float(np.abs(stored).max()))
        shake = 2 * float(np.finfo(np.float32 if single else np.float64).eps)
        own, slack = np.transpose([self._at(p, shake) for p in points_of(self.model, values, rows)])
        # A draw that was rounded onto a bound says nothing of where the sampler was.
        firm = slack < tolerance / 2
        if firm.sum() < min(_LEAST_COMPARED, len(rows)):
            return Consistency(untested=Reason("few_densities"))
        spread = min(float(np.ptp(sign * stored[rows][firm] - own[firm])) for sign in (1, -1))
        spread = spread if np.isfinite(spread) else np.inf
        return Consistency(
            draws=int(firm.sum()),
            spread=spread,
            tolerance=tolerance,
            density_differs=spread > tolerance,
        )
