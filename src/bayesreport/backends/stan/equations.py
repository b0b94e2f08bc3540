"""A program as equations. What has no short form is left out, and the result says so."""

from dataclasses import replace

from bayesreport.backends.stan.flow import ELEMENTWISE, Definition
from bayesreport.backends.stan.latent import is_copy
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.terms import Density, addends
from bayesreport.language import syntax as s
from bayesreport.language.printer import show
from bayesreport.language.syntax import Expr
from bayesreport.language.typesetting import to_latex
from bayesreport.model import latex
from bayesreport.model.description import Equation, Prior
from bayesreport.model.families import FAMILIES, OWN_CONSTRAINT
from bayesreport.names import index_of

_INVERSE_LINKS = {"logit": "inv_logit", "log": "exp", "softmax": "softmax"}
_MOST_DEFINITIONS = 8
_MOST_LINES = 12
_MOST_ADDENDS = 60
_LONGEST = 900


def _statable(guards: tuple[s.Guard, ...]) -> bool:
    return not any(
        isinstance(guard, s.While) or (isinstance(guard, Expr) and guard.text == s.REACHED)
        for guard in guards
    )


def _qualified(text: str, guards: tuple[s.Guard, ...]) -> str:
    for guard in guards:
        if isinstance(guard, Expr):
            text += rf", \quad \text{{if }}{to_latex(guard)}"
        elif isinstance(guard, s.For):
            ends = [*map(to_latex, guard.over.args)] if guard.over.op == "slice" else None
            over = rf"= {ends[0]},\ldots,{ends[1]}" if ends else rf"\in {to_latex(guard.over)}"
            text += rf", \quad {latex.symbol(guard.variable)} {over}"
    return text


def _distributed(density: Density) -> str:
    family, args = FAMILIES.get(density.family), list(density.args)
    if family and family.link and args:
        at = int(density.family == "binomial_logit" and len(args) > 1)
        args[at] = s.call(_INVERSE_LINKS[family.link], args[at])
    if density.family == "beta_proportion" and len(args) == 2:
        args = [
            Expr("*", (args[0], args[1])),
            Expr("*", (Expr("-", (s.number(1), args[0])), args[1])),
        ]
    title = family.title if family else density.family.replace("_", " ")
    shown = ["0", "1"] if density.family == "std_normal" else [*map(to_latex, args)]
    text = rf"{to_latex(density.subject)} \sim {latex.distribution(title, shown)}"
    if density.truncation:
        low, high = map(to_latex, density.truncation)
        text += rf"\text{{ on }}({low or '-' + chr(92) + 'infty'},\ {high or chr(92) + 'infty'})"
    return text


