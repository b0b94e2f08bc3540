"""Phrases for those parameters of a brms model whose meaning is settled."""

from bayesreport.backends.brms.data import category_names
from bayesreport.backends.brms.formula import (
    Coefficient,
    Response,
    coefficients,
    group_terms,
    responses,
)
from bayesreport.fits.draws import Draws
from bayesreport.model.regression import ORDINAL
from bayesreport.rdata.objects import R


def _word(coef: str) -> str:
    part, intercept, rest = coef.rpartition("Intercept")
    own = intercept and not rest and part[-1:] in ("", "_")
    return f"the {part.replace('_', ' ')}intercept" if own else coef


def _coefficient(each: Coefficient, response: Response) -> str:
    intercept, dpar = each.coef == "Intercept", each.prefix[:-1]
    what = "the intercept" if intercept else f"the coefficient of {each.coef}"
    if category := response.categories.get(dpar):
        return f"{what} for {category}" + f" against {response.reference}" * bool(
            response.reference
        )
    return f"{what} {'of' if intercept else 'on'} {dpar}" if dpar else what


def _thresholds(fit: R, response: Response, draws: Draws) -> dict[str, str]:
    names = [name for name in draws.expand("b_Intercept") if name != "b_Intercept"]
    if response.kind not in ORDINAL or any("," in name for name in names):
        return {}
    # An outcome that is no factor has the categories 1, 2 and so on, observed or not.
    numbered = [str(k + 1) for k in range(len(names) + 1)]
    categories = category_names(fit["data"], response) or numbered
    if len(categories) != len(numbered):
        return {}
    # A sequential model sets each category against all those above it.
    sequential = response.kind in ("sratio", "cratio")
    return {
        name: f"the threshold for going beyond {low}"
        if sequential
        else f"the threshold at {low}|{high}"
        for name, low, high in zip(names, categories, categories[1:], strict=False)
    }


def reported_intercepts(draws: Draws) -> dict[str, str]:
    """`b_sigma_Intercept` for the centred `Intercept_sigma`, and so on."""
    parts = {
        name: name.removeprefix("Intercept").lstrip("_")
        for name in draws.variables
        if name.startswith("Intercept")
    }
    twins = {name: f"b_{part}{'_' * bool(part)}Intercept" for name, part in parts.items()}
    return {name: twin for name, twin in twins.items() if twin in draws.variables}


def _centred_intercepts(draws: Draws) -> dict[str, str]:
    """Those that brms samples, where they differ from those that it reports."""
    found = {}
    for name, twin in reported_intercepts(draws).items():
        part = name.partition("_")[2]
        if name in draws and twin in draws and (draws[name] != draws[twin]).any():
            found[name] = "the centred intercept" + f" of {part}" * bool(part)
    return found


def labels(fit: R, draws: Draws) -> dict[str, str]:
    """Each phrase by the name of its quantity, or of its column of group effects."""
    (response, *others), found = responses(fit), {}
    if not others and not response.nonlinear:
        found = {each.name: _coefficient(each, response) for each in coefficients(fit, draws)}
        found |= _thresholds(fit, response, draws)
    found |= _centred_intercepts(draws)
    terms, pairs = group_terms(fit), sum(name.startswith("rescor_") for name in draws.names)
    if pairs:
        found["rescor"] = "the residual correlation" + " matrix" * (pairs > 1)
    for name in draws.names:
        if name.startswith("cor_") and name.count("__") == 2:
            group, one, other = name[4:].split("__")
            found[name] = f"the correlation of {_word(one)} and {_word(other)} by {group}"
            found[f"cor_{group}"] = f"the correlations by {group}"
    for term in terms:
        what = (
            _word(term.prefix + term.coef)
            if term.coef == "Intercept"
            else f"the {term.prefix.replace('_', ' ')}{term.coef} coefficient"
        )
        if not others and term.prefix[:-1] in response.categories:
            what = _coefficient(Coefficient(term.prefix, term.coef), response)
        found[term.sd] = f"the {'SD' if term.plain else 'scale'} of {what} by {term.group}"
        # With no population-level coefficient, there may be nothing to deviate from.
        found[f"{term.variable}[,{term.coef}]"] = (
            f"the deviation in {what} by {term.group}"
            if f"b_{term.prefix}{term.coef}" in draws.variables
            else f"the group-level {what.removeprefix('the ')} by {term.group}"
        )
        found[f"{term.variable}[+,{term.coef}]"] = f"{what} by {term.group}"
    # Otherwise the residuals have another spread than sigma.
    spread = not (response.autocorrelated or {"se", "trunc"} & set(response.additions))
    if "sigma" in draws and response.kind == "gaussian" and spread:
        found["sigma"] = "the residual SD"
    return found
