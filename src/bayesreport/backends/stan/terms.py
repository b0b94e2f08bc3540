"""Split a program's log density into terms, and tell the priors from the likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bayesreport.backends.stan.constants import Constants
from bayesreport.backends.stan.flow import Flow
from bayesreport.language import syntax as s
from bayesreport.language.printer import DENSITY, show, show_statement
from bayesreport.language.syntax import Expr, Guard
from bayesreport.language.syntax import addends as addends

Kind = Literal[
    "prior", "indirect", "likelihood", "observation", "censored", "constant", "unclassified"
]
"""`indirect` bears on parameters alone, but is no plain density of one. `observation` is a piece of
one observation's likelihood, as in a mixture. `censored` is the probability of values that were
not seen, apart from the other observations."""
LIKELIHOOD = ("likelihood", "observation", "censored")


@dataclass(frozen=True)
class Density:
    """`subject ~ family(args)`, however it was written."""

    family: str
    subject: Expr
    args: tuple[Expr, ...]
    truncation: tuple[Expr, ...] = ()


@dataclass(frozen=True, eq=False)
class Term:
    """One thing added to the target. A `~` statement has a density and no value."""

    statement: s.Statement
    guards: tuple[Guard, ...]
    value: Expr
    density: Density | None
    kind: Kind = "unclassified"
    about: tuple[str, ...] = ()
    """The parameters that it bears on, or the outcome."""
    of_data: bool = False
    """It is unclassified, but known to be part of the likelihood."""

    @property
    def conditions(self) -> tuple[Expr, ...]:
        """What must hold for it to be added."""
        return tuple(guard for guard in self.guards if isinstance(guard, Expr))

    @property
    def loops(self) -> list[s.For]:
        """The enclosing loops, outermost first."""
        return [guard for guard in self.guards if isinstance(guard, s.For)]

    @property
    def inputs(self) -> tuple[Expr, ...]:
        """Everything that it reads, its conditions included."""
        own = s.expressions(self.statement) if self.value == s.NONE else (self.value,)
        return (*own, *self.conditions)

    @property
    def text(self) -> str:
        """Its whole statement."""
        return show_statement(self.statement)

    @property
    def quoted(self) -> str:
        """This term alone, within its loops and conditions."""
        heads = [
            f"for ({g.variable} in {show(g.over)})"
            if isinstance(g, s.For)
            else f"while ({show(g.condition)})"
            if isinstance(g, s.While)
            else "…"
            if g.text == s.REACHED
            else f"if ({show(g)})"
            for g in self.guards
        ]
        own = self.text if self.value == s.NONE else f"target += {show(self.value)};"
        return " ".join([*heads, own])


def signed_factors(expr: Expr) -> tuple[bool, list[Expr]]:
    """Whether a product has a minus sign, and its factors without theirs."""
    if expr.op == "prefix" and expr.text in "+-":
        negative, factors = signed_factors(expr.args[0])
        return negative != (expr.text == "-"), factors
    if expr.op == "*":
        (left, first), (right, second) = map(signed_factors, expr.args)
        return left != right, first + second
    return False, [expr]


def tail_of(expr: Expr) -> Density | None:
    """The distribution of which an expression is the log probability of a tail or an interval."""
    suffixes = ("lcdf", "lccdf")
    if expr.text in ("log", "log1m", "log_diff_exp", "log1m_exp") and expr.args:
        suffixes = ("cdf", "cdf") if expr.text in ("log", "log1m") else suffixes
        expr = expr.args[0]
        if expr.op == "-":
            expr = expr.args[1]
    match = DENSITY.fullmatch(expr.text) if expr.op == "call" and expr.args else None
    if match is None or match[2] not in suffixes:
        return None
    return Density(match[1], expr.args[0], expr.args[1:])


def _without_glm(density: Density) -> Density:
    """A GLM function is its plain family on a linear predictor."""
    family, args = density.family.removesuffix("_glm").removesuffix("_id"), density.args
    if family == density.family or family == "categorical_logit" or len(args) < 3:
        return density
    if family == "ordered_logistic":
        return replace(density, family=family, args=(Expr("*", args[:2]), args[2]))
    at = int(family == "binomial_logit" and len(args) > 3)
    predictor = Expr("+", (args[at + 1], Expr("*", (args[at], args[at + 2]))))
    return replace(density, family=family, args=(*args[:at], predictor, *args[at + 3 :]))


def density_of(expr: Expr) -> Density | None:
    """The density that a call such as `normal_lpdf(y | mu, 1)` evaluates."""
    match = DENSITY.fullmatch(expr.text) if expr.op == "call" and expr.args else None
    if match is None or not match[2].endswith(("pdf", "pmf")):
        return None
    return _without_glm(Density(match[1], expr.args[0], expr.args[1:]))


def _adds_to(statement: s.Statement, variables: set[str]) -> bool:
    return (
        isinstance(statement, s.Assign)
        and statement.op == "+="
        and statement.target.text in variables
    )


def accumulators(flow: Flow) -> set[str]:
    """Variables such as brms's `lprior`: started at 0, only added to, then added to the target."""
    program = flow.program
    body = list(s.leaves((*program.transformed_parameters, *program.model)))
    reads = [
        n.text for each, _ in body for e in s.expressions(each) for n in e.walk() if n.op == "name"
    ]
    found = set()
    for position, (statement, guards) in enumerate(body):
        if guards or not _adds_to(statement, {"target"}):
            continue
        for term in addends(s.expressions(statement)[0]):
            defined = flow.definitions.get(term.text, []) if term.op == "name" else []
            first, rest = next(iter(defined), None), defined[1:]
            starts = (
                first and first.op == "=" and not first.guards and show(first.value) in ("0", "0.0")
            )
            adds = all(_adds_to(each.statement, {term.text}) for each in rest)
            late = any(_adds_to(later, {term.text}) for later, _ in body[position:])
            if starts and adds and not late and reads.count(term.text) == 1:
                found.add(term.text)
    return found