class _Writer:
    def __init__(self, stan: StanModel) -> None:
        self.stan, self.flow, self.complete = stan, stan.flow, not stan.unclassified

    def _at(self, expr: Expr, index: Expr) -> Expr:
        """One element of a vector-valued expression."""
        ranks = [self.flow.rank(arg) for arg in expr.args]
        if self.flow.rank(expr) == 0:
            return expr
        if expr.op == "*" and ranks == [2, 1]:
            return Expr("*", (Expr("index", (expr.args[0], index)), expr.args[1]))
        elementwise = expr.op in ("+", "-", ".*", "./", "prefix") or expr.text in ELEMENTWISE
        if expr.args and (elementwise or (expr.op in ("*", "/") and 0 in ranks)):
            return Expr(
                expr.op.lstrip("."), tuple(self._at(arg, index) for arg in expr.args), expr.text
            )
        if (
            expr.op == "index"
            and ranks[1:].count(0) == len(ranks) - 2
            and ranks[0] == len(ranks) - 1
        ):
            inner = (
                arg if rank == 0 else index if show(arg) == ":" else self._at(arg, index)
                for arg, rank in zip(expr.args[1:], ranks[1:], strict=True)
            )
            return Expr("index", (expr.args[0], *inner))
        return Expr("index", (expr, index))

    def _over(self, variable: Expr) -> s.For | None:
        """A loop over a whole vector, for writing a vectorised statement one element at a time."""
        type = self.flow.types.get(variable.text) if variable.op == "name" else None
        if type is None or len(type.shape) != 1:
            return None
        size = type.shape[0]
        letters = (show(size)[0].lower(), "i", "j", "k")
        letter = next((x for x in letters if x.isalpha() and x not in self.flow.types), None)
        return s.For(letter, Expr("slice", (s.number(1), size)), ()) if letter else None

    def by_element(self, density: Density, guards: tuple[s.Guard, ...]) -> str:
        """A density's equation, with subscripts where a vector of values has scalar densities."""
        family, loop = FAMILIES.get(density.family), self._over(density.subject)
        if (
            family
            and family.support != "joint"
            and loop
            and not guards
            and not density.family.startswith("categ")
        ):
            index, named = s.name(loop.variable), zip(family.arguments, density.args, strict=False)
            args = tuple(
                arg if name == "thresholds" else self._at(arg, index) for name, arg in named
            )
            if all(self.flow.rank(arg) is not None for arg in density.args):
                density, guards = (
                    replace(density, subject=self._at(density.subject, index), args=args),
                    (loop,),
                )
        whole = family and family.support != "joint" and self.flow.rank(density.subject)
        return _qualified(_distributed(density) + latex.EACH * bool(whole), guards)

    def _live(self, guards: tuple[s.Guard, ...]) -> tuple[s.Guard, ...]:
        scalar = self.stan.constants.scalar
        return tuple(g for g in guards if not isinstance(g, Expr) or not scalar(g))

    def _read_early(self, variable: str, last: s.Statement) -> bool:
        """Whether a variable is used before its last assignment, and so has several values."""
        program = self.stan.program
        for statement, _ in s.leaves((*program.transformed_parameters, *program.model)):
            if statement is last:
                break
            own = isinstance(statement, s.Assign) and s.base_of(statement.target) == variable
            if not own and any(variable in value.names for value in s.expressions(statement)):
                return True
        return False

    def definition(self, variable: str) -> tuple[str, Expr] | None:
        """One equation for a variable that is assigned and then only added to, or transformed."""
        steps: list[Definition] = self.flow.definitions[variable]
        if sum(1 for step in steps for _ in addends(step.value)) > _MOST_ADDENDS:
            return None
        last = next((step for step in reversed(steps) if step.target.op == "index"), steps[-1])
        target, guards, value = last.target, self._live(last.guards), s.NONE
        if not _statable(guards) or self._read_early(variable, steps[-1].statement):
            return None
        spans = [g.over.args for g in guards if isinstance(g, s.For)] == [
            (s.number(1), *self.flow.types[variable].shape)
        ]
        counters = tuple(s.name(g.variable) for g in guards if isinstance(g, s.For))
        spans &= target.args[1:] == counters and len(guards) == 1
        for step in steps:
            same = step.target == target and _qualified("", self._live(step.guards)) == _qualified(
                "", guards
            )
            whole = step.target.op == "name" and spans and not self._live(step.guards)
            if not (same or whole) or step.op not in ("=", "+="):
                return None
            added = step.value
            if (
                step.value.text != "rep_vector"
                or self.stan.constants.scalar(step.value.args[0]) != 0
            ):
                added = step.value if same else self._at(step.value, target.args[1])
            elif len(steps) > 1:
                continue
            if step.op == "+=" and value != s.NONE:
                for term in addends(added):
                    negative = term.op == "prefix" and term.text == "-"
                    value = Expr(
                        "-" if negative else "+", (value, term.args[0] if negative else term)
                    )
            else:
                value = added.map(lambda e, old=value: old if e == target and old != s.NONE else e)  # type: ignore[misc]
        if variable in value.names or value == s.NONE:
            return None
        if (loop := self._over(target)) and not guards and self.flow.rank(value) == 1:
            target, value = (self._at(each, s.name(loop.variable)) for each in (target, value))
        return _qualified(f"{to_latex(target)} = {to_latex(value)}", guards), value

    def definitions(self, used: list[Expr]) -> list[Equation]:
        """Define what the densities use, and what those definitions use in turn."""
        given = {*self.flow.data, *self.flow.parameters}
        fixed = set(s.declared(self.stan.program.transformed_data))
        lines: list[Equation] = []
        for expr in used:
            for node in expr.walk():
                self.complete &= node.text not in self.flow.functions and node.text not in fixed
                if (
                    node.op != "name"
                    or node.text in given | fixed
                    or not self.flow.definitions.get(node.text)
                ):
                    continue
                given.add(node.text)
                found = self.definition(node.text) if len(lines) < _MOST_DEFINITIONS else None
                if found and len(found[0]) < _LONGEST:
                    lines.append(Equation("definition", found[0]))
                    used.append(found[1])
                else:
                    self.complete = False
                    lines += self._varying(node.text)
        return lines

    def _varying(self, variable: str) -> list[Equation]:
        """A scalar that a loop sets anew has no subscript, and would pass for a constant."""
        guards = (guard for step in self.flow.definitions[variable] for guard in step.guards)
        loop = next((guard for guard in guards if isinstance(guard, s.For)), None)
        if loop is None or self.flow.types[variable].shape:
            return []
        words = r"\text{ is computed anew for each }"
        return [
            Equation("definition", latex.symbol(variable) + words + latex.symbol(loop.variable))
        ]


