"""The syntax tree of a Stan program."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce


@dataclass(frozen=True)
class Expr:
    """`op` is an operator's own symbol, or one of these.

    `name`, `literal` and `call` carry `text`. `index` has the base and then the indices, where a
    `slice` has two bounds, each perhaps `none`. `prefix` and `postfix` carry the operator as
    `text`. `?` is the conditional, and `{`, `[` and `(` are arrays, rows and tuples.
    """

    op: str
    args: tuple["Expr", ...] = ()
    text: str = ""
    depth: int = field(default=0, compare=False)

    def walk(self) -> Iterator["Expr"]:
        """This expression and all within it."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node.args))

    @property
    def names(self) -> set[str]:
        """The variables that it mentions."""
        return {node.text for node in self.walk() if node.op == "name"}

    def map(self, change: Callable[["Expr"], "Expr"]) -> "Expr":
        """Rebuild from the leaves up."""
        return change(replace(self, args=tuple([arg.map(change) for arg in self.args])))


NONE = Expr("none")
_LONGEST_SUM = 100


def name(text: str) -> Expr:
    """A variable."""
    return Expr("name", text=text)


def call(function: str, *args: Expr) -> Expr:
    """A function call."""
    return Expr("call", args, function)


def number(value: float) -> Expr:
    """A literal."""
    literal = Expr("literal", text=repr(abs(value)))
    return Expr("prefix", (literal,), "-") if value < 0 else literal


def addends(expr: Expr, negative: bool = False) -> Iterator[Expr]:
    """The terms of a sum, each with its sign."""
    if expr.op in ("+", "-"):
        yield from addends(expr.args[0], negative)
        yield from addends(expr.args[1], negative != (expr.op == "-"))
    else:
        yield Expr("prefix", (expr,), "-", expr.depth + 1) if negative else expr


def total(terms: Sequence[Expr]) -> Expr:
    """A sum. A very long one is bracketed in groups, since trees are walked by recursion."""
    if len(terms) > _LONGEST_SUM:
        return total([total(terms[i : i + 32]) for i in range(0, len(terms), 32)])
    return reduce(lambda a, b: Expr("+", (a, b), depth=1 + max(a.depth, b.depth)), terms)


@dataclass(frozen=True)
class Type:
    """`array[dims] base<bounds>[sizes]`. A tuple has `members`."""

    base: str
    dims: tuple[Expr, ...] = ()
    sizes: tuple[Expr, ...] = ()
    bounds: tuple[tuple[str, Expr], ...] = ()
    members: tuple["Type", ...] = ()

    @property
    def shape(self) -> tuple[Expr, ...]:
        """The size of every axis."""
        square = len(self.sizes) == 1 and ("matrix" in self.base or "cholesky" in self.base)
        return (*self.dims, *self.sizes * (2 if square else 1))

    @property
    def unconstrained(self) -> "Type":
        """The same shape, with no bounds or joint constraint."""
        sizes = self.shape[len(self.dims) :]
        plain = self.base in ("int", "real", "row_vector", "tuple") or "complex" in self.base
        base = self.base if plain else "vector" if len(sizes) == 1 else "matrix"
        return Type(base, self.dims, sizes, (), tuple(each.unconstrained for each in self.members))

    def bound(self, side: str) -> Expr | None:
        """The `lower` or `upper` bound."""
        return dict(self.bounds).get(side)


@dataclass(frozen=True, eq=False)
class Declare:
    """A variable's declaration."""

    name: str
    type: Type
    value: Expr | None = None


@dataclass(frozen=True, eq=False)
class Assign:
    """An assignment, which includes `target +=`."""

    target: Expr
    op: str
    value: Expr


@dataclass(frozen=True, eq=False)
class Tilde:
    """A distribution statement. A truncation has two bounds, each perhaps `none`."""

    subject: Expr
    family: str
    args: tuple[Expr, ...]
    truncation: tuple[Expr, ...] = ()


@dataclass(frozen=True, eq=False)
class For:
    """A loop over a `slice`, or over a container."""

    variable: str
    over: Expr
    body: "Body"


@dataclass(frozen=True, eq=False)
class While:
    """A loop on a condition."""

    condition: Expr
    body: "Body"