def find_terms(flow: Flow, constants: Constants) -> list[Term]:
    """Every term. Branches that the data rule out have none."""
    program, sums = flow.program, accumulators(flow)
    terms = []
    for statement, guards in s.leaves((*program.transformed_parameters, *program.model)):
        truths = {g: constants.scalar(g) for g in guards if isinstance(g, Expr)}
        if 0 in truths.values():
            continue
        guards = tuple(g for g in guards if not isinstance(g, Expr) or truths[g] is None)
        calls = [n for e in s.expressions(statement) for n in e.walk() if n.op == "call"]
        hidden = [c for c in calls if c.text.endswith(("_lp", "_jacobian")) or c.text == "target"]
        if hidden or (_adds_to(statement, {"jacobian"}) and "jacobian" not in flow.types):
            about = tuple(flow.parameters_of(*s.expressions(statement)))
            terms.append(Term(statement, guards, s.NONE, None, "unclassified", about))
        elif isinstance(statement, s.Tilde):
            density = Density(
                statement.family, statement.subject, statement.args, statement.truncation
            )
            terms.append(_classify(Term(statement, guards, s.NONE, _without_glm(density)), flow))
        elif _adds_to(statement, {"target", *sums}):
            values = (v for v in addends(s.expressions(statement)[0]) if show(v) not in sums)
            terms += [_classify(Term(statement, guards, v, density_of(v)), flow) for v in values]
    return _group_observations(terms, flow)


def _classify(term: Term, flow: Flow) -> Term:
    parameters, density = tuple(flow.parameters_of(*term.inputs)), term.density
    if any(isinstance(guard, s.While) for guard in term.guards):
        return replace(term, about=parameters)
    if density is None:
        if not parameters:
            return replace(term, kind="constant")
        kind: Kind = "unclassified" if flow.data_of(*term.inputs) else "indirect"
        return replace(term, kind=kind, about=parameters)
    base, behind = s.base_of(density.subject), tuple(flow.parameters_of(density.subject))
    if base in flow.parameters:
        return replace(term, kind="prior", about=(base,))
    data = flow.data_of(density.subject)
    if not behind and data:
        return replace(term, kind="likelihood", about=(_outcome(density.subject),))
    sizes_only = all(flow.data[name].base == "int" and not flow.data[name].dims for name in data)
    if behind and sizes_only:
        return replace(term, kind="indirect", about=behind)
    return replace(term, kind="unclassified" if parameters else "constant", about=parameters)


