"""Syntax tree to Stan, in one canonical layout."""

import re
from dataclasses import fields

from bayesreport.language import syntax as s
from bayesreport.language.syntax import Body, Expr

_LEVELS = ("?", "||", "&&", "== !=", "< <= > >=", "+ -", "* / % .* ./", "\\ %/%", "prefix", "^ .^")
PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS) for op in ops.split()}
DENSITY = re.compile(r"(\w+)_(lu?p[dm]f|lc?cdf|cdf)")
_CLOSING = {"[": "]", "{": "}", "(": ")"}


def precedence(expr: Expr) -> int:
    """How tightly an expression binds."""
    return PRECEDENCE.get(expr.op, len(_LEVELS))


def _within(expr: Expr, least: int) -> str:
    return f"({show(expr)})" if precedence(expr) < least else show(expr)


def _listed(items: tuple[Expr, ...]) -> str:
    return ", ".join([show(item) for item in items])


def show(expr: Expr) -> str:
    """With only the brackets that it needs."""
    op, args, level = expr.op, expr.args, precedence(expr)
    if op in ("name", "literal", "none"):
        return expr.text
    if op == "call":
        if DENSITY.fullmatch(expr.text) and len(args) > 1:
            return f"{expr.text}({show(args[0])} | {_listed(args[1:])})"
        return f"{expr.text}({_listed(args)})"
    if op == "index":
        return f"{_within(args[0], level)}[{_listed(args[1:])}]"
    if op == "slice":
        return f"{_within(args[0], 1)}:{_within(args[1], 1)}"
    if op == "prefix":
        return expr.text + _within(args[0], level)
    if op == "postfix":
        return _within(args[0], level) + expr.text
    if op == "?":
        return f"{_within(args[0], 1)} ? {_within(args[1], 1)} : {show(args[2])}"
    if op in _CLOSING:
        return f"{op}{_listed(args)}{',' * (op == '(' and len(args) == 1)}{_CLOSING[op]}"
    rightward = op in ("^", ".^")
    return f"{_within(args[0], level + rightward)} {op} {_within(args[1], level + (not rightward))}"


def show_type(type: s.Type) -> str:
    """A declaration's type."""
    bounds = ", ".join(f"{side}={_within(value, PRECEDENCE['+'])}" for side, value in type.bounds)
    text = f"tuple({', '.join(map(show_type, type.members))})" if type.members else type.base
    text += f"<{bounds}>" * bool(bounds) + f"[{_listed(type.sizes)}]" * bool(type.sizes)
    return f"array[{_listed(type.dims)}] {text}" if type.dims else text


def _braced(body: Body) -> str:
    lines = [f"  {line}\n" for each in body for line in show_statement(each).split("\n")]
    return "{\n" + "".join(lines) + "}"


def show_statement(statement: s.Statement) -> str:
    """One statement, over several lines if it holds others."""
    match statement:
        case s.Declare(name, type, value):
            return f"{show_type(type)} {name}{f' = {show(value)}' if value else ''};"
        case s.Assign(target, op, value):
            return f"{show(target)} {op} {show(value)};"
        case s.Tilde(subject, family, args, truncation):
            cut = f" T[{_listed(truncation)}]" if truncation else ""
            return f"{show(subject)} ~ {family}({_listed(args)}){cut};"
        case s.For(variable, over, body):
            return f"for ({variable} in {show(over)}) {_braced(body)}"
        case s.While(condition, body):
            return f"while ({show(condition)}) {_braced(body)}"
        case s.If(condition, body, otherwise):
            return f"if ({show(condition)}) {_braced(body)}" + f" else {_braced(otherwise)}" * bool(
                otherwise
            )
        case s.Block(body):
            return _braced(body)
        case s.Simple(keyword, value):
            text = f"{keyword} {show(value)}".strip()
            return text if text.endswith((";", "}")) and value == s.NONE else f"{text};"


def show_program(program: s.Program) -> str:
    """Two programs that differ only in layout and comments print alike."""
    functions = "".join(
        f"{f.returns} {f.name}({', '.join(map(' '.join, f.parameters))})"
        + (";\n" if f.body is None else f" {_braced(f.body)}\n")
        for f in program.functions
    )
    blocks = [f"functions {{\n{functions}}}"] * bool(functions)
    for field in fields(program)[1:]:
        if body := getattr(program, field.name):
            blocks.append(f"{field.name.replace('_', ' ')} {_braced(body)}")
    return "\n".join(blocks) + "\n"