@dataclass(frozen=True, eq=False)
class If:
    """A branch."""

    condition: Expr
    body: "Body"
    otherwise: "Body" = ()


@dataclass(frozen=True, eq=False)
class Block:
    """A scope."""

    body: "Body"


@dataclass(frozen=True, eq=False)
class Simple:
    """A call by itself, or `return`, `break` or `continue`. Generated code is all `keyword`."""

    keyword: str
    value: Expr = NONE


Statement = Declare | Assign | Tilde | For | While | If | Block | Simple
Body = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Function:
    """A user-defined function. A forward declaration has no body."""

    returns: str
    name: str
    parameters: tuple[tuple[str, str], ...]
    """Each one's type and name."""
    body: Body | None


@dataclass(frozen=True, eq=False)
class Program:
    """The blocks, in their order."""

    functions: tuple[Function, ...] = ()
    data: Body = ()
    transformed_data: Body = ()
    parameters: Body = ()
    transformed_parameters: Body = ()
    model: Body = ()
    generated_quantities: Body = ()


Guard = For | While | Expr
"""What encloses a statement: a loop, or a condition that holds."""
REACHED = "<reached>"
"""A call of this stands for the condition that no `break` or `continue` has skipped a statement."""


def _jumps(body: Body, keyword: str) -> list[Expr]:
    """What the jumps of the loop around `body` depend on."""
    found = []
    for statement in body:
        if isinstance(statement, Simple) and statement.keyword == keyword:
            found.append(NONE)
        elif isinstance(statement, If):
            inner = _jumps((*statement.body, *statement.otherwise), keyword)
            found += [statement.condition, *inner] if inner else []
        elif isinstance(statement, Block):
            found += _jumps(statement.body, keyword)
    return found


def leaves(
    body: Body, guards: tuple[Guard, ...] = ()
) -> Iterator[tuple[Statement, tuple[Guard, ...]]]:
    """Each statement that holds no others, with what encloses it."""
    for statement in body:
        match statement:
            case For() | While():
                stops = _jumps(statement.body, "break")
                reached = [call(REACHED, *stops)] * bool(stops)
                yield from leaves(statement.body, (*guards, statement, *reached))
            case If(condition):
                yield from leaves(statement.body, (*guards, condition))
                yield from leaves(statement.otherwise, (*guards, Expr("prefix", (condition,), "!")))
            case Block():
                yield from leaves(statement.body, guards)
            case _:
                yield statement, guards
        if guards and (skips := _jumps((statement,), "continue")):
            plain = isinstance(statement, If) and len(skips) == 2 and not statement.otherwise
            guards += (Expr("prefix", (skips[0],), "!") if plain else call(REACHED, *skips),)


def rebuild(body: Body, change: Callable[[Statement], Body | None]) -> Body:
    """Replace each statement for which `change` returns statements, and look inside the others."""
    result: list[Statement] = []
    for statement in body:
        if (changed := change(statement)) is not None:
            result += changed
        elif isinstance(statement, If):
            branches = (rebuild(branch, change) for branch in (statement.body, statement.otherwise))
            result.append(If(statement.condition, *branches))
        elif isinstance(statement, For | While | Block):
            result.append(replace(statement, body=rebuild(statement.body, change)))
        else:
            result.append(statement)
    return tuple(result)


def declared(body: Body) -> dict[str, Type]:
    """The variables declared at the top level of a block."""
    return {each.name: each.type for each in body if isinstance(each, Declare)}


def expressions(statement: Statement) -> tuple[Expr, ...]:
    """The values that a leaf statement reads."""
    if isinstance(statement, Tilde):
        return (statement.subject, *statement.args, *statement.truncation)
    value = getattr(statement, "value", None)
    return () if value is None else (value,)


def base_of(expr: Expr) -> str | None:
    """The variable of which an expression is the whole or a part, perhaps reshaped."""
    reshaping = (
        "to_vector",
        "to_row_vector",
        "to_array_1d",
        "transpose",
        "col",
        "row",
        "head",
        "tail",
        "segment",
    )
    while expr.op in ("index", "postfix") or (
        expr.op == "call" and expr.text in reshaping and expr.args
    ):
        expr = expr.args[0]
    return expr.text if expr.op == "name" else None
