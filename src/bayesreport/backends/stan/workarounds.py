"""Changes to a program that keep its meaning, and avoid what the embedded engine gets wrong.

`benchmarks/engine.py` finds these faults by comparing the engine with CmdStan.
"""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import lru_cache

from bayesreport.errors import NotDerivable
from bayesreport.language import syntax as s
from bayesreport.language.parser import parse_program
from bayesreport.language.printer import show_program
from bayesreport.language.syntax import Expr
from bayesreport.reasons import Reason

_DEFINED = re.compile(r"\b(?!(?:for|if|while|br_\w+)\b)\w+\s*\((?:[^()]|\([^()]*\))*\)\s*\{")
_FORMAL = re.compile(r"(?:data )?(?:array \[([ ,]*)\] )?(int|real|vector|row_vector|matrix)")
_SIZES = {"vector": ("rows",), "row_vector": ("cols",), "matrix": ("rows", "cols")}


@lru_cache(maxsize=32)
def prepared(code: str) -> str:
    """The text for the engine. A program that needs no change keeps its own."""
    if "int_step" in code and not re.search(r"\bint\s+int_step\b", code):
        code = _with_int_step(code)
    if "_rng" not in code or not _DEFINED.search(code):
        return code
    program = parse_program(code)
    random = set(_random_arguments(program))
    if not random:
        return code
    functions = tuple(_copying(function, random) for function in program.functions)
    return show_program(replace(program, functions=functions))


def _with_int_step(code: str) -> str:
    renamed, count = re.subn(r"\bint_step\s*\(", "br_int_step(", code)
    if not count:
        return code
    program = parse_program(renamed)
    own = parse_program("functions { int br_int_step(real x) { return x > 0; } }").functions
    return show_program(replace(program, functions=(*own, *program.functions)))


def _values(program: s.Program) -> Iterator[Expr]:
    pending = [each for block in fields(program)[1:] for each in getattr(program, block.name)]
    pending += [each for function in program.functions for each in function.body or ()]
    while pending:
        statement = pending.pop()
        yield from s.expressions(statement)
        parts = (getattr(statement, part, None) for part in ("target", "over", "condition"))
        yield from filter(None, parts)
        yield from statement.type.shape if isinstance(statement, s.Declare) else ()
        pending += [*getattr(statement, "body", ()), *getattr(statement, "otherwise", ())]


def _random_arguments(program: s.Program) -> Iterator[tuple[str, int]]:
    """Each function of the program, with each position at which it is given a fresh draw."""
    own = {function.name for function in program.functions}
    for node in (node for value in _values(program) for node in value.walk()):
        for position, arg in enumerate(node.args if node.op == "call" and node.text in own else ()):
            if any(each.op == "call" and each.text.endswith("_rng") for each in arg.walk()):
                yield node.text, position


def _copying(function: s.Function, random: set[tuple[str, int]]) -> s.Function:
    """stanli may draw an argument afresh at each use, and never does so with a local variable."""
    parameters, copies = list(function.parameters), []
    for position, (type, name) in enumerate(function.parameters):
        if (function.name, position) not in random or function.body is None:
            continue
        if not (form := _FORMAL.fullmatch(type)):
            redrawn = Reason("argument_redrawn", name, function.name)
            raise NotDerivable(Reason("needs_cmdstan", redrawn))
        given = element = s.name(f"br_{name}")
        dims = []
        for _ in range(0 if form[1] is None else 1 + form[1].count(",")):
            dims.append(s.call("size", element))
            element = Expr("index", (element, s.number(1)))
        sizes = tuple(s.call(size, element) for size in _SIZES.get(form[2], ()))
        parameters[position] = (type, given.text)
        copies.append(s.Declare(name, s.Type(form[2], tuple(dims), sizes), given))
    if not copies:
        return function
    return replace(function, parameters=tuple(parameters), body=(*copies, *(function.body or ())))
