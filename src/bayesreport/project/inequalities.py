"""What an inequality is about, and in which units its numbers are.

From format 2 of the project file they are in printed units, like every other number there. In
format 1 they are on the scale of the draws. A file with no format is read by its numbers.
"""

from typing import Literal

from bayesreport.language.parser import parse_expression
from bayesreport.language.syntax import Expr
from bayesreport.names import variable_of
from bayesreport.project.schema import Hypothesis, Project

COMPARISONS = ("<", "<=", ">", ">=")
_KEEPING_SCALE = ("abs", "fabs", "mean", "sum", "min", "max", "sd", "q")


def _nodes(expr: Expr) -> list[Expr]:
    """All its parts, but for indices."""
    inner = expr.args[:1] if expr.op == "index" else expr.args
    return [expr, *(node for arg in inner for node in _nodes(arg))]


def subjects(hypothesis: Hypothesis) -> set[str]:
    """The variables and quantities that a hypothesis is about."""
    if not hypothesis.inequality:
        return {hypothesis.quantity} if hypothesis.quantity else set()
    return names_in(hypothesis.inequality, "A hypothesis")


def names_in(formula: str, where: str = "A formula") -> set[str]:
    """The variables and quantities that it uses."""
    nodes = _nodes(parse_expression(formula, where))
    return {n.text.strip('"') for n in nodes if n.op == "name" or n.text.startswith('"')}


def scaled(hypothesis: Hypothesis, project: Project) -> list[str]:
    """The described quantities of a hypothesis that are printed in percent."""
    about = subjects(hypothesis)
    return sorted(
        name
        for name, described in project.described.items()
        if described.factor != 1
        and any(name in (s, variable_of(s)) or s == variable_of(name) for s in about)
    )


def _numbers(hypothesis: Hypothesis) -> list[float]:
    nodes = _nodes(parse_expression(hypothesis.inequality or "", "A hypothesis"))
    literals = (n.text for n in nodes if n.op == "literal" and n.text[-1] not in '"i')
    return [number for number in map(float, literals) if number]


def past_one(hypothesis: Hypothesis) -> bool:
    """Whether its numbers are all too large to be proportions."""
    return min(_numbers(hypothesis), default=0) > 1


def units(hypothesis: Hypothesis, project: Project) -> Literal["printed", "raw"] | None:
    """None where it is no inequality, or means the same in either."""
    if not hypothesis.inequality or not scaled(hypothesis, project):
        return None
    nodes = _nodes(parse_expression(hypothesis.inequality, "A hypothesis"))
    linear = all(
        n.op not in ("*", "/", "^") and (n.op != "call" or n.text in _KEEPING_SCALE) for n in nodes
    )
    factors = {project.about(name).factor for name in subjects(hypothesis)}
    if linear and len(factors) == 1 and not _numbers(hypothesis):
        return None
    if hypothesis.units:
        return hypothesis.units
    if project.format is None:
        return "printed" if past_one(hypothesis) else "raw"
    return "raw" if project.format == 1 else "printed"
