"""A `stanreg`, with no R."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bayesreport.backends.r.calls import argument, deparse, head
from bayesreport.backends.r.contrasts import unusual_coding
from bayesreport.backends.r.frames import as_factor, columns_of, is_factor, levels_of
from bayesreport.backends.r.stanfit import read_draws, read_settings, software
from bayesreport.backends.rstanarm.names import Bracket, as_reported, brackets, key_of, unquoted
from bayesreport.backends.rstanarm.priors import is_set, read_priors
from bayesreport.errors import ReportError
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Factor, Fit, Software
from bayesreport.model.description import GroupEffect, Likelihood, Model, Prior
from bayesreport.rdata.objects import R

_FUNCTIONS = ("stan_glm", "stan_glm.nb", "stan_glmer", "stan_glmer.nb", "stan_lmer")
FAMILIES = {
    "gaussian": ("normal", "gaussian", "sigma"),
    "binomial": ("binomial", "binomial", None),
    "poisson": ("poisson", "poisson", None),
    "neg_binomial_2": ("neg_binomial_2", "negbinomial", "reciprocal_dispersion"),
    "Gamma": ("gamma", "gamma", "shape"),
}
"""For each, its name in print and in a regression, and its further parameter."""
_BESIDE_THE_FORMULA = ("random", "strata", "weights", "offset", "subset")


def is_generalised_linear(fit: R) -> bool:
    """Whether it is one of the models whose layout is known."""
    return fit["stan_function"].first in _FUNCTIONS and fit["family"]["family"].first in FAMILIES


def is_weighted_normal(fit: R) -> bool:
    """With weights, rstanarm's normal density has log(sigma) / 2 where log(sigma) belongs."""
    return fit["family"]["family"].first == "gaussian" and bool(set(fit["weights"].cells()) - {"1"})


def model_frame(fit: R) -> R:
    """The rows that were fitted."""
    return fit["glmod"]["fr"] if fit["glmod"].value else fit["model"]


def is_proportion(fit: R) -> bool:
    """Whether a binomial outcome was given as a share, with its trials as the weights."""
    columns = model_frame(fit).value
    return "dim" in fit["y"].attributes and bool(columns) and "dim" not in columns[0].attributes


def stored_contrasts(fit: R) -> R:
    """By the factor's name."""
    return fit["glmod"]["X"].attribute("contrasts") if fit["glmod"].value else fit["contrasts"]


def _contrasts(fit: R, coefficients: list[str]) -> Iterator[tuple[str, Any]]:
    for name, coding in columns_of(stored_contrasts(fit)).items():
        column = model_frame(fit)[name]
        unusual = unusual_coding(coding, column) if column.kind != "null" else None
        if unusual and any(unquoted(name + unusual[1]) in each for each in coefficients):
            yield name, unusual[0]


def outcome_name(fit: R) -> str:
    """Of successes and failures, or of a proportion, the successes."""
    left = fit["formula"].value[1]
    if is_proportion(fit):
        trials = deparse(argument(fit["call"], "weights"))
        divided = head(left) == "/" and deparse(left.value[2]) == trials
        return deparse(left.value[1]) if divided else f"{deparse(left)} * {trials}"
    return deparse(left.value[1] if head(left) == "cbind" else left)


def coefficient_names(fit: R, draws: Draws) -> list[str]:
    """The population-level coefficients, which come first."""
    sizes = fit["stanfit"].attribute("sim")["dims_oi"]
    return list(draws.names[: int(sum(sizes[name].first or 0 for name in ("alpha", "beta")))])


def _group_prior(group: str, terms: list[Bracket]) -> Prior:
    like = Prior(parameter=f"r_{group}", family="normal", level="hierarchical")
    if any(term.correlations for term in terms):
        covariance = f"from sd_{group} and cor_{group}"
        return replace(
            like, family="multi_normal", arguments={"mean": 0.0, "covariance": covariance}
        )
    return replace(
        like, arguments={"mean": 0.0, "sd": f"sd_{group}" if terms[1:] else terms[0].sds[0]}
    )


def _model(fit: R, draws: Draws, terms: list[Bracket]) -> Model:
    formulas = (deparse(fit["formula"]),) * (fit["formula"].kind == "call")
    if not is_generalised_linear(fit):
        # Part of such a model may be outside its formula.
        given = {name: argument(fit["call"], name) for name in _BESIDE_THE_FORMULA}
        rest = "".join(f", {k} = {deparse(v)}" for k, v in given.items() if v.kind != "null")
        return Model(formulas=tuple(each + rest for each in formulas))
    family, _, auxiliary = FAMILIES[fit["family"]["family"].first]
    binary = family == "binomial" and "dim" not in fit["y"].attributes
    weights = fit["weights"].value if len(set(fit["weights"].cells()) - {"1"}) else None
    outcome = [*model_frame(fit).value, fit["y"]][0]
    success = " or ".join(outcome.attribute("levels").cells()[1:]) or None
    likelihood = Likelihood(
        outcome_name(fit),
        "weighted " * (weights is not None) + ("bernoulli" if binary else family),
        fit["family"]["link"].first,
        success=success if binary else None,
        total_weight=None if weights is None else float(weights.sum()),
    )
    if is_weighted_normal(fit):
        likelihood = replace(likelihood, family=None, total_weight=None)
    groups = {term.group: [each for each in terms if each.group == term.group] for term in terms}
    coefficients = coefficient_names(fit, draws)
    main = [
        name
        for name in draws.variables
        if name.removeprefix("r_") not in groups or name in coefficients
    ]
    return Model(
        priors=(
            *read_priors(fit, coefficients, auxiliary, terms),
            *(_group_prior(group, own) for group, own in groups.items()),
        ),
        likelihoods=(likelihood,),
        groups=tuple(GroupEffect(f"r_{group}", deviation=True) for group in groups),
        formulas=formulas,
        contrasts=dict(_contrasts(fit, coefficients)),
        dropped=len(model_frame(fit).attribute("na.action").value),
        sampled=tuple(draws.variables),
        main=tuple(main),
    )


def _factors(fit: R, draws: Draws) -> dict[str, Factor]:
    """Those with a level in the name of a quantity."""
    names = " ".join({part for key in draws.keys for part in (key.variable, *key.place[1:])})
    columns = columns_of(model_frame(fit) if model_frame(fit).value else fit["data"])
    return {
        name: as_factor(column.cells(), levels_of(column))
        for name, column in columns.items()
        if is_factor(column) and any(name + level in names for level in levels_of(column))
    }


def read_rstanarm(fit: R, source: str) -> Fit:
    """Any model gives its draws and formula. A generalised linear one gives its priors too."""
    if fit["algorithm"].first == "optimizing":
        raise ReportError(f"{source} holds an optimiser's point estimate, and no posterior draws.")
    terms = brackets(fit)
    groups = [term.group for term in terms]
    draws = as_reported(read_draws(fit["stanfit"], source, lambda n: key_of(n, groups)), terms)
    used = (software("RStan", fit["rstan_version"]), Software("rstanarm"))
    read = fit_from_columns(
        draws, read_settings(fit["stanfit"], used, fit["algorithm"].first), source
    )
    groupings = {
        name: as_factor(
            *(
                [each.replace(" ", "_") for each in part]
                for part in (column.cells(), levels_of(column))
            )
        )
        for name, column in columns_of(fit["glmod"]["reTrms"]["flist"]).items()
    }
    return replace(
        read,
        model=_model(fit, read.posterior, terms),
        groupings=groupings,
        factors=_factors(fit, read.posterior),
        prior_only=is_set(fit, "prior_PD"),
    )
