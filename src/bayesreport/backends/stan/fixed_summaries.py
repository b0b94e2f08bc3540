"""A program whose means, SDs and ranges of the data keep their values when the data are set."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from bayesreport.language import syntax as s

ORIGINAL = "br_original_"
"""What precedes the name of each variable's unchanged copy."""
_SUMMARIES = ("mean", "sd", "variance", "min", "max", "quantile")


def _each_expression(node: Any, change: Callable[[s.Expr], s.Expr]) -> Any:
    if isinstance(node, s.Expr):
        return node.map(change)
    if isinstance(node, tuple):
        return tuple(_each_expression(each, change) for each in node)
    if isinstance(node, s.Statement | s.Type):
        parts = {f.name: _each_expression(getattr(node, f.name), change) for f in fields(node)}
        return replace(node, **parts)
    return node


def _unbounded(statement: s.Statement) -> s.Body | None:
    if isinstance(statement, s.Declare):
        return (replace(statement, type=replace(statement.type, bounds=())),)
    return None


def with_fixed_summaries(program: s.Program) -> tuple[s.Program, bool]:
    """The data lose their bounds. True if the program then also needs the unchanged copies."""
    data, derived = (s.rebuild(b, _unbounded) for b in (program.data, program.transformed_data))
    known, fixed = s.declared((*data, *derived)), []

    def copied(node: s.Expr) -> s.Expr:
        return s.name(ORIGINAL + node.text) if node.op == "name" and node.text in known else node

    def held(node: s.Expr) -> s.Expr:
        summary = node.op == "call" and node.text in _SUMMARIES and node.args
        # With two arguments, min and max compare numbers and summarise nothing.
        if not summary or (node.text in ("min", "max") and len(node.args) > 1):
            return node
        indices = {n for e in node.walk() if e.op == "index" for i in e.args[1:] for n in i.names}
        if not node.names - indices <= set(known):
            return node
        fixed.append(node)
        return node.map(copied)

    def copy(block: s.Body) -> s.Body:
        return tuple(
            replace(each, name=ORIGINAL + each.name) if isinstance(each, s.Declare) else each
            for each in _each_expression(block, copied)
        )

    blocks = (derived, program.transformed_parameters, program.model)
    own, transformed, model = _each_expression(blocks, held)
    if fixed:
        data, own = (*data, *copy(data)), (*copy(derived), *own)
    changed = replace(
        program, data=data, transformed_data=own, transformed_parameters=transformed, model=model
    )
    return changed, bool(fixed)
