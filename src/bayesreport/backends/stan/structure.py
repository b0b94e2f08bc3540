"""What part each parameter plays: effect, scale, standardised effect or group-level effect."""

import itertools
import math
from collections.abc import Iterator

from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.terms import addends, density_of
from bayesreport.language import syntax as s
from bayesreport.language.printer import DENSITY, show
from bayesreport.language.syntax import Expr
from bayesreport.model.description import GroupEffect, Prior, Role
from bayesreport.model.families import FAMILIES

_SPREADS = {"sd": 1, "scale": 1, "sdlog": 1, "cholesky_factor": 1, "covariance": 2, "precision": -2}
_POWERS = {"sqrt": 0.5, "inv_sqrt": -0.5, "inv": -1, "square": 2}


def factors(expr: Expr) -> list[Expr]:
    """The factors of a product."""
    if expr.op in ("*", ".*") or expr.text in (
        "diag_pre_multiply",
        "diag_post_multiply",
        "transpose",
        "'",
    ):
        return [factor for arg in expr.args for factor in factors(arg)] or [expr]
    return [expr]


def _products(stan: StanModel) -> Iterator[list[Expr]]:
    """Every product in the model. One inside a user's function is given in the call's arguments."""
    program = stan.program
    for statement, _ in s.leaves((*program.transformed_parameters, *program.model)):
        for node in (n for expr in s.expressions(statement) for n in expr.walk()):
            if node.op in ("*", ".*"):
                yield factors(node)
            elif node.op == "call" and (function := stan.flow.functions.get(node.text)):
                given = {
                    name: arg
                    for (_, name), arg in zip(function.parameters, node.args, strict=False)
                }
                for inner, _ in s.leaves(function.body or ()):
                    for product in (
                        n for e in s.expressions(inner) for n in e.walk() if n.op in ("*", ".*")
                    ):
                        yield [
                            given[base] for f in factors(product) if (base := s.base_of(f)) in given
                        ]


def _positive(stan: StanModel, name: str) -> bool:
    type = stan.flow.parameters[name]
    lower = type.bound("lower")
    return lower is not None and (stan.constants.scalar(lower) or 0) >= 0


def _holds(stan: StanModel, factor: Expr, name: str, sums: bool, depth: int = 0) -> bool:
    """Whether a factor is a variable, or with `sums` is linear in it."""
    base = s.base_of(factor)
    if base == name or not sums or depth > 4:
        return base == name
    if factor.op in ("+", "-", "prefix"):
        return any(_holds(stan, arg, name, sums, depth) for arg in factor.args)
    steps = stan.flow.definitions.get(base or "", ())
    return any(_holds(stan, step.value, name, sums, depth + 1) for step in steps)


def _scales_of(stan: StanModel, name: str, sums: bool = False) -> set[str]:
    """The positive parameters that multiply a variable, or with `sums` a sum that it is in."""
    flow, found = stan.flow, set()
    for product in _products(stan):
        others = [factor for factor in product if not _holds(stan, factor, name, sums)]
        if len(others) < len(product):
            direct = [
                f for f in others if not any(n.op in ("+", "-") for n in f.walk()) or f.op == "call"
            ]
            found |= {p for p in flow.parameters_of(*direct) if _positive(stan, p)}
            steps = [step for f in others for step in flow.definitions.get(s.base_of(f) or "", ())]
            values = [*others, *(step.value for step in steps)]
            logs = [v.args[0] for v in values if v.text == "exp" and v.args and sums]
            found |= set(flow.parameters_of(*filter(s.base_of, logs)))
    return found - {name}


def _passed_with_scale(stan: StanModel, name: str) -> bool:
    """What a user's function makes of its arguments is not followed, so it may scale this one."""
    flow, program = stan.flow, stan.program
    statements = s.leaves((*program.transformed_parameters, *program.model))
    nodes = (node for each, _ in statements for e in s.expressions(each) for node in e.walk())
    return any(
        name in map(s.base_of, node.args)
        and any(_positive(stan, other) for other in flow.parameters_of(*node.args))
        for node in nodes
        if node.op == "call" and node.text in flow.functions and not DENSITY.fullmatch(node.text)
    )


def standardised(stan: StanModel, prior: Prior) -> bool:
    """Whether a prior is the unit-scale part of a non-centred hierarchical prior."""
    unit = prior.family in ("std_normal", "normal", "student_t")
    unit &= list(prior.arguments.values())[-2:] in ([], [0, 1]) and (prior.lower, prior.upper) == (
        None,
        None,
    )
    many = bool(stan.flow.parameters[prior.variable].shape)
    name = prior.variable
    return (
        unit and many and bool(_scales_of(stan, name, sums=True) or _passed_with_scale(stan, name))
    )


def role_of(stan: StanModel, name: str) -> Role:
    """A scale is a positive parameter that sets the spread of a density or of other parameters."""
    flow, type = stan.flow, stan.flow.parameters[name]
    if "corr" in type.base or "cov" in type.base:
        return "correlation"
    if not _positive(stan, name):
        return (
            "effect"
            if type.base
            in ("real", "vector", "row_vector", "matrix", "ordered", "sum_to_zero_vector")
            else "other"
        )
    if name in flow.roots(*(value for value, _ in _spreads(stan))):
        return "scale"
    vectors = (other for other, each in flow.parameters.items() if each.shape and not each.bounds)
    return "scale" if any(name in _scales_of(stan, other) for other in vectors) else "other"


def _spreads(stan: StanModel) -> Iterator[tuple[Expr, float]]:
    """Each argument that sets a density's spread, and the power of the SD that it is."""
    for term in stan.terms:
        calls = (density_of(node) for node in term.value.walk())
        for density in filter(None, (term.density, *calls)):
            arguments = FAMILIES[density.family].arguments if density.family in FAMILIES else ()
            for argument, value in zip(arguments, density.args, strict=False):
                if argument in _SPREADS:
                    yield value, _SPREADS[argument]


