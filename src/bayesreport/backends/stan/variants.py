"""The same program under other priors, or with no likelihood."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bayesreport.backends.stan.priors import read_priors
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.terms import LIKELIHOOD, Term, addends
from bayesreport.errors import NotDerivable
from bayesreport.language import syntax as s
from bayesreport.language.parser import parse_program
from bayesreport.language.printer import show, show_program
from bayesreport.language.syntax import Expr
from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES, limits
from bayesreport.model.families import support as support
from bayesreport.reasons import Reason


def without_terms(program: s.Program, terms: Iterable[Term]) -> s.Program:
    """The program with some terms of its log density taken out."""
    removed: dict[s.Statement, list[Expr]] = {}
    for term in terms:
        removed.setdefault(term.statement, []).append(term.value)

    def change(statement: s.Statement) -> s.Body | None:
        if statement not in removed:
            return None
        if not isinstance(statement, s.Assign):
            return ()
        kept = [value for value in addends(statement.value) if value not in removed[statement]]
        return (replace(statement, value=s.total(kept)),) if kept else ()

    return replace(
        program,
        transformed_parameters=s.rebuild(program.transformed_parameters, change),
        model=s.rebuild(program.model, change),
    )


def _statements(subject: str, prior: Prior, type: s.Type, depth: int) -> s.Body:
    """`subject ~ prior`, in loops over any axes that the distribution is not vectorised over."""
    if prior.family == "flat":
        return ()
    if (
        any(isinstance(value, str) for value in prior.arguments.values())
        or prior.family not in FAMILIES
    ):
        raise NotDerivable(Reason("not_restatable", prior.parameter))
    joint = FAMILIES[prior.family].support == "joint"
    axes = (type.dims if joint else type.shape[:-1])[depth:]
    loops = "".join(f"for (br_{i} in 1:{show(size)}) " for i, size in enumerate(axes))
    place = "".join(f"[br_{i}]" for i in range(len(axes)))
    arguments = list(map(float, prior.arguments.values()))
    if prior.family == "normal_precision":
        prior, arguments = replace(prior, family="normal"), [arguments[0], arguments[1] ** -0.5]
    return (
        s.Simple(f"{loops}{subject}{place} ~ {prior.family}({', '.join(map(repr, arguments))});"),
    )


def _same_family(stan: StanModel, prior: Prior) -> bool:
    return {t.density and t.density.family for t in stan.priors_of(prior.variable)} == {
        prior.family
    }


def _bounded(stan: StanModel, type: s.Type, prior: Prior) -> s.Type:
    """Narrow a declaration to a new prior's support, or the sampler would keep leaving it."""
    bounds = dict(type.bounds)
    low, high = support(prior)
    low = max(low, prior.lower) if isinstance(prior.lower, float) else low
    for side, limit, sign in (("lower", low, 1), ("upper", high, -1)):
        old = stan.constants.scalar(bounds[side]) if side in bounds else -sign * math.inf
        if (
            math.isfinite(limit)
            and (old is None or sign * (limit - old) > 0)
            and prior.role != "correlation"
        ):
            # Beside a bound that is an expression, the program's own prior set the same limit.
            if (
                old is None
                and limit == limits(prior.family, {})[side == "upper"]
                and _same_family(stan, prior)
            ):
                continue
            if (
                old is None
                or prior.parameter != prior.variable
                or type.unconstrained.base != type.base
            ):
                raise NotDerivable(Reason("narrower_prior", prior.parameter))
            bounds[side] = s.number(limit)
    return replace(type, bounds=tuple(sorted(bounds.items())))


def with_priors(stan: StanModel, changes: Sequence[Prior], likelihood: bool = True) -> s.Program:
    """Each changed variable loses its own statements, and gets one for each of its parts."""
    variables = {prior.variable for prior in changes}
    dropped = [t for t in stan.terms if t.kind == "prior" and t.about[0] in variables]
    if not likelihood:
        if stan.unclassified:
            raise NotDerivable(Reason("inseparable_priors"))
        dropped += [term for term in stan.terms if term.kind in LIKELIHOOD]
    program, own = without_terms(stan.program, dropped), read_priors(stan)
    added: list[s.Statement] = []
    types = dict(stan.flow.parameters)
    for variable in sorted(variables):
        type = types[variable]
        parts = {p.parameter: p for p in (*own, *changes) if p.variable == variable}
        for prior in (prior for prior in changes if prior.variable == variable):
            types[variable] = _bounded(stan, types[variable], prior)
        if variable in parts and len(parts) > 1:
            sizes = (range(1, size + 1) for size in stan.constants.shape(type) or ())
            names = [
                f"{variable}[{','.join(map(str, place))}]" for place in itertools.product(*sizes)
            ]
            if unknown := set(parts) - {variable, *names}:
                raise NotDerivable(Reason("no_element", variable, min(unknown)))
            parts = {name: parts.get(name, parts[variable]) for name in names}
        for name, prior in parts.items():
            added += _statements(name, prior, type, len(type.shape) * (name != variable))
    parameters = tuple(s.Declare(name, type) for name, type in types.items())
    generated = program.generated_quantities if likelihood else ()
    return replace(
        program,
        parameters=parameters,
        model=(*added, *program.model),
        generated_quantities=generated,
    )


def without_replicates(code: str) -> str | None:
    """The program less its `y_rep` and the like, which are derived anyway. None if it has none."""
    program = parse_program(code)
    outcomes = StanModel(program, code, {}).outcomes
    usual = {name for y in ("y", *outcomes) for name in (f"{y}_rep", f"{y}rep")}
    names = usual & set(s.declared(program.generated_quantities))

    def change(statement: s.Statement) -> s.Body | None:
        if isinstance(statement, s.Declare | s.Assign):
            name = (
                statement.name if isinstance(statement, s.Declare) else s.base_of(statement.target)
            )
            return () if name in names else None
        return None

    generated = s.rebuild(program.generated_quantities, change)
    return show_program(replace(program, generated_quantities=generated)) if names else None