def _outcome(subject: Expr) -> str:
    """`y` for `y[n]`, and `log(y)` for `log(y[n])`."""
    return s.base_of(subject) or show(subject.map(lambda e: e.args[0] if e.op == "index" else e))


def _density_subjects(flow: Flow, expr: Expr, loop: s.For, seen: set[str]) -> Iterator[Expr]:
    """The first argument of each density that a value is made of, within one turn of a loop."""
    for node in expr.walk():
        if node.op == "call" and node.args and DENSITY.fullmatch(node.text):
            yield node.args[0]
        elif node.op == "call" and (function := flow.functions.get(node.text)):
            given = {
                name: arg for (_, name), arg in zip(function.parameters, node.args, strict=False)
            }
            for statement, _ in s.leaves(function.body or ()):
                for inner in (n for e in s.expressions(statement) for n in e.walk()):
                    if density := density_of(inner):
                        known = density.subject.names <= set(given)
                        yield (
                            density.subject.map(lambda e, g=given: g.get(e.text, e))  # type: ignore[misc]
                            if known
                            else expr
                        )
        elif node.op == "name" and node.text not in seen:
            seen.add(node.text)
            for definition in flow.definitions.get(node.text, ()):
                if loop in definition.guards:
                    yield from _density_subjects(flow, definition.value, loop, seen)


def _observed_in(flow: Flow, terms: list[Term], loop: s.For) -> str | None:
    """The outcome, if each turn of a loop adds nothing but densities of that turn's own data."""
    subjects = []
    for term in terms:
        own = (
            [term.density.subject]
            if term.density
            else list(_density_subjects(flow, term.value, loop, set()))
        )
        if term.kind == "prior" or flow.parameters_of(*own) or (term.value == s.NONE and not own):
            return None
        # A piece with no density of its own, such as log(theta), counts only in a branch on the
        # data.
        if not own and term.kind != "constant" and not flow.data_of(*term.conditions):
            return None
        subjects += own
    # A value carried from one turn to the next, as in a hidden Markov model, ties the turns
    # together.
    local = {each.name for each, _ in s.leaves(loop.body) if isinstance(each, s.Declare)}
    for name in flow.roots(*(value for term in terms for value in term.inputs)) - local:
        inside = [d for d in flow.definitions.get(name, ()) if loop in d.guards]
        if any(name in flow.roots(d.value) for d in inside):
            return None
    own_data = (
        each for each in subjects if flow.data_of(each) and loop.variable in flow.roots(each)
    )
    return next(map(_outcome, own_data), None)


def _group_observations(terms: list[Term], flow: Flow) -> list[Term]:
    """Make one observation of each turn of a loop whose terms are not all plain densities."""
    changed: dict[Term, Term] = {}
    for loop in dict.fromkeys(term.loops[-1] for term in terms if term.loops):
        inside = [term for term in terms if loop in term.guards]
        odd = any(term.kind in ("unclassified", "indirect") for term in inside)
        flat = all(term.loops[-1] is loop for term in inside)
        if odd and flat and (outcome := _observed_in(flow, inside, loop)):
            changed |= {
                term: replace(term, kind="observation", about=(outcome,)) for term in inside
            }
    # The same data given two densities would be counted as two observations.
    plain = [t for t in terms if t.kind == "likelihood" and t.density and t not in changed]
    keys = [(t.density and t.density.subject, t.guards) for t in plain]
    for term, key in zip(plain, keys, strict=True):
        if keys.count(key) > 1:
            changed[term] = replace(
                term, kind="unclassified", about=tuple(flow.parameters_of(*term.inputs))
            )
    return [changed.get(term, term) for term in terms]
