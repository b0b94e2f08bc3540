"""A PyMC model as equations: all of them, or none, since there is no code to point to."""

from typing import Any

from bayesreport.backends.pymc.expressions import Writer
from bayesreport.backends.pymc.graph import ancestry, arguments, imputed, kind_of
from bayesreport.language.typesetting import to_latex
from bayesreport.model import latex
from bayesreport.model.description import Equation, Prior
from bayesreport.model.families import FAMILIES
from bayesreport.model.notation import conventional
from bayesreport.names import index_of

# Those whose parameters PyTensor keeps as Stan names them.
_LIKELIHOODS = {
    "Normal": "normal",
    "StudentT": "student_t",
    "LogNormal": "lognormal",
    "Cauchy": "cauchy",
    "Bernoulli": "bernoulli",
    "Binomial": "binomial",
    "Poisson": "poisson",
    "Beta": "beta",
    "BetaClipped": "beta",
}
_LONGEST = 900
_MOST_LINES = 30


def _distributed(title: str, given: list[Any], write: Writer) -> str | None:
    parts = [to_latex(expr) for each in given if (expr := write(each))]
    return latex.distribution(title, parts) if len(parts) == len(given) else None


def _prior(prior: Prior, model: Any, write: Writer) -> str | None:
    if prior.level != "hierarchical" or prior.family == "unrecognised":
        return latex.prior_latex(prior)
    title, named, cut = conventional(prior)
    given = arguments(model[prior.variable])
    plain = not (cut or prior.constraint) and len(given) == len(named)
    return _distributed(title, given, write) if plain else None


def write_equations(model: Any, priors: tuple[Prior, ...]) -> tuple[Equation, ...]:
    """A definition that the density does not use is given only if it has a short form."""
    if model.potentials or imputed(model) or not model.observed_RVs:
        return ()
    write, needed = Writer(model, naming=True), set(ancestry(model.basic_RVs))
    lines: list[Equation] = []
    for rv in model.observed_RVs:
        family = _LIKELIHOODS.get(kind_of(rv))
        text = family and _distributed(FAMILIES[family].title, arguments(rv), write)
        if not text:
            return ()
        lines.append(Equation("likelihood", rf"{latex.symbol(rv.name)} \sim {text}"))
    for each in model.deterministics:
        known = dict(write.unnamed)
        if value := write(each, expand=True):
            lines.append(Equation("definition", f"{latex.symbol(each.name)} = {to_latex(value)}"))
        elif each in needed:
            return ()
        else:
            write.unnamed = known
    for prior in priors:
        index = index_of(prior.parameter)
        subject = latex.symbol(prior.variable, *[latex.symbol(index)] * bool(index))
        if not (text := _prior(prior, model, write)):
            return ()
        part = "prior" if prior.level == "top" else "hierarchy"
        joint = prior.family in FAMILIES and FAMILIES[prior.family].support == "joint"
        many = model[prior.variable].ndim and not (index or prior.constraint or joint)
        text += latex.EACH * bool(many)
        lines.append(Equation(part, rf"{subject} \sim {text}"))  # type: ignore[arg-type]
    if write.unnamed:
        listed = ",\\ ".join(map(latex.symbol, write.unnamed.values()))
        lines.append(Equation("definition", rf"{listed}\text{{: known values}}"))
    model_lines = sum(line.part != "prior" for line in lines)
    distinct = len({latex.symbol(name) for name in model.named_vars}) == len(model.named_vars)
    short = model_lines <= _MOST_LINES and all(len(line.latex) < _LONGEST for line in lines)
    order = ("likelihood", "definition", "hierarchy", "prior")
    return tuple(sorted(lines, key=lambda e: order.index(e.part))) if distinct and short else ()
