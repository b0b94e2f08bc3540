"""Text to syntax tree."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args
from platformdirs import user_cache_path

from bayesreport import limits
from bayesreport.errors import ReportError
from bayesreport.files import read_text
from bayesreport.language import syntax as s
from bayesreport.language.syntax import NONE, Body, Expr
from bayesreport.model.listing import tidy, without_comments

_INCLUDE = re.compile(r"""\s*#\s*include\s+["<']?([^">']+?)[">']?\s*$""")
_MOST_INCLUDES = 200


class _TooDeep(Exception):
    pass


def _node(op: str, *args: Expr | None, text: str = "") -> Expr:
    children = tuple(arg or NONE for arg in args)
    depth = 1 + max((child.depth for child in children), default=0)
    if depth > limits.NESTING:
        raise _TooDeep
    return Expr(op, children, str(text), depth)


def _body(*statements: Any) -> Body:
    """Declarations come in lists, and a scope that is a whole body needs no scope of its own."""
    flat = [
        each for item in statements if item for each in (item if isinstance(item, list) else [item])
    ]
    return flat[0].body if len(flat) == 1 and isinstance(flat[0], s.Block) else tuple(flat)


@v_args(inline=True)
class _Build(Transformer[Token, Any]):
    def program(self, *blocks: tuple[str, Any]) -> list[tuple[str, Any]]:
        return list(blocks)

    def block(self, title: str, *statements: Any) -> tuple[str, Body]:
        return "_".join(title.split()), _body([], *statements, s.Simple(""))[:-1]

    def functions(self, *functions: s.Function) -> tuple[str, tuple[s.Function, ...]]:
        return "functions", functions

    def function(self, returns: str, name: str, *rest: Any) -> s.Function:
        body = rest[-1].body if isinstance(rest[-1], s.Block) else None
        return s.Function(returns, str(name), tuple(x for x in rest if isinstance(x, tuple)), body)

    def formal(self, type: str, name: str) -> tuple[str, str]:
        return type, str(name)

    def unsized(self, *words: str) -> str:
        return re.sub(r"(\w+) (\[[ ,]*\])$", r"array \2 \1", " ".join(words))

    def declare(self, type: s.Type, *variables: Any) -> list[s.Declare]:
        return [s.Declare(n, replace(type, dims=d or type.dims), v) for n, d, v in variables]

    def variable(self, name: str, dims: Any, _: Any, value: Expr | None) -> Any:
        return str(name), dims, value

    def type(self, dims: Any, base: str, bounds: Any, sizes: Any) -> s.Type:
        return s.Type(base, dims or (), sizes or (), bounds or ())

    def tuple_type(self, dims: Any, *members: s.Type) -> s.Type:
        return s.Type("tuple", dims or (), members=members)

    def base(self, word: str) -> str:
        return str(word)

    def bound(self, side: str, _: str, value: Expr) -> tuple[str, Expr]:
        return str(side), value

    def sizes(self, items: tuple[Expr, ...]) -> tuple[Expr, ...]:
        return items

    def assign(self, target: Expr, op: str, value: Expr) -> s.Assign:
        return s.Assign(target, str(op), value)

    def tilde(self, subject: Expr, family: str, args: Any, truncation: Any) -> s.Tilde:
        return s.Tilde(subject, str(family), args or (), tuple(b or NONE for b in truncation or ()))

    def bare(self, value: Expr) -> s.Simple:
        return s.Simple("", value)

    def jump(self, word: str) -> s.Simple:
        return s.Simple(str(word))

    def return_(self, value: Expr | None) -> s.Simple:
        return s.Simple("return", value or NONE)

    def for_(self, variable: str, over: Expr, body: Any) -> s.For:
        return s.For(str(variable), over, _body(body))

    def while_(self, condition: Expr, body: Any) -> s.While:
        return s.While(condition, _body(body))

    def if_(self, condition: Expr, body: Any, otherwise: Any) -> s.If:
        return s.If(condition, _body(body), _body(otherwise))

    def scope(self, *statements: Any) -> s.Block:
        return s.Block(_body(*statements))

    def profile(self, _: str, scope: s.Block) -> s.Block:
        return scope

    def empty(self) -> None:
        return None

    def conditional(self, *args: Expr) -> Expr:
        return _node("?", *args)

    def binary(self, left: Expr, op: str, right: Expr) -> Expr:
        if op in ("+", "-") and left.op in ("+", "-") and left.depth >= limits.NESTING:
            left = s.total(list(s.addends(left)))
        return _node(str(op), left, right)

    def prefix(self, op: str, value: Expr) -> Expr:
        return _node("prefix", value, text=op)

    def transposed(self, value: Expr) -> Expr:
        return _node("postfix", value, text="'")

    def member(self, value: Expr, position: str) -> Expr:
        return _node("postfix", value, text=position)

    def indexed(self, base: Expr, *indices: Expr | None) -> Expr:
        return _node("index", base, *(index or self.slice(None, None) for index in indices))

    def slice(self, low: Expr | None, high: Expr | None) -> Expr:
        return _node("slice", low, high)

    def literal(self, text: str) -> Expr:
        return _node("literal", text=text)

    def name(self, text: str) -> Expr:
        return _node("name", text=text)

    def call(self, function: str, first: Any, rest: Any) -> Expr:
        return _node("call", *first or (), *rest or (), text=function)

    def row(self, items: Any) -> Expr:
        return _node("[", *items or ())

    def array(self, items: Any) -> Expr:
        return _node("{", *items)

    def _tuple(self, first: Expr, rest: Any) -> Expr:
        return _node("(", first, *rest or ())

    def _all(self, *items: Any) -> Any:
        return items

    tuple_, items, bounds, truncation = _tuple, _all, _all, _all


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    # Building the tables takes a third of a second. Lark does so again if its file is stale.
    folder = user_cache_path("bayesreport")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = str(folder / "grammar")
    return Lark(grammar, parser="lalr", start=["program", "expr"], transformer=_Build(), cache=kept)


