"""Is a stated prior the parameter's marginal prior?

It is if the rest of the density integrates to a constant, whatever the parameter's value. Stan does
not renormalise a density that a declaration cuts, so this has to be shown term by term.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesreport.backends.stan.ranges import POSITIVE, REAL, UNIT, Ranges, within
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.terms import Density, Term, density_of
from bayesreport.language import syntax as s
from bayesreport.language.syntax import Expr
from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES, OWN_CONSTRAINT
from bayesreport.model.notation import conventional

_SYMMETRIC = ("normal", "student_t", "cauchy", "logistic", "double_exponential")
_POSITIVE_ARGUMENTS = "sd scale sdlog rate shape alpha beta df precision minimum".split()
_ALWAYS_VALID = {
    "simplex": ("softmax",),
    "cov_matrix": ("quad_form_diag", "multiply_lower_tri_self_transpose", "tcrossprod"),
    "corr_matrix": ("multiply_lower_tri_self_transpose", "tcrossprod"),
    "cholesky_factor_cov": ("diag_pre_multiply", "cholesky_decompose"),
}


@dataclass(frozen=True)
class Bend:
    """Something whose mass may depend on parameters. `by` names it where it certainly does."""

    parameters: Sequence[str]
    by: str | None = None


def with_exactness(
    stan: StanModel, priors: Sequence[Prior], normalised: Collection[str] = ()
) -> tuple[Prior, ...]:
    """`normalised` names the outcomes whose own densities are shown to sum to 1."""
    bends = [*prior_bends(stan, priors), *likelihood_bends(stan, priors, normalised)]
    bent = with_ancestors(stan, {name for bend in bends for name in bend.parameters})
    # A term that is not understood may be the very one that undoes a bend.
    odd = {n for t in stan.terms if t.kind in ("indirect", "unclassified") for n in t.about}
    found = []
    for prior in priors:
        name = prior.variable
        free = prior.level != "hierarchical" and not _parents(stan, name) - {name}
        causes = [bend.by for bend in bends if bend.by and name in set(bend.parameters) - odd]
        found.append(
            replace(
                prior,
                exact=free and prior.family != "unrecognised" and name not in bent,
                reshaped_by=tuple(dict.fromkeys(each for each in causes if each != name)),
            )
        )
    return tuple(found)


def with_ancestors(stan: StanModel, names: set[str]) -> set[str]:
    """Parameters, with all those that their priors and bounds depend on."""
    found, pending = set(names), list(names)
    while pending:
        new = _parents(stan, pending.pop()) - found
        found |= new
        pending += new
    return found


def _limits(stan: StanModel, name: str) -> list[Expr | None]:
    return [stan.flow.parameters[name].bound(side) for side in ("lower", "upper")]


def _parents(stan: StanModel, name: str) -> set[str]:
    given = [limit for limit in _limits(stan, name) if limit]
    for term in stan.priors_of(name):
        assert term.density is not None
        given += [*term.density.args, *term.density.truncation, *term.conditions]
    return set(stan.flow.parameters_of(*given))


def prior_bends(stan: StanModel, priors: Sequence[Prior]) -> Iterator[Bend]:
    """All that may change the priors, the likelihood aside."""
    flow, ranges = stan.flow, Ranges(stan, priors)
    for term in stan.terms:
        if term.kind in ("indirect", "unclassified") and not term.of_data:
            yield Bend(term.about)
        elif term.kind == "prior" and term.density:
            yield from _undefined(stan, ranges, term.density)
    for name in flow.parameters:
        parts = [prior for prior in priors if prior.variable == name]
        censored = name in stan.latent and stan.latent[name].bounded
        if parts and not censored and (parents := _parents(stan, name)):
            yield from _lost_mass(stan, name, parts, sorted(parents))
    yield from rejections(stan, ranges)


def rejections(stan: StanModel, ranges: Ranges) -> Iterator[Bend]:
    """The checks by which the program itself may rule out values of its parameters."""
    flow = stan.flow
    for name, type in s.declared(stan.program.transformed_parameters).items():
        if not _always_valid(stan, ranges, name, type):
            limits = [value for _, value in type.bounds]
            yield Bend(flow.parameters_of(s.name(name), *limits))
    program = stan.program
    for statement, guards in s.leaves((*program.transformed_parameters, *program.model)):
        for node in (n for expr in s.expressions(statement) for n in expr.walk()):
            if node.op == "call" and _rejects(stan, node.text, set()):
                read = node.args if node.text in flow.functions else ()
                yield Bend(flow.parameters_of(*read, *(g for g in guards if isinstance(g, Expr))))


def _rejects(stan: StanModel, function: str, seen: set[str]) -> bool:
    if function in seen or function not in stan.flow.functions:
        return function in ("reject", "fatal_error")
    seen.add(function)
    bodies = (f.body or () for f in stan.program.functions if f.name == function)
    values = (e for body in bodies for each, _ in s.leaves(body) for e in s.expressions(each))
    return any(_rejects(stan, n.text, seen) for e in values for n in e.walk() if n.op == "call")


def _always_valid(stan: StanModel, ranges: Ranges, name: str, type: s.Type) -> bool:
    """Stan rejects a draw whose transformed parameters break their declarations."""
    if type.unconstrained.base != type.base:
        steps = stan.flow.definitions.get(name, ())
        return all(step.value.text in _ALWAYS_VALID.get(type.base, ()) for step in steps)
    lower, upper = type.bound("lower"), type.bound("upper")
    limits = (ranges.of(lower)[1] if lower else REAL[0], ranges.of(upper)[0] if upper else REAL[1])
    return limits == REAL or within(ranges.assigned(name), limits)


def _undefined(stan: StanModel, ranges: Ranges, density: Density) -> Iterator[Bend]:
    """Stan also rejects a draw that gives a density a negative scale, or the like."""
    family = FAMILIES.get(density.family)
    if family is None or family.support == "joint":
        return
    for argument, value in zip(family.arguments, density.args, strict=False):
        signed = density.family == "skew_normal" and argument == "shape"
        domain = POSITIVE if argument in _POSITIVE_ARGUMENTS and not signed else REAL
        if argument == "probability" or (argument, family.support) == ("mean", "unit"):
            domain = UNIT
        elif (argument, family.support) == ("mean", "count"):
            domain = POSITIVE
        if domain != REAL and not within(ranges.of(value), domain):
            yield Bend(stan.flow.parameters_of(value))


def _lost_mass(
    stan: StanModel, name: str, parts: list[Prior], parents: list[str]
) -> Iterator[Bend]:
    """For a parameter whose prior or bounds depend on others."""
    flow, terms = stan.flow, stan.priors_of(name)
    moving = [set(flow.parameters_of(limit)) for limit in _limits(stan, name) if limit]
    if any(prior.family == "unrecognised" for prior in parts):
        yield Bend(parents)
        return
    if any(moving) and any(prior.family == "flat" for prior in parts):
        certain = len(moving) == 2 and not moving[0] & moving[1]
        yield Bend(sorted(set().union(*moving)), name if certain else None)
    for term in terms:
        assert term.density is not None
        if name in flow.roots(*term.density.args) and not _looks_back(stan, name, term):
            yield Bend(parents)
        elif not constant_mass(stan, name, term.density, len(terms) == len(parts) == 1):
            family = FAMILIES[term.density.family]
            plain = family.support in ("real", "positive", "unit") and not term.density.truncation
            shared = any(each & set(flow.parameters_of(*term.density.args)) for each in moving)
            sure = parts[0].constraint in (None, "sum_to_zero_vector", "ordered")
            # The mass of a sum-to-zero or an ordered vector need not depend on every argument.
            causes = term.density.args[-1:] if parts[0].constraint else term.density.args
            yield Bend(parents)
            if plain and sure and not shared and len(terms) == 1:
                limits = [limit for limit in _limits(stan, name) if limit]
                if parts[0].constraint == "ordered":
                    # Whatever shifts every element alike leaves the chance of their order as it is.
                    apart = (a.args[0] if a.text == "'" else a for a in term.density.args[:1])
                    causes = tuple(a for a in apart if _differs_by_element(stan, a))
                yield Bend(flow.parameters_of(*causes, *limits), name)


def _differs_by_element(stan: StanModel, expr: Expr) -> bool:
    if expr.op == "[":
        return len(set(expr.args)) == len(expr.args)
    return expr.text in stan.flow.parameters and bool(stan.flow.rank(expr))


def constant_mass(stan: StanModel, name: str, density: Density, whole: bool) -> bool:
    """Whether the share of a density that a declaration admits is free of parameters."""
    flow, type, family = stan.flow, stan.flow.parameters[name], FAMILIES[density.family]
    limits = _limits(stan, name)
    if type.unconstrained.base != type.base and OWN_CONSTRAINT.get(density.family) != type.base:
        # Every order of exchangeable values is as likely as any other.
        scalars = all(flow.rank(arg) == 0 and arg.names <= set(flow.types) for arg in density.args)
        if not (whole and "ordered" in type.base and scalars and family.support != "joint"):
            return False
        limits[0] = s.number(0) if type.base == "positive_ordered" else None

    def same(one: Expr, other: Expr) -> bool:
        value = stan.constants.scalar(one)
        return one == other or (value is not None and value == stan.constants.scalar(other))

    def argument(expr: Expr | None) -> float | str | None:
        value = None if expr is None else stan.constants.scalar(expr)
        return repr(expr) if expr and value is None else value

    arguments = {k: argument(v) or 0.0 for k, v in zip(family.arguments, density.args, strict=True)}
    stated = Prior(parameter=name, family=density.family, arguments=arguments)
    cutting = []
    for side, limit in enumerate(limits):
        if limit is None or (density.truncation and same(limit, density.truncation[side])):
            continue
        ends = (argument(limit), None) if side == 0 else (None, argument(limit))
        title, _, cut = conventional(replace(stated, lower=ends[0], upper=ends[1]))
        if cut or title.startswith("Half-"):
            cutting.append(limit)
    if not cutting or not flow.parameters_of(*density.args, *cutting, *density.truncation):
        return True
    halved = len(cutting) == 1 and density.family in _SYMMETRIC and not density.truncation
    return halved and same(cutting[0], density.args[-2])


def _looks_back(stan: StanModel, name: str, term: Term) -> bool:
    """Whether each element depends on earlier ones only, as in a random walk."""
    assert term.density is not None
    constants, flow = stan.constants, stan.flow
    shape, turns = constants.shape(flow.parameters[name]), constants.turns(term.loops)
    nodes = [node for arg in term.density.args for node in arg.walk()]
    uses = [node for node in nodes if node.op == "index" and node.args[0] == s.name(name)]
    others = {n for arg in term.density.args for n in arg.names} - {name}
    mixed = any(node.op == "call" and flow.rank(node) != 0 for node in nodes)
    if shape is None or turns is None or len(uses) != nodes.count(s.name(name)) or mixed:
        return False
    if name in flow.roots(*map(s.name, others)):
        return False
    positions = {name: np.arange(int(np.prod(shape))).reshape(shape)}
    for scope in turns:
        own, *read = (constants.value(e, scope | positions) for e in (term.density.subject, *uses))
        if own is None or any(r is None or r.shape != own.shape or (r >= own).any() for r in read):
            return False
    return True


def is_distribution(stan: StanModel, outcome: str) -> bool:
    """Whether an outcome's likelihood is made of Stan's own distributions, in a known way."""
    terms = stan.outcomes[outcome]
    if stan.flow.parameters_of(*(c for term in terms for c in term.conditions)):
        return False
    if densities := stan.forms[outcome].densities:
        return all(density.family in FAMILIES for density in densities)
    mixed = [density_of(a) for t in terms if t.value.text == "log_mix" for a in t.value.args[1:]]
    return len(terms) == 1 and len(mixed) == 2 and all(d and d.family in FAMILIES for d in mixed)


def likelihood_bends(
    stan: StanModel, priors: Sequence[Prior], normalised: Collection[str]
) -> Iterator[Bend]:
    """All that the likelihood may hold besides a distribution of the data."""
    ranges = Ranges(stan, priors)
    yield from (Bend(term.about) for term in stan.unclassified if term.of_data)
    for outcome, terms in stan.outcomes.items():
        if outcome not in normalised and not is_distribution(stan, outcome):
            yield Bend(stan.flow.parameters_of(*(e for term in terms for e in term.inputs)))
        for density in stan.forms[outcome].densities:
            yield from _undefined(stan, ranges, density)