def write_equations(
    stan: StanModel, priors: tuple[Prior, ...]
) -> tuple[tuple[Equation, ...], bool]:
    """The equations, and whether they are the whole model."""
    writer, used = _Writer(stan), []
    lines: dict[str, list[Equation]] = {"likelihood": [], "hierarchy": [], "prior": []}
    simple = {prior.parameter: latex.prior_latex(prior) for prior in priors}
    spelt = {prior.variable for prior in priors if simple[prior.parameter] is None}
    lower = {prior.variable for prior in priors if prior.level != "top"}
    for term in stan.terms:
        latent = term.kind == "prior" and term.about[0] in stan.latent
        if term.kind == "constant" or (
            term.kind == "prior" and term.about[0] not in spelt and not latent
        ):
            continue
        # A density of a transformed parameter is its distribution only with the Jacobian.
        bent = term.kind == "indirect" and not (
            term.density and is_copy(writer.flow, term.density.subject)
        )
        unstated = term.kind in ("observation", "unclassified") or not _statable(term.guards)
        if term.density is None or unstated or bent:
            writer.complete = False
            continue
        part = (
            "likelihood"
            if term.kind == "likelihood" or latent
            else "hierarchy"
            if term.about[0] in lower
            else "prior"
        )
        text = writer.by_element(term.density, term.guards)
        bounds = writer.flow.parameters[term.about[0]].bounds if term.kind == "prior" else ()
        for side, value in bounds:
            if side in ("lower", "upper"):
                text += (
                    rf", \quad {to_latex(term.density.subject)} {'>' if side == 'lower' else '<'}"
                    rf" {to_latex(value)}"
                )
        if term.kind == "prior" and term.density.family not in OWN_CONSTRAINT:
            type = writer.flow.parameters[term.about[0]]
            text += rf"\text{{, {type.base.replace('_', ' ')}}}" * (
                type.base != type.unconstrained.base
            )
        writer.complete &= term.density.family in FAMILIES
        lines[part].append(Equation(part, text))  # type: ignore[arg-type]
        used += [term.density.subject, *term.density.args]
    for prior in priors:
        if prior.variable not in spelt:
            index = index_of(prior.parameter)
            subject = latex.symbol(
                prior.variable, *[index if index[:1].isdigit() else r"\text{rest}"] * bool(index)
            )
            part = "prior" if prior.level == "top" else "hierarchy"
            many = not index and not prior.constraint and writer.flow.types[prior.variable].shape
            text = rf"{subject} \sim {simple[prior.parameter]}" + latex.EACH * bool(many)
            lines[part].append(Equation(part, text))  # type: ignore[arg-type]
        elif prior.family in ("flat", "unrecognised"):
            writer.complete = False
    defined = writer.definitions(used)
    kept = {part: each for part, each in lines.items() if len(each) <= _MOST_LINES}
    ordered = [
        *kept.get("likelihood", ()),
        *defined,
        *kept.get("hierarchy", ()),
        *kept.get("prior", ()),
    ]
    short = tuple(line for line in ordered if len(line.latex) < _LONGEST)
    return short, writer.complete and len(kept) == len(lines) and len(short) == len(ordered)


def link_of(stan: StanModel, density: Density) -> str | None:
    """The link, where the family names one or its argument is wrapped in an inverse link."""
    family = FAMILIES.get(density.family)
    if family is None or family.link or not density.args:
        return family.link if family else None
    at = int(density.family == "binomial" and len(density.args) > 1)
    value = density.args[at]
    if definitions := stan.flow.definitions.get(s.base_of(value) or ""):
        value = (
            definitions[-1].value if definitions[-1].op == "=" and len(definitions) == 1 else value
        )
    links = {
        "inv_logit": "logit",
        "Phi": "probit",
        "inv_cloglog": "complementary log-log",
        "exp": "log",
    }
    located = (
        family.arguments[at] in ("mean", "probability", "rate", "location")
        and family.support != "positive"
    )
    return links.get(show(value).partition("(")[0]) if value.op == "call" and located else None
