"""The expected outcome of a PyMC model whose predictors are in data containers."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pytensor.tensor as pt
from pymc.pytensorf import compile as compile_graph
from pytensor.graph.replace import clone_replace, vectorize_graph

from bayesreport.backends.pymc.graph import ancestry, arguments, constant, kind_of, stored
from bayesreport.backends.pymc.groups import lookups
from bayesreport.backends.pymc.live import quietly
from bayesreport.backends.regrouping import group_level, regrouped
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.expectation import Expectation, Groups, Scale, Structure
from bayesreport.fits.fit import Fit, Outcome
from bayesreport.model.regression import Rows
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats

_CELLS_AT_ONCE = 1_000_000
_MEANS: dict[str, tuple[Scale, Callable[..., Any]]] = {
    "Normal": ("difference", lambda mean, _: mean),
    "Laplace": ("difference", lambda mean, _: mean),
    "StudentT": ("difference", lambda _, mean, __: mean),
    "Beta": ("difference", lambda a, b: a / (a + b)),
    "Bernoulli": ("probability", lambda p: p),
    "Binomial": ("probability", lambda _, p: p),
    "BetaBinomial": ("probability", lambda _, a, b: a / (a + b)),
    "Poisson": ("ratio", lambda mean: mean),
    "NegBinomial": ("ratio", lambda n, p: n * (1 - p) / p),
    "LogNormal": ("ratio", lambda mean, sd: pt.exp(mean + sd**2 / 2)),
    "Gamma": ("ratio", lambda shape, scale: shape * scale),
    "Exponential": ("ratio", lambda scale: scale),
    "Categorical": ("category", lambda p: p),
}
"""By PyTensor's name, from its parameters."""


def _with_fixed_summaries(mean: Any, model: Any, containers: list[Any]) -> Any:
    """A mean or an SD of the data keeps the value that it had."""
    fixed = {}
    for node in ancestry([mean], model.basic_RVs):
        op = node.owner.op if node.owner else None
        reduces = isinstance(op, pt.elemwise.CAReduce) and (op.axis is None or 0 in op.axis)
        value = constant(node) if reduces and set(containers) & set(ancestry([node])) else None
        if value is not None:
            fixed[node] = node.type.filter_variable(pt.constant(value.astype(node.dtype)))
    return clone_replace(mean, fixed, rebuild_strict=False) if fixed else mean


def _columns(container: Any, model: Any) -> list[str]:
    if container.ndim == 1:
        return [container.name]
    dimension = (model.named_vars_to_dims.get(container.name) or (None, None))[1]
    levels = model.coords.get(dimension)
    count = stored(container).shape[1]
    return list(map(str, levels)) if levels else [f"{container.name}{k}" for k in range(count)]


def _values(draws: Draws, fit: Fit, rv: Any, model: Any) -> Floats:
    """Shaped (draw, ...), with its axes in the model's order."""
    array, kept = draws.array(rv.name), fit.dimensions.get(rv.name, ())
    array = np.moveaxis(array.reshape(*array.shape[:-2], -1), -1, 0)
    own = model.named_vars_to_dims.get(rv.name, ())
    order = [kept.index(each) + 1 for each in own] if own and set(own) == set(kept) else None
    return np.asarray(array.transpose(0, *order) if order else array, rv.dtype)


