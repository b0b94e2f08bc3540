"""The equations of a generalised linear multilevel model. Any other is left to its formula."""

import re

from bayesreport.backends.brms.data import category_names
from bayesreport.backends.brms.formula import (
    Coefficient,
    GroupTerm,
    Response,
    argument,
    coefficients,
    group_terms,
)
from bayesreport.backends.brms.rds import R, deparse
from bayesreport.fits.draws import Draws
from bayesreport.model import latex
from bayesreport.model.description import Equation

_FAMILIES = {
    "gaussian": ("Normal", "{mu}; {sigma}"),
    "student": ("Student-t", "{nu}; {mu}; {sigma}"),
    "lognormal": ("Lognormal", "{mu}; {sigma}"),
    "bernoulli": ("Bernoulli", "{mu}"),
    "binomial": ("Binomial", "{trials}; {mu}"),
    "poisson": ("Poisson", "{mu}"),
    "negbinomial": ("Negative binomial", "{mu}; {shape}"),
    "beta": ("Beta", r"{mu} \, {phi}; (1 - {mu}) \, {phi}"),
    "zero_inflated_binomial": ("Zero-inflated binomial", "{trials}; {mu}; {zi}"),
    "zero_inflated_poisson": ("Zero-inflated Poisson", "{mu}; {zi}"),
    "cumulative": ("", "{mu}"),
}
DEFAULT_LINKS = {"sigma": "log", "shape": "log", "phi": "log", "nu": "logm1", "zi": "logit"}
"""A family from R's own `stats` records no links but that of the mean."""
_LINKS = {
    **{
        name: rf"\mathrm{{{name}}}(%s)" for name in ("log", "logit", "probit", "cloglog", "cauchit")
    },
    "identity": "%s",
    "logm1": r"\mathrm{log}(%s - 1)",
    "inverse": "1 / %s",
    "sqrt": r"\sqrt{%s}",
}


def _own(head: str, term: GroupTerm, terms: list[GroupTerm], *indices: str) -> str:
    """A group-level symbol, which names its grouping where there are several."""
    if len({each.group for each in terms}) == 1:
        return latex.subscripted(head, term.prefix + term.coef, *indices)
    coef = latex.subscripted("", term.prefix + term.coef)[2:-1]
    return latex.subscripted(head, term.group, coef, *indices)


def _predictor(prefix: str, fixed: list[Coefficient], terms: list[GroupTerm]) -> str:
    def times(symbol: str, coef: str) -> str:
        return symbol if coef == "Intercept" else rf"{symbol} \, {latex.symbol(coef, 'i')}"

    parts = [
        times(latex.subscripted("b", prefix + each.coef), each.coef)
        for each in fixed
        if each.prefix == prefix
    ]
    parts += [
        times(_own("r", term, terms, f"{latex.symbol(term.group)}[i]"), term.coef)
        for term in terms
        if term.prefix == prefix
    ]
    return " + ".join(parts) or "0"


def _hierarchy(terms: list[GroupTerm]) -> list[Equation]:
    lines = []
    for block in dict.fromkeys(term.block for term in terms):
        own = [term for term in terms if term.block == block]
        effects = [_own("r", term, terms, "j") for term in own]
        sds = [_own(r"\mathit{sd}", term, terms) for term in own]
        where = rf", \quad \text{{for each }} {latex.symbol(own[0].group)} \text{{ }} j"
        if not own[0].correlated:
            lines += [
                rf"{effect} \sim {latex.distribution('Normal', ['0', sd])}{where}"
                for effect, sd in zip(effects, sds, strict=True)
            ]
            continue
        if own == terms:
            spread = r"\mathrm{diag}(\mathit{sd}) \, \mathit{cor} \, \mathrm{diag}(\mathit{sd})"
        else:
            spread = rf"D_{{{block}}} \, \mathit{{cor}}_{{{block}}} \, D_{{{block}}}"
        joint = latex.distribution("Multivariate normal", ["0", spread])
        lines.append(rf"({', '.join(effects)}) \sim {joint}{where}")
        lines += [rf"D_{{{block}}} = \mathrm{{diag}}({', '.join(sds)})"] * (own != terms)
    return [Equation("hierarchy", line) for line in lines]


def _cumulative(fit: R, response: Response, link: str) -> str:
    names = category_names(fit["data"], response)
    numbered = names == [str(k + 1) for k in range(len(names))]
    chance = rf"\Pr({latex.symbol(response.name, 'i')} \leq {'k' if numbered else 'c_{k}'})"
    where = "" if numbered else r", \quad c_{k} \text{ being category } k \text{ in order}"
    return rf"{link % chance} = b_{{\mathrm{{Intercept}},k}} - \eta_{{i}}{where}"


def equations(fit: R, response: Response, draws: Draws) -> list[Equation]:
    """Nothing, unless the lines would hold every coefficient, each under a symbol of its own."""
    family, fixed, terms = response.family, coefficients(fit, draws), group_terms(fit)
    if not response.ordinary or response.kind not in _FAMILIES:
        return []
    title, pattern = _FAMILIES[response.kind]
    parameters = re.findall(r"\{(\w+)\}", pattern)
    predicted = ["mu", *response.form["pforms"].names]
    links = [
        _LINKS.get(
            family["link" if dpar == "mu" else f"link_{dpar}"].first or DEFAULT_LINKS.get(dpar, "")
        )
        for dpar in predicted
    ]
    trials = "1"
    if "trials" in parameters:
        given = response.additions.get("trials")
        trials = deparse(argument(given, "x", 0)) if given else ""
    columns = ({each.coef for each in fixed} | {term.coef for term in terms}) - {"Intercept"}
    letters = [latex.symbol(name) for name in (*columns, response.name, *set(parameters), "eta")]
    thresholds = set() if title else set(draws.expand("b_Intercept"))
    if (
        not set(predicted) <= set(parameters)
        or not all(links)
        or not all(re.fullmatch(r"[\w.]+", name) for name in (response.name, trials))
        or not all(term.plain for term in terms)
        or len(set(letters)) < len(letters)
        or {name for name in draws.names if name.startswith("b_")} - thresholds
        != {each.name for each in fixed}
        or (not title and family["threshold"].first not in (None, "flexible"))
    ):
        return []
    definitions = []
    for dpar, link in zip(predicted, filter(None, links), strict=True):
        left = link % latex.symbol(dpar, "i") if title else latex.symbol("eta", "i")
        right = _predictor("" if dpar == "mu" else f"{dpar}_", fixed, terms)
        definitions.append(Equation("definition", f"{left} = {right}"))
    if title:
        shown = {name: latex.symbol(name, *["i"] * (name in predicted)) for name in parameters}
        shown["trials"] = trials if trials.isdigit() else latex.symbol(trials, "i")
        arguments = pattern.format(**shown).split("; ")
        first = rf"{latex.symbol(response.name, 'i')} \sim {latex.distribution(title, arguments)}"
    else:
        first = _cumulative(fit, response, str(links[0]))
    return [Equation("likelihood", first), *definitions, *_hierarchy(terms)]