def _exponent(stan: StanModel, expr: Expr, name: str, depth: int = 0) -> float:
    """The power of a parameter with which a value grows: 0 if it does not, NaN if by no power."""
    flow, base = stan.flow, s.base_of(expr)
    if base == name or name not in flow.roots(expr):
        return float(base == name)
    parts = [step.value for step in flow.definitions.get(base or "", ())] or expr.args
    if depth > 20:
        return math.nan
    inner = [_exponent(stan, part, name, depth + 1) for part in parts]
    if base or expr.op in ("+", "?") or expr.text.startswith("rep_") or expr.text == "diag_matrix":
        powers = set(inner) - {0}
        return powers.pop() if len(powers) == 1 else math.nan
    if expr.op in ("*", ".*", "/", "./"):
        return inner[0] + (inner[1] if "*" in expr.op else -inner[1])
    if expr.op in ("^", ".^") or expr.text == "pow":
        return inner[0] * (stan.constants.scalar(expr.args[1]) or math.nan)
    return inner[0] * _POWERS.get(expr.text, math.nan)


def power_of(stan: StanModel, name: str) -> float:
    """2 for a scale that enters as a variance, -2 for a precision, and otherwise 1."""
    found = {_exponent(stan, value, name) / power for value, power in _spreads(stan)} - {0}
    if not found:
        multipliers = (factor for product in _products(stan) for factor in product)
        found = {_exponent(stan, factor, name) for factor in multipliers} - {0}
    return 2 if found == {0.5} else -2 if found == {-0.5} else 1


def has_known_errors(stan: StanModel) -> bool:
    """Whether each observation comes with its own SD, as the studies of a meta-analysis do."""
    flow = stan.flow
    for outcome, form in stan.forms.items():
        for density in form.densities:
            if density.family in ("normal", "student_t") and outcome in flow.types:
                sd, shape = density.args[-1], flow.types[outcome].shape
                arrays = [flow.data[n] for n in flow.data_of(sd, summaries=False) - {outcome}]
                arrays = [type for type in arrays if type.shape]
                by_row = all(type.shape == shape and type.base != "int" for type in arrays)
                if arrays and by_row and not flow.parameters_of(sd):
                    return True
    return False


def group_effects(stan: StanModel, priors: tuple[Prior, ...]) -> tuple[GroupEffect, ...]:
    """Variables that vary round zero or round one scalar, whether centred or not."""
    flow, found = stan.flow, []

    def around(variable: str, centre: list[Expr]) -> None:
        if not centre or (len(centre) == 1 and stan.constants.scalar(centre[0]) == 0):
            found.append(GroupEffect(variable, deviation=True))
        elif len(centre) == 1 and flow.rank(centre[0]) == 0:
            named = centre[0].names <= set(flow.parameters) and s.base_of(centre[0])
            found.append(GroupEffect(variable, show(centre[0]).replace(" ", "") if named else None))

    lower = {prior.parameter for prior in priors if prior.level == "hierarchical"}
    for term in stan.terms:
        if term.kind == "prior" and term.about[0] in lower and term.density:
            at = {"normal": 0, "student_t": 1, "cauchy": 0}.get(term.density.family)
            own = term.about[0]
            if (
                at is not None
                and flow.parameters[own].shape
                and not any(map(flow.parameters[own].bound, ("lower", "upper")))
                and own not in flow.roots(*term.density.args)
            ):
                around(own, [term.density.args[at]])
    units = {prior.variable for prior in priors if prior.level == "standardised"}
    for variable, type in s.declared(stan.program.transformed_parameters).items():
        definitions = flow.definitions.get(variable, [])
        if len(definitions) == 1 and len(used := definitions[0].value.names & units) == 1:
            parts = list(addends(definitions[0].value))
            varying = [part for part in parts if part.names & units]
            alike = set(type.shape) == set(flow.parameters[used.pop()].shape)
            linear = varying[0].op in ("*", ".*", "postfix") or varying[0].text in flow.functions
            if alike and len(varying) == 1 and linear:
                around(variable, [part for part in parts if part not in varying])
    # Spline coefficients vary round zero too, but no index in the data assigns cases to them.
    indexed = flow.roots(*(base for base, _ in lookups(stan)))
    # Nor are a design matrix's coefficients groups, or predictions that the data do not bear on.
    read = [value for t in stan.terms if t.kind != "prior" for value in t.inputs]
    slopes = {
        factor.text
        for product in _products(stan)
        for before, factor in itertools.pairwise(product)
        if flow.rank(before) == 2 and not flow.parameters_of(before)
    }
    informed = flow.roots(*read, *(a for t in stan.terms if t.density for a in t.density.args))
    return tuple(
        group
        for group in found
        if group.variable in indexed or (group.overall and group.variable in informed - slopes)
    )


def lookups(stan: StanModel) -> Iterator[tuple[Expr, dict[int, str]]]:
    """Each parameter that is indexed by data, as in `a[county[n]]`, and those data by axis."""
    flow, program = stan.flow, stan.program
    for statement, _ in s.leaves((*program.transformed_parameters, *program.model)):
        for node in (n for e in s.expressions(statement) for n in e.walk() if n.op == "index"):
            bases = {axis: s.base_of(index) or "" for axis, index in enumerate(node.args[1:])}
            indices = {axis: b for axis, b in bases.items() if b in flow.data and flow.data[b].dims}
            if indices and flow.parameters_of(node.args[0]):
                yield node.args[0], indices
