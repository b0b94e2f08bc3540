"""A brms model's description, put together from its formula, family, priors and data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesreport.backends.brms import data as brms_data
from bayesreport.backends.brms.default_priors import marked
from bayesreport.backends.brms.formula import (
    DEFAULT_LINKS,
    GroupTerm,
    Response,
    custom_code,
    group_terms,
    responses,
)
from bayesreport.backends.brms.labels import reported_intercepts
from bayesreport.backends.brms.priors import read_priors
from bayesreport.backends.r.calls import deparse
from bayesreport.backends.r.frames import is_factor
from bayesreport.fits.draws import Draws
from bayesreport.model.description import GroupEffect, Likelihood, Model, Prior
from bayesreport.model.listing import tidy
from bayesreport.model.regression import ORDINAL
from bayesreport.rdata.objects import R

_FAMILIES = {
    "gaussian": "normal",
    "student": "student_t",
    "negbinomial": "neg_binomial_2",
    "negbinomial2": "neg_binomial_2",
    "beta": "beta_proportion",
    "exgaussian": "exp_mod_normal",
    "asym_laplace": "skew_double_exponential",
    "inverse.gaussian": "inverse normal",
    "gen_extreme_value": "generalised extreme value",
    "sratio": "stopping-ratio",
    "cratio": "continuation-ratio",
    "acat": "adjacent-category",
}
"""Those that Stan or the literature calls by another name."""
_VARIANTS = {
    "zero_inflated_": "zero-inflated ",
    "zero_one_inflated_": "zero-one-inflated ",
    "hurdle_": "hurdle ",
    "shifted_": "shifted ",
    "": "",
}


def _likelihood(data: R, response: Response) -> Likelihood:
    kind, added = response.kind, response.additions
    start = next(start for start in _VARIANTS if kind.startswith(start))
    base = kind.removeprefix(start)
    family = "weighted " * ("weights" in added) + "truncated " * ("trunc" in added)
    family += _VARIANTS[start] + _FAMILIES.get(base, base)
    observed = brms_data.observed(data, response)
    return Likelihood(
        response.name,
        None if kind in ("custom", "mixture", "none") else family,
        response.family["link"].first,
        censored=brms_data.censored(data, response),
        missing=int(np.isnan(observed).sum()) if "mi" in added and observed is not None else 0,
        reference=response.reference,
        success=brms_data.success(data, response),
        total_weight=brms_data.total_weight(data, response),
        other_links={
            name: link
            for name in response.form["pforms"].names
            if (link := response.family[f"link_{name}"].first or DEFAULT_LINKS.get(name))
        },
    )


def _centres(fit: R, own: list[GroupTerm], draws: Draws) -> dict[str, str]:
    """The coefficient that each deviation adds to, where both multiply the same column."""
    found = {t.coef: f"b_{t.prefix}{t.coef}" for t in own if f"b_{t.prefix}{t.coef}" in draws}
    thresholds = all(each.kind in ORDINAL for each in responses(fit))

    def harmless(coef: str) -> bool:
        column = fit["data"][coef]
        numeric = column.kind == "numbers" and not is_factor(column)
        return thresholds if coef == "Intercept" else numeric

    # A column that only the groups have shows that a factor may be coded in two ways.
    return found if all(t.coef in found or harmless(t.coef) for t in own) else {}


def _group_prior(own: list[GroupTerm]) -> Prior:
    group = own[0].group
    like = Prior(parameter=own[0].variable, family="normal", level="hierarchical")
    if not all(term.plain for term in own):
        return replace(like, family="unrecognised", proper=None)
    if own[1:] and any(term.correlated for term in own):
        arguments: dict[str, float | str] = {
            "mean": 0.0,
            "covariance": f"from sd_{group} and cor_{group}",
        }
        return replace(like, family="multi_normal", arguments=arguments)
    return replace(like, arguments={"mean": 0.0, "sd": f"sd_{group}" if own[1:] else own[0].sd})


def _basis_priors(draws: Draws) -> Iterator[Prior]:
    """brms's table leaves out the weights of smooths and of Gaussian processes."""
    for name in draws.variables:
        like = Prior(parameter=name, family="normal", level="hierarchical")
        if name.startswith("s_") and f"sd{name}" in draws:
            yield replace(like, arguments={"mean": 0.0, "sd": f"sd{name}"})
        elif name.startswith("zgp_"):
            yield replace(like, arguments={"mean": 0.0, "sd": 1.0}, level="standardised")


def _formulas(response: Response) -> list[str]:
    fixed, apart = response.form["pfix"], response.formulas[0].attribute("autocor")
    return [
        *map(deparse, response.formulas),
        *(
            f"{name} = {deparse(value)}"
            for name, value in zip(fixed.names, fixed.value, strict=True)
        ),
        *([f"autocor = {deparse(apart)}"] if apart.kind == "call" else []),
    ]


def _main(priors: list[Prior], draws: Draws) -> list[str]:
    kinds = ("b_", "bs_", "bsp_", "bcs_", "sd_", "sds_", "sdgp_", "lscale_")
    main = [name for name in draws.variables if name.startswith(kinds)]
    main += [
        p.parameter
        for p in priors
        if p.level == "top" and p.role in ("scale", "other") and p.parameter in draws.variables
    ]
    main += [name for name in draws.variables if name.startswith(("cor_", "rescor_"))]
    return list(dict.fromkeys(main))


def describe(fit: R, draws: Draws) -> Model:
    """All that the file says of its model."""
    code, custom = str(fit["model"].first or ""), custom_code(fit)
    outcomes, terms = responses(fit), group_terms(fit)
    observed = (brms_data.observed(fit["data"], each) for each in outcomes)
    priors, groups = marked(read_priors(fit["prior"], draws, code, custom), observed), []
    for variable in dict.fromkeys(term.variable for term in terms):
        own = [term for term in terms if term.variable == variable]
        # With a second grouping, one factor's effect alone is not any group's own value.
        alone = len({term.group for term in terms}) == 1
        centres = _centres(fit, own, draws) if alone else {}
        groups.append(GroupEffect(variable, deviation=True, centres=centres))
        priors.append(_group_prior(own))
    priors += _basis_priors(draws)
    main = _main(priors, draws)
    fixed = any((prior.statement or "").startswith("constant") for prior in priors)
    sampled = (name for name in draws.variables if name in main or name.startswith("r_"))
    joint = None
    if any(name.startswith("rescor_") for name in draws.variables):
        joint = "multi_student_t" if outcomes[0].kind == "student" else "multi_normal"
    return Model(
        priors=tuple(priors),
        likelihoods=tuple(_likelihood(fit["data"], each) for each in outcomes),
        joint=joint,
        groups=tuple(groups),
        formulas=tuple(text for each in outcomes for text in _formulas(each)),
        contrasts=brms_data.contrasts(fit, draws),
        dropped=len(fit["data"].attribute("na.action").value),
        language="Stan",
        code=tidy(code),
        sampled=() if fixed else tuple(sampled),
        # The unpenalised part of a smooth says nothing of the curve by itself.
        main=tuple(name for name in main if not name.startswith("bs_")),
        reported_as=reported_intercepts(draws),
        unclassified=custom,
    )
