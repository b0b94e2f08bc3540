"""Whether a quantity might have had either sign. If not, its direction is no finding."""

import re

from bayesreport.language.parser import parse_expression
from bayesreport.language.printer import show
from bayesreport.language.syntax import Expr
from bayesreport.model.description import Model, Prior
from bayesreport.model.families import FAMILIES
from bayesreport.project.schema import Project
from bayesreport.results.quantities import SCALE_NAME, Quantities

_COEFFICIENT = re.compile(r"b([_\[]|$)|beta|Intercept$")
_LOGARITHM = re.compile(r"log|lp|ll|ln", re.IGNORECASE)
_POSITIVE = ("simplex", "positive_ordered", "cov_matrix")


def _spans_zero(prior: Prior) -> bool:
    family = FAMILIES.get(prior.family)
    if prior.role == "scale" or prior.constraint in _POSITIVE or prior.family == "dirichlet":
        return False
    if family and family.support in ("positive", "unit", "count"):
        return False
    return all(
        bound is None or (not isinstance(bound, str) and sign * bound > 0)
        for side, sign in (("lower", -1), ("upper", 1))
        for bound in (getattr(prior, side), prior.arguments.get(side))
    )


def allows_either_sign(name: str, table: Quantities, model: Model | None, project: Project) -> bool:
    """Shown by its draws, its prior or its formula, or said by the author."""

    def adds_a_signed_term(expr: Expr) -> bool:
        if expr.op in ("+", "-", "prefix") and expr.text != "!":
            return any(map(adds_a_signed_term, expr.args))
        term = show(expr).replace(" ", "")
        return table.varies(term) and allows_either_sign(term, table, model, project)

    about = project.about(name)
    if not table[name].one_sided:
        return True
    if table.summary.discrete[table.positions[name]]:
        return False
    prior = model.prior_of(name) if model else None
    if prior:
        return _spans_zero(prior) and (prior.family != "unrecognised" or prior.role == "effect")
    if about.expect in ("positive", "negative") or about.unit == "percentage points":
        return True
    if about.formula:
        expr = parse_expression(about.formula, "A formula")
        difference = expr.op == "-" and all(side.names for side in expr.args)
        return difference or adds_a_signed_term(expr)
    # With no model, only names are left. Few things but logarithms are negative by definition.
    if not (table[name].positive or (model and model.sampled is not None)):
        return not _LOGARITHM.search(name)
    return bool(_COEFFICIENT.match(name)) and not SCALE_NAME.search(name)
