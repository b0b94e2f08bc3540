"""An expression as mathematics."""

import re

from bayesreport.language import syntax as s
from bayesreport.language.printer import PRECEDENCE, precedence
from bayesreport.language.syntax import Expr
from bayesreport.model import latex

_SIGNS = {"*": r"\,", ".*": r"\odot", "./": r"\oslash", "==": "=", "!=": r"\neq", "<=": r"\leq"}


_SIGNS |= {
    ">=": r"\geq",
    "&&": r"\land",
    "||": r"\lor",
    "%": r"\bmod",
    "\\": r"\backslash",
    "%/%": r"\div",
}


_FUNCTIONS = {"inv_logit": r"\mathrm{logit}^{-1}", "Phi": r"\Phi", "to_vector": r"\mathrm{vec}"}


def bracketed(expr: Expr, least: int) -> str:
    return f"({to_latex(expr)})" if precedence(expr) < least else to_latex(expr)


def _index(expr: Expr) -> str:
    """`j[n]` stays on the line within a subscript."""
    if expr.op == "index":
        return f"{to_latex(expr.args[0])}[{','.join(map(_index, expr.args[1:]))}]"
    return to_latex(expr)


def to_latex(expr: Expr) -> str:
    """An expression as mathematics."""
    op, args, level = expr.op, expr.args, precedence(expr)
    if op == "name":
        return latex.symbol(expr.text)
    if op == "literal":
        return (
            latex.numeral(float(expr.text)) if re.fullmatch(r"[\d.eE+-]+", expr.text) else r"\cdots"
        )
    if op == "index":
        indices = [*map(_index, args[1:])]
        if args[0].op == "name":
            return latex.symbol(args[0].text, *indices)
        return f"({to_latex(args[0])})_{{{','.join(indices)}}}"
    if op == "slice":
        return (
            r"\cdot "
            if args == (s.NONE, s.NONE)
            else "{:}".join(bracketed(end, PRECEDENCE["*"]) for end in args)
        )
    if op == "prefix" and expr.text == "+":
        return bracketed(args[0], level)
    if op == "prefix":
        return {"!": r"\neg "}.get(expr.text, expr.text) + bracketed(args[0], level)
    if op == "postfix":
        return f"{{{bracketed(args[0], level)}}}" + (r"^{\top}" if expr.text == "'" else expr.text)
    if op in ("^", ".^") or (expr.text in ("pow", "square") and args):
        power = to_latex(args[1]) if args[1:] else "2"
        return f"{{{bracketed(args[0], PRECEDENCE['^'] + 1)}}}^{{{power}}}"
    if op == "?":
        return (
            rf"({to_latex(args[1])}\text{{ if }}{to_latex(args[0])}\text{{, else"
            rf" }}{to_latex(args[2])})"
        )
    if op in PRECEDENCE:
        left, right = bracketed(args[0], level), bracketed(args[1], level + 1)
        scientific = args[1].op == "literal" and "times" in right and op == "/"
        right = f"({right})" if right.startswith("-") or scientific else right
        # Side by side, `a / b c` would read as a division by both.
        left = f"({left})" if op == "*" and args[0].op == "/" else left
        return (
            rf"{left} \times {right}"
            if op == "*" and right.lstrip("{")[0].isdigit()
            else f"{left} {_SIGNS.get(op, op)} {right}"
        )
    listed = ",\\ ".join([to_latex(arg) for arg in args])
    if op != "call":
        return listed and f"({listed})"
    if expr.text == "diag_pre_multiply" and len(args) == 2:
        return rf"\mathrm{{diag}}({to_latex(args[0])}) \, {bracketed(args[1], PRECEDENCE['*'])}"
    if expr.text == "sqrt":
        return rf"\sqrt{{{listed}}}"
    return _FUNCTIONS.get(expr.text, rf"\mathrm{{{latex.escape_text(expr.text)}}}") + f"({listed})"
