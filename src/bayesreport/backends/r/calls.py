"""R's unevaluated expressions."""

import re
from collections.abc import Iterator

from bayesreport.rdata.objects import NULL, R

_SYNTACTIC = re.compile(r"(?:(?:[^\W\d_]|\.(?!\d))[\w.]*)?")


def _quoted(node: R) -> str:
    text = deparse(node)
    return f"`{text}`" if node.kind == "symbol" and not _SYNTACTIC.fullmatch(text) else text


def deparse(node: R) -> str:
    """A formula as R would print it."""
    if node.kind == "symbol":
        return str(node.value)
    if node.kind != "call":
        cells = [f'"{cell}"' if node.kind == "strings" else cell for cell in node.cells()]
        if len(cells) > 1:
            return f"c({', '.join(cells)})"
        return cells[0] if cells else "NULL" if node.kind == "null" else "…"
    head, args = deparse(node.value[0]), [*map(_quoted, node.value[1:])]
    if head == "(":
        return f"({args[0]})"
    if head in ("[", "[["):
        # R stores an empty index as it does NULL.
        indices = ", ".join("" if arg == "NULL" else arg for arg in args[1:])
        return f"{args[0]}{head}{indices}{']' * len(head)}"
    if head[:1].isalpha() or head.startswith(".") or len(args) > 2:
        named = (
            f"{tag} = {arg}" if tag else arg for tag, arg in zip(node.tags[1:], args, strict=True)
        )
        return f"{head}({', '.join(named)})"
    return (
        head + args[0]
        if len(args) == 1
        else (head if head in (":", "^", "/", "$", "::") else f" {head} ").join(args)
    )


def head(node: R) -> str:
    """The function that a call calls, without its package. Empty for anything else."""
    return deparse(node.value[0]).rpartition("::")[2] if node.kind == "call" else ""


def walk(node: R) -> Iterator[R]:
    """An expression and all the arguments within it."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += node.value[1:] if node.kind == "call" else ()


def symbols(node: R) -> set[str]:
    """The variables that an expression mentions."""
    return {each.value for each in walk(node) if each.kind == "symbol"}


def addends(node: R) -> list[R]:
    """The parts of a sum."""
    found, pending = [], [node]
    while pending:
        node = pending.pop()
        if head(node) in ("+", "("):
            pending += reversed(node.value[1:])
        elif head(node) == "-" and len(node.value) == 3 and node.value[2].kind == "numbers":
            pending.append(node.value[1])
        else:
            found.append(node)
    return found


def argument(call: R, name: str, position: int | None = None) -> R:
    """A call's argument, by its name or else by its place among those without one."""
    pairs = list(zip(call.tags[1:], call.value[1:], strict=True))
    unnamed = dict(enumerate(value for tag, value in pairs if not tag))
    found: R = dict(pairs).get(name, NULL if position is None else unnamed.get(position, NULL))
    return found
