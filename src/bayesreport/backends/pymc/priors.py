"""The priors of a PyMC model."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bayesreport.backends.pymc.distributions import (
    KNOWN,
    confirmed,
    natural_bounds,
    statement,
    unambiguous,
)
from bayesreport.backends.pymc.expressions import Writer
from bayesreport.backends.pymc.graph import (
    ancestry,
    arguments,
    constant,
    kind_of,
    operation,
    parameters,
    single,
)
from bayesreport.backends.pymc.reshaping import Restriction, influences, restriction
from bayesreport.backends.pymc.roles import Roles
from bayesreport.language.printer import show
from bayesreport.model.description import Argument, Prior, Role
from bayesreport.model.families import FAMILIES

_MOST_APART = 40


def _argument(variable: Any, model: Any) -> Argument | None:
    if (value := single(variable)) is not None:
        return value
    written = Writer(model)(variable)
    return show(written) if written else None


def _dependent(rv: Any, model: Any, like: Prior) -> Prior:
    """A prior whose arguments are other variables."""
    kind, values = kind_of(rv), tuple(_argument(each, model) for each in arguments(rv))
    if not unambiguous(kind) or None in values:
        return like
    family, readings = KNOWN[kind]
    lower, upper = natural_bounds(kind, values)
    named = dict(zip(FAMILIES[family].arguments, readings(*values)[0], strict=True))
    return replace(like, family=family, proper=True, arguments=named, lower=lower, upper=upper)


def _stated(rv: Any, model: Any, elements: Any) -> Iterator[Prior]:
    """The distribution as it is declared: one prior, or one for each element where they differ."""
    kind, given = kind_of(rv), arguments(rv)
    dependent = not set(model.basic_RVs).isdisjoint(ancestry(given, model.basic_RVs))
    like = Prior(
        parameter=rv.name,
        family="unrecognised",
        proper=None,
        level="hierarchical" if dependent else "top",
    )
    if kind in ("Flat", "HalfFlat"):
        yield replace(like, family="flat", proper=False, lower=0.0 if kind == "HalfFlat" else None)
    elif kind == "ZeroSumNormal" and rv.ndim == 1 and (sd := _argument(given[0], model)):
        yield replace(
            like,
            family="normal",
            proper=True,
            arguments={"mean": 0.0, "sd": sd},
            constraint="sum_to_zero_vector",
            size=elements.size,
        )
    elif kind == "Dirichlet" and rv.ndim == 1 and (concentration := single(given[0])):
        yield replace(
            like,
            family="dirichlet",
            proper=True,
            arguments={"concentration": concentration},
            constraint="simplex",
            size=elements.size,
        )
    elif kind not in KNOWN or dependent:
        yield _dependent(rv, model, like)
    elif None not in (shared := tuple(map(single, given))):
        yield confirmed(rv, like, tuple(float(value or 0) for value in shared)) or like
    elif elements.size > _MOST_APART:
        # So many different arguments are each row's data, as in a measurement model.
        yield _dependent(rv, model, replace(like, level="hierarchical"))
    else:
        values = [value for each in given if (value := constant(each)) is not None]
        if len(values) < len(given) or elements.ndim != rv.ndim:
            yield like
            return
        columns = [np.broadcast_to(each, elements.shape).ravel() for each in values]
        for name, *row in zip(elements.ravel().tolist(), *columns, strict=True):
            own = replace(like, parameter=name)
            yield confirmed(rv, own, tuple(map(float, row))) or own


def _restricted(prior: Prior, rv: Any, cut: Restriction | None) -> Prior:
    """With the bounds or the order that a transform imposes."""
    low, high = prior.lower, prior.upper
    if cut and (not cut.known or prior.constraint or str in (type(low), type(high))):
        words = f"{statement(rv)}, with a transform"
        return Prior(
            parameter=prior.parameter,
            family="unrecognised",
            proper=None,
            level=prior.level,
            statement=words,
        )
    if prior.family == "unrecognised":
        prior = replace(prior, statement=statement(rv) + ", with a transform" * bool(cut))
    if cut is None:
        return prior
    low = max(cut.lower, -math.inf if low is None else float(low))
    high = min(cut.upper, math.inf if high is None else float(high))
    return replace(
        prior,
        lower=low if math.isfinite(low) else None,
        upper=high if math.isfinite(high) else None,
        constraint="ordered" if cut.ordered else None,
        proper=prior.proper or (True if math.isfinite(high - low) else prior.proper),
    )


def _is_positive(priors: list[Prior], rv: Any, model: Any) -> bool:
    logged = getattr(model.rvs_to_transforms.get(rv), "name", "") == "log"
    return logged or all(isinstance(p.lower, float) and p.lower >= 0 for p in priors)


def _is_unit(priors: list[Prior], rv: Any) -> bool:
    forms = {(p.family, *p.arguments.values(), p.lower, p.upper) for p in priors}
    return bool(rv.ndim) and forms == {("normal", 0, 1, None, None)}


def _role(prior: Prior, rv: Any, model: Any, roles: Roles) -> Role:
    if "LKJ" in kind_of(rv):
        return "correlation"
    if rv in roles.powers:
        return "scale"
    bounded = rv in roles.positive or (prior.lower, prior.upper) != (None, None)
    joint = kind_of(rv) in ("Dirichlet", "StickBreakingWeights")
    return "other" if bounded or joint or not rv.dtype.startswith("float") else "effect"


def read_priors(model: Any, elements: Callable[[str], Any]) -> tuple[Prior, ...]:
    """`elements` gives the fit's names for a variable's elements, in the variable's shape."""
    names = {rv: np.asarray(elements(rv.name)) for rv in parameters(model)}
    cuts = {rv: restriction(rv, model) for rv in names}
    stated = {
        rv: [_restricted(prior, rv, cuts[rv]) for prior in _stated(rv, model, names[rv])]
        for rv in names
    }
    roles = Roles(
        model,
        positive={rv for rv, priors in stated.items() if _is_positive(priors, rv, model)},
        units={rv: names[rv].size for rv, priors in stated.items() if _is_unit(priors, rv)},
    )
    terms, found = influences(model), []
    outcomes = set(ancestry(model.rvs_to_values[rv] for rv in model.observed_RVs))
    outcomes &= set(model.data_vars)
    for rv, priors in stated.items():
        bearing = [term for term in terms if rv in term.reaches]
        found += [
            replace(
                prior,
                role=_role(prior, rv, model, roles),
                power=roles.powers.get(rv, 1),
                level="standardised" if rv in roles.standardised else prior.level,
                from_outcome=_uses(rv, outcomes, model),
                exact=prior.level == "top"
                and prior.family != "unrecognised"
                and not (bearing or cuts[rv]),
                reshaped_by=tuple(term.name for term in bearing if term.certain),
            )
            for prior in priors
        ]
    return tuple(found)


def _uses(rv: Any, data: set[Any], model: Any) -> bool:
    """Whether its arguments are computed from the values of some data, and not only their shape."""
    stop = [*model.basic_RVs, *(n for n in ancestry(arguments(rv)) if "Shape" in operation(n))]
    return not data.isdisjoint(ancestry(arguments(rv), stop))