def _lines(path: Path, folders: tuple[Path, ...], seen: list[Path]) -> Iterator[tuple[str, str]]:
    """Each line with its includes expanded, and where it came from."""
    seen.append(path)
    for number, line in enumerate(
        without_comments(read_text(path, limits.TEXT_BYTES)).split("\n"), 1
    ):
        where = f"{path}, line {number}"
        if not (include := _INCLUDE.match(line)):
            yield line, where
            continue
        candidates = (folder / include[1].lstrip("/") for folder in (*folders, path.parent))
        found = next((each for each in candidates if each.is_file()), None)
        if found is None:
            raise ReportError(f"{where}: the included file {include[1]} was not found.")
        if (
            len(seen) > _MOST_INCLUDES
            or sum(each.stat().st_size for each in seen) > limits.TEXT_BYTES
        ):
            raise ReportError(
                f"{where}: the includes are too many or too long. Does one include itself?"
            )
        yield from _lines(found, folders, seen)


def _parse(text: str, start: str, places: list[str]) -> Any:
    try:
        return _parser().parse(text, start)
    except _TooDeep:
        raise ReportError(
            f"{places[0]}: an expression is nested over {limits.NESTING} deep."
        ) from None
    except UnexpectedInput as error:
        line = min(max(error.line, 1), len(places))
        if not isinstance(error, UnexpectedToken):
            cause = f"the character {text[error.pos_in_stream or 0]!r} is not allowed here"
        elif error.token.type == "$END":
            cause = "the text ends too soon; is a bracket left open?"
        else:
            options = error.interactive_parser.choices() if error.interactive_parser else ()
            hint = "; is a semicolon missing before it?" if "SEMICOLON" in options else ""
            cause = f"{error.token[:30]!r} was not expected{hint}"
        raise ReportError(
            f"{places[line - 1]}: {cause}{'' if cause.endswith('?') else '.'}"
        ) from None


def _depth(body: Body) -> int:
    deepest, pending = 0, [(statement, 1) for statement in body]
    while pending:
        statement, depth = pending.pop()
        deepest = max(deepest, depth)
        inner = (*getattr(statement, "body", ()), *getattr(statement, "otherwise", ()))
        pending += [(each, depth + 1) for each in inner]
    return deepest


def parse_program(text: str, places: list[str] | None = None) -> s.Program:
    """Parse a program that has no includes."""
    places = places or [f"The program, line {n + 1}" for n in range(text.count("\n") + 1)]
    file = places[0].rpartition(",")[0]
    if len(text) > limits.TEXT_BYTES:
        raise ReportError(f"{file} is longer than the limit of {limits.TEXT_BYTES:,} characters.")
    blocks = _parse(without_comments(text), "program", places)
    if len(dict(blocks)) < len(blocks) or not blocks:
        raise ReportError(f"{file} {'has the same block twice' if blocks else 'has no blocks'}.")
    program = s.Program(**dict(blocks))
    bodies = [body for title, body in blocks if title != "functions"]
    if (
        max(map(_depth, [(), *bodies, *(f.body or () for f in program.functions)]))
        > limits.NESTING // 2
    ):
        raise ReportError(f"{file}: blocks are nested over {limits.NESTING // 2} deep.")
    return program


def read_program(path: Path) -> tuple[s.Program, str]:
    """The program, and its text with the includes expanded and the comments removed."""
    lines, places = zip(*_lines(path, (path.parent,), []), strict=True)
    return parse_program("\n".join(lines), list(places)), tidy("\n".join(lines))


def parse_expression(text: str, where: str) -> Expr:
    """Parse a formula or a distribution."""
    if len(text) > limits.FORMULA_CHARACTERS:
        raise ReportError(f"{where} is longer than {limits.FORMULA_CHARACTERS:,} characters.")
    expr: Expr = _parse(text.replace("−", "-"), "expr", [where] * (text.count("\n") + 1))
    return expr
