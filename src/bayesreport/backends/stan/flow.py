"""Which variables each value in a program depends on, and how many axes it has."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from bayesreport.language import syntax as s
from bayesreport.language.printer import show_program
from bayesreport.language.syntax import Expr, Guard

RANDOM = "<random>"
_SHAPES = ("rows", "cols", "size", "num_elements", "dims")
_SUMMARIES = ("mean", "sd", "variance", "min", "max")
ELEMENTWISE = frozenset(
    "exp log log10 log2 log1p log1m expm1 sqrt square inv inv_sqrt logit inv_logit Phi Phi_approx "
    "inv_Phi inv_cloglog abs fabs tanh sin cos pow fmin fmax log1p_exp".split()
)


@dataclass(frozen=True)
class Definition:
    """One assignment to a variable."""

    target: Expr
    op: str
    value: Expr
    guards: tuple[Guard, ...]
    statement: s.Statement


class Flow:
    """The analysis ignores order and scope, so it may find a dependence but never misses one."""

    def __init__(self, program: s.Program) -> None:
        self.program = program
        self.data = s.declared(program.data)
        self.parameters = s.declared(program.parameters)
        self.functions = {f.name: f for f in program.functions if f.body is not None}
        self.types = self.data | self.parameters
        self.definitions: dict[str, list[Definition]] = defaultdict(list)
        generated = s.declared(program.generated_quantities)
        modelled = (*program.transformed_data, *program.transformed_parameters, *program.model)
        for statement, guards in s.leaves(modelled):
            self._note(statement, guards)
        # A generated quantity may reuse the name of a variable that is local to the model block.
        taken = set(self.types)
        for statement, guards in s.leaves(program.generated_quantities):
            self._note(statement, guards, taken)
        self.shadowed = taken & set(generated)

    def _note(
        self, statement: s.Statement, guards: tuple[Guard, ...], taken: set[str] | None = None
    ) -> None:
        if isinstance(statement, s.Declare):
            target, op, value = s.name(statement.name), "=", statement.value
        elif isinstance(statement, s.Assign):
            target, op, value = statement.target, statement.op, statement.value
        else:
            return
        variable = s.base_of(target)
        if variable is None or variable in (taken or ()):
            return
        if isinstance(statement, s.Declare):
            self.types[variable] = statement.type
        if value is not None:
            self.definitions[variable].append(Definition(target, op, value, guards, statement))

    @property
    def tests_for_nan(self) -> bool:
        """Whether the program may itself deal with missing values."""
        return "is_nan" in show_program(self.program)

    def sole_value(self, variable: str) -> Expr | None:
        """The value of a variable that is assigned once, whole and unconditionally."""
        match self.definitions.get(variable):
            case [Definition(Expr("name"), "=", value, ())]:
                return value
        return None

    def roots(self, *exprs: Expr, summaries: bool = True) -> set[str]:
        """All the variables behind values. Without `summaries`, `sd(y)` does not count as `y`."""
        found: set[str] = set()
        pending = list(exprs)
        while pending:
            node = pending.pop()
            if node.op == "call":
                summary = node.text in _SUMMARIES and len(node.args) == 1
                if node.text in _SHAPES or (summary and not summaries):
                    continue
                found |= {RANDOM} if node.text.endswith("_rng") else set()
            if node.op == "name" and node.text not in found:
                found.add(node.text)
                pending += self._sources.get(node.text, ())
            pending += node.args
        return found

    @cached_property
    def _sources(self) -> dict[str, list[Expr]]:
        sources: dict[str, list[Expr]] = defaultdict(list)
        program = self.program
        for variable, definitions in self.definitions.items():
            for each in definitions:
                conditions = (g.condition if isinstance(g, s.While) else g for g in each.guards)
                sources[variable] += [each.value, *each.target.args[1:]]
                sources[variable] += [g for g in conditions if isinstance(g, Expr)]
        for _, guards in s.leaves((*program.transformed_parameters, *program.model)):
            for loop in guards:
                if isinstance(loop, s.For) and loop.over.op != "slice":
                    sources[loop.variable].append(loop.over)
        return sources

    def parameters_of(self, *exprs: Expr) -> list[str]:
        """The parameters behind values, in the order of their declaration."""
        roots = self.roots(*exprs)
        return [name for name in self.parameters if name in roots]

    def data_of(self, *exprs: Expr, summaries: bool = True) -> set[str]:
        """The data behind values."""
        return self.roots(*exprs, summaries=summaries) & set(self.data)

    def rank(self, expr: Expr) -> int | None:
        """The number of axes, or None where that takes more of Stan's type system to tell."""
        if expr.op == "literal":
            return 0
        if expr.op == "name":
            if expr.text in self.types:
                return len(self.types[expr.text].shape)
            return None if expr.text in self._sources else 0  # A loop's counter.
        if expr.op == "slice":
            return 1
        ranks = [self.rank(arg) for arg in expr.args]
        known = [rank for rank in ranks if rank is not None]
        if len(known) < len(ranks):
            return None
        if expr.op == "index":
            return known[0] - known[1:].count(0)
        if expr.op == "*" and min(known) > 0:
            return 1 if sorted(known) == [1, 2] else 2 if known == [2, 2] else None
        if (
            expr.op in ("+", "-", "*", "/", ".*", "./", "^", ".^", "prefix", "?")
            or expr.text == "'"
        ):
            return max(known)
        if expr.op == "call" and expr.text in ELEMENTWISE:
            return max(known, default=0)
        return 0 if expr.op == "call" and expr.text in (*_SUMMARIES, "sum", "dot_product") else None
