"""The groupings of a PyMC model's rows, and the variables that vary over them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesreport.backends.pymc.expressions import Writer
from bayesreport.backends.pymc.graph import ancestry, arguments, constant, operation, unwrapped
from bayesreport.backends.pymc.likelihoods import has_known_errors
from bayesreport.backends.stan.terms import addends
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Factor, Fit
from bayesreport.model.description import GroupEffect, Prior
from bayesreport.stats.arrays import Ints


def _indices(node: Any) -> Iterator[tuple[int, Any]]:
    """Each axis of an indexing operation that a tensor picks from."""
    given, layout = node.owner.inputs[1:], getattr(node.owner.op, "idx_list", None)
    if layout is None or len(layout) == len(given):
        yield from enumerate(given)
        return
    axes = [axis for axis, entry in enumerate(layout) if entry != slice(None)]
    yield from zip(axes, given, strict=True) if len(axes) == len(given) else ()


def lookups(model: Any) -> Iterator[tuple[str, int, Ints]]:
    """Each variable that a vector of whole numbers indexes, with the axis and that vector."""
    named = {*model.free_RVs, *model.deterministics}
    for node in ancestry([*model.basic_RVs, *model.potentials]):
        if not operation(node).startswith("AdvancedSubtensor"):
            continue
        base = node.owner.inputs[0]
        for axis, index in _indices(node):
            whole = getattr(index, "dtype", "").startswith(("int", "uint"))
            codes = constant(index) if whole else None
            if codes is not None and codes.size > 1:
                for each in ancestry([base], named):
                    if each in named and each.ndim == base.ndim:
                        yield each.name, axis, codes.astype(int).ravel()


def groupings(model: Any, fit: Fit) -> dict[str, Factor]:
    """By the name of the dimension that is indexed. The longest index stands for the rows."""
    found: dict[str, Factor] = {}
    for name, axis, codes in lookups(model):
        stored = fit.dimensions.get(name, ())
        own = (model.named_vars_to_dims.get(name) or stored or [None] * (axis + 1))[axis]
        if own in stored:
            levels = tuple(fit.posterior.axes(name)[stored.index(own)])
            longer = own not in found or len(codes) > len(found[own].codes)
            if longer and codes.min() >= 0 and codes.max() < len(levels):
                found[own] = Factor(levels, codes)
    return found


def _around(
    variable: Any, model: Any, priors: dict[str, Prior], draws: Draws
) -> GroupEffect | None:
    """A normal variable with estimated arguments, or the same in its non-centred form."""
    name, prior = variable.name, priors.get(variable.name)
    if prior:
        if (prior.level, prior.family, prior.lower) != ("hierarchical", "normal", None):
            return None
        centre = prior.arguments["mean"]
        overall = centre if isinstance(centre, str) and centre in draws else None
        return GroupEffect(name, overall, deviation=centre == 0)
    value = None if variable in model.free_RVs else Writer(model, naming=True)(variable, True)
    units = {key for key, each in priors.items() if each.level == "standardised"}
    varying = [part for part in addends(value) if part.names & units] if value else []
    if not value or len(varying) != 1 or varying[0].op not in ("*", ".*"):
        return None
    if not any(factor.op == "name" and factor.text in units for factor in varying[0].args):
        return None
    rest = [part for part in addends(value) if part not in varying]
    alone = len(rest) == 1 and rest[0].op == "name" and rest[0].text in draws
    return GroupEffect(name, rest[0].text if alone else None, deviation=not rest)


def group_effects(model: Any, priors: tuple[Prior, ...], draws: Draws) -> tuple[GroupEffect, ...]:
    """Only vectors that rows are assigned to, or that are the true values in a meta-analysis."""
    named = [*model.free_RVs, *model.deterministics]
    used = {name for name, _, codes in lookups(model) if len(np.unique(codes)) < len(codes)}
    used |= {
        unwrapped(arguments(rv)[0], named).name for rv in model.observed_RVs if has_known_errors(rv)
    }
    by_name = {prior.variable: prior for prior in priors}
    vectors = (each for each in named if each.name in used and each.ndim == 1)
    return tuple(filter(None, (_around(each, model, by_name, draws) for each in vectors)))
