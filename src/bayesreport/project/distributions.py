"""Priors as the author writes them: `normal(0.98, 0.43)`."""

import math
from collections.abc import Mapping
from dataclasses import replace

from bayesreport.errors import ReportError
from bayesreport.language.operators import number_of
from bayesreport.language.parser import parse_expression
from bayesreport.model.description import Model, Prior
from bayesreport.model.families import FAMILIES
from bayesreport.names import suggestion

Changes = tuple[Prior, ...]
"""Priors that take the place of those of the same parameters."""

_ALIASES = {"lkj": "lkj_corr", "dnorm": "normal_precision", "dgamma": "gamma", "dunif": "uniform"}
_ALIASES |= {"dbeta": "beta", "dexp": "exponential", "laplace": "double_exponential"}
_UNSIGNED = ("mean", "location", "meanlog", "lower", "upper")


def parse_prior(text: str, like: Prior, where: str) -> Prior:
    """The prior that `text` states, with the name, bounds and constraint of `like`."""
    expr = parse_expression(text, where)
    name = _ALIASES.get(expr.text.lower(), expr.text.lower())
    like = replace(
        like, statement=None, from_outcome=False, autoscaled=False, approximated=False, level="top"
    )
    if name == "flat" and not expr.args:
        bounded = None not in (like.lower, like.upper) or like.role == "correlation"
        return replace(like, family="flat", arguments={}, proper=bounded)
    if name.startswith("half_") and like.lower in (0, None):
        name, like = name.removeprefix("half_"), replace(like, lower=0.0)
    if name.startswith("lkj") and like.constraint:
        name = "lkj_corr_cholesky" if like.constraint.startswith("cholesky") else "lkj_corr"
    if expr.op != "call" or name not in FAMILIES:
        hint = suggestion(name, FAMILIES, 'Write it as in "normal(0, 1)".')
        raise ReportError(f"{where}: {text} is not a known distribution.{hint}")
    arguments = FAMILIES[name].arguments
    values = [value for value in map(number_of, expr.args) if math.isfinite(value)]
    if not len(values) == len(expr.args) == len(arguments):
        raise ReportError(
            f"{where}: {name} takes {len(arguments)} numbers ({', '.join(arguments)})."
        )
    named = dict(zip(arguments, values, strict=True))
    for argument, value in named.items():
        if value <= 0 and argument not in _UNSIGNED and name != "skew_normal":
            raise ReportError(f"{where}: the {argument} of {name} must be positive.")
    if name == "uniform" and not values[0] < values[1]:
        raise ReportError(f"{where}: the lower limit of uniform must be below the upper.")
    return replace(like, family=name, arguments=dict(named), proper=True)


def parse_changes(settings: Mapping[str, str], model: Model, where: str) -> Changes:
    """A name may be a parameter, one of its elements, or a variable whose elements differ."""
    changes: list[Prior] = []
    for name, text in settings.items():
        name = name.replace(" ", "")
        matching = [prior for prior in model.priors if name in (prior.parameter, prior.variable)]
        matching = matching or [prior for prior in model.priors if name == prior.parameter_class]
        if not matching and "[" in name and (whole := model.prior_of(name)):
            matching = [replace(whole, parameter=name, covers=())]
        if not matching:
            known = [prior.parameter for prior in model.priors]
            hint = suggestion(name, known, f"The parameters are {', '.join(known[:20])}.")
            raise ReportError(f"{where} sets a prior on {name}, which is not a parameter.{hint}")
        for prior in matching:
            if prior.family == "unrecognised" or prior.level == "hierarchical":
                raise ReportError(
                    f"{where} cannot replace the prior of {name}, which is"
                    f" {prior.level.replace('top', prior.family)}. Write the change as another"
                    " program, under [[sensitivity.models]]."
                )
            changes.append(parse_prior(text, prior, f"{where}, {name}"))
    return tuple(changes)


def changed(model: Model, changes: Changes) -> Model:
    """The model under other priors. A changed element comes before the rest of its variable."""
    replaced = {prior.parameter for prior in changes}
    return replace(
        model, priors=(*changes, *(p for p in model.priors if p.parameter not in replaced))
    )
