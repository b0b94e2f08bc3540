"""Parameters that stand for values of an outcome that were censored or are missing."""

import math
import re
from dataclasses import dataclass

import numpy as np

from bayesreport.backends.stan.constants import Constants
from bayesreport.backends.stan.flow import Flow
from bayesreport.backends.stan.terms import Density, Term
from bayesreport.language import syntax as s
from bayesreport.language.syntax import Expr
from bayesreport.model.families import FAMILIES

_MISSING = re.compile(r"mis|unobs|unseen|unknown|imp|(^|_)na($|_)", re.I)
"""The program cannot tell a missing value from a prediction, so the name has to."""
_JOINING = ("append_row", "append_col", "append_array")


@dataclass(frozen=True)
class Latent:
    """`bounded` values have a share of the likelihood in the mass that their bounds admit."""

    outcome: str
    density: Density
    count: int | None
    censored: bool
    bounded: bool


def skeleton(flow: Flow, expr: Expr) -> Expr:
    """An expression with the particular data and elements left out."""

    def erase(node: Expr) -> Expr:
        if node.op == "index":
            return node.args[0]
        fixed = node.op == "name" and not flow.parameters_of(node)
        return s.name("data") if fixed else node

    return expr.map(erase)


def _alike(flow: Flow, one: Density, other: Density) -> bool:
    if one.family != other.family or not flow.parameters_of(*one.args):
        return False
    return all(skeleton(flow, a) == skeleton(flow, b) for a, b in zip(one.args, other.args))  # noqa: B905


def _copied(flow: Flow, expr: Expr, seen: frozenset[str] = frozenset()) -> set[str]:
    """The data and parameters of which a value is put together. An empty name marks arithmetic."""
    if expr.text in _JOINING or expr.op == "?":
        return {name for arg in expr.args[expr.op == "?" :] for name in _copied(flow, arg, seen)}
    base = s.base_of(expr) or ""
    if base not in flow.definitions or base in seen or len(seen) > 5:
        return {base}
    values = [step.value if step.op == "=" else s.NONE for step in flow.definitions[base]]
    return {name for value in values for name in _copied(flow, value, seen | {base})}


def is_copy(flow: Flow, expr: Expr) -> bool:
    """Whether a value is put together from parameters as they are."""
    return _copied(flow, expr) <= set(flow.parameters)


def _sibling(flow: Flow, terms: list[Term], name: str) -> tuple[str, Density] | None:
    """The outcome that has the same density as a parameter, or that is joined with it."""
    own = [t.density for t in terms if t.kind == "prior" and t.about == (name,) and t.density]
    for term in (term for term in terms if term.density):
        assert term.density is not None
        if term.kind == "likelihood" and own:
            if all(_alike(flow, each, term.density) for each in own):
                return term.about[0], own[0]
        elif term.kind == "unclassified" and not own:
            parts = _copied(flow, term.density.subject)
            data = sorted(parts & set(flow.data))
            if name in parts and len(data) == 1 and parts <= {*data, *flow.parameters}:
                return data[0], term.density
    return None


def find_latent(flow: Flow, constants: Constants, terms: list[Term]) -> dict[str, Latent]:
    """By parameter."""
    found = {}
    for name, type in flow.parameters.items():
        if type.unconstrained.base != type.base:
            continue
        limits = {side: bound for side in ("lower", "upper") if (bound := type.bound(side))}
        sibling = _sibling(flow, terms, name)
        own = [term for term in terms if term.kind == "prior" and term.about == (name,)]
        by_row = any(
            flow.data[each].shape for each in flow.data_of(*limits.values(), summaries=False)
        )
        if not sibling and by_row and type.shape and len(own) == 1 and own[0].density:
            # Rounded or interval data, which enter through the bounds alone.
            used = any(name in flow.roots(*t.inputs) for t in terms if t is not own[0])
            if not used and flow.parameters_of(*own[0].density.args):
                sibling = name, own[0].density
        if not sibling or sibling[1].truncation:
            continue
        outcome, density = sibling
        family = FAMILIES.get(density.family)
        natural = {"positive": (0, None), "unit": (0, 1)}.get(family.support if family else "")
        for side, end in zip(("lower", "upper"), natural or (), strict=False):
            if side in limits and end is not None and constants.scalar(limits[side]) == end:
                del limits[side]
        censored = bool(limits) and not _holds_for_all(constants, outcome, limits, name)
        if censored or _MISSING.search(name):
            shape = constants.shape(type)
            count = None if shape is None else math.prod(shape)
            found[name] = Latent(outcome, density, count, censored, bool(limits))
    return found


def _holds_for_all(constants: Constants, outcome: str, limits: dict[str, Expr], name: str) -> bool:
    """A bound that every observed value keeps is the outcome's range, and no censoring point."""
    values = constants.value(s.name(outcome))
    if values is None:
        return bool(_MISSING.search(name)) and not any(limit.names for limit in limits.values())
    for side, limit in limits.items():
        end = constants.scalar(limit)
        if end is None or not np.all(values >= end if side == "lower" else values <= end):
            return False
    return "cens" not in name.lower()