def _expectation(model: Any, fit: Fit, rv: Any, outcome: Outcome) -> Expectation | None:
    observed, described = outcome.observed, fit.model
    if observed is None or described is None:
        return None
    behind = set(ancestry(arguments(rv), model.basic_RVs))
    containers = [
        each
        for each in model.data_vars
        if each in behind and each.ndim in (1, 2) and len(stored(each)) == np.size(observed)
    ]
    if not containers:
        return None
    if kind_of(rv) not in _MEANS or rv.ndim != 1 or behind & set(model.observed_RVs):
        raise NotDerivable(Reason("unknown_mean"))
    scale, formula = _MEANS[kind_of(rv)]
    mean, given = formula(*arguments(rv)), [each for each in model.free_RVs if each in behind]
    trials = constant(arguments(rv)[0]) if kind_of(rv) in ("Binomial", "BetaBinomial") else None
    found: dict[str, Any] = {}
    axes, groupings = dict[str, int](), dict[str, int]()
    for each in containers:
        found |= dict(zip(_columns(each, model), np.atleast_2d(stored(each).T), strict=True))
    for name, axis, codes in lookups(model):
        for each in (c for c in containers if np.array_equal(stored(c), codes)):
            dimension = (model.named_vars_to_dims.get(name) or [None] * (axis + 1))[axis]
            levels = model.coords.get(dimension) or range(codes.max() + 1)
            found[each.name] = pd.Categorical.from_codes(codes, pd.Index(list(map(str, levels))))
            sources = set(ancestry([model[name]], model.free_RVs))
            along = {
                p.name: dims.index(dimension) if dimension in dims else axis
                for p in given
                for dims in [model.named_vars_to_dims.get(p.name, ())]
                if p in sources and (dimension in dims or p.ndim == model[name].ndim)
            }
            if own := group_level(described, along):
                axes |= own
                groupings[each.name] = len(np.unique(codes))
    rows = pd.DataFrame(found)

    @cache
    def compiled() -> Any:
        inputs = {each: each.type(name=each.name) for each in (*given, *containers)}
        graph = clone_replace(mean, {each: inputs[each] for each in given}, rebuild_strict=False)
        graph = _with_fixed_summaries(graph, model, containers)
        graph = clone_replace(graph, {c: inputs[c] for c in containers}, rebuild_strict=False)
        many = {inputs[p]: pt.tensor(dtype=p.dtype, shape=(None, *p.type.shape)) for p in given}
        return compile_graph(
            [*many.values(), *(inputs[each] for each in containers)],
            vectorize_graph(graph, many),
            mode="FAST_COMPILE",
            on_unused_input="ignore",
        )

    def filled(container: Any, some: Rows) -> Any:
        columns = [some[name] for name in _columns(container, model)]
        values = np.column_stack([c.cat.codes if c.dtype == "category" else c for c in columns])
        if not container.dtype.startswith("float") and (values % 1).any():
            raise NotDerivable(Reason("effect_undefined"))
        return values.reshape(stored(container).shape).astype(container.dtype)

    def predict(some: Rows, draws: Draws, groups: Groups) -> Iterator[Floats]:
        known = [each for each in model.free_RVs if each in given or each.name in draws]
        values = {each.name: _values(draws, fit, each, model) for each in known}
        values, data = (
            regrouped(values, described, axes, groups),
            [filled(c, some) for c in containers],
        )
        step = max(1, _CELLS_AT_ONCE // len(some))
        for start in range(0, draws.chains * draws.length, step):
            with quietly():
                made = compiled()(*(values[p.name][start : start + step] for p in given), *data)
            made = made if scale == "category" else made[..., None]
            yield np.broadcast_to(made, (len(made), len(some), made.shape[-1])).T

    count = 0
    if scale == "category":
        count = len(next(predict(rows, fit.posterior.thinned(1), None)))
    return Expectation(
        outcome=outcome.name,
        rows=rows,
        predict=predict,
        structure=Structure(
            predictors=tuple(name for name in found if name not in groupings),
            groups=("typical", "observed", "new") if groupings else (None,),
        ),
        scale=scale,
        observed=observed + bool(count),
        opaque=True,
        groupings=groupings,
        categories=tuple(map(str, range(count))),
        trials=None if trials is None else np.broadcast_to(trials, len(rows)).astype(float),
    )


def expectations(model: Any, fit: Fit) -> tuple[Expectation, ...] | Reason:
    """Data that are written into the graph cannot be set, and give no effects."""
    try:
        with quietly():
            pairs = zip(model.observed_RVs, fit.outcomes, strict=True)
            found = tuple(filter(None, (_expectation(model, fit, *pair) for pair in pairs)))
    except NotDerivable as refusal:
        return refusal.reason
    return Reason("unknown_mean") if found and model.potentials else found
