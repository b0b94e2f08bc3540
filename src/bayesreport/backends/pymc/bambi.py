"""A live Bambi model: its PyMC model, and what only the formula knows."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from bayesreport.backends.pymc.graph import parents
from bayesreport.backends.pymc.live import PymcModel
from bayesreport.backends.pymc.storage import Storage
from bayesreport.fits.fit import Factor, Fit
from bayesreport.model.description import GroupEffect, Likelihood, Prior

_LINKS = {name: name for name in ("identity", "log", "logit", "probit", "softmax", "inverse")}
_LINKS |= {"cloglog": "complementary log-log", "inverse_squared": "inverse squared"}
# By Bambi's class, where its PyMC distribution says less or is hidden behind weights.
_FAMILIES = {"Cumulative": "cumulative", "StoppingRatio": "stopping-ratio", "Gaussian": "normal"}
_FAMILIES |= {"StudentT": "student_t", "Bernoulli": "bernoulli", "Poisson": "poisson"}
_FAMILIES |= {"Gamma": "gamma", "Beta": "beta", "NegativeBinomial": "neg_binomial"}
_FAMILIES |= {"HurdlePoisson": "hurdle poisson", "HurdleNegativeBinomial": "hurdle neg_binomial"}


def name_of(term: Any) -> str:
    """The name that its variable has."""
    return str(term.alias or term.name)


def response_of(source: Any) -> Any:
    """The term of the outcome."""
    return getattr(source, "response_term", None) or source.response_component.term


def _terms(source: Any, kind: str) -> Iterator[Any]:
    for component in source.distributional_components.values():
        yield from getattr(component, kind).values()


def _centred(source: Any) -> dict[str, list[Any]]:
    """Bambi centres the predictors of every parameter that has an intercept."""
    return {
        name_of(component.intercept_term): list(component.common_terms.values())
        for component in source.distributional_components.values()
        if source.center_predictors and component.intercept_term and component.common_terms
    }


def _means(term: Any, graph: Any) -> xr.DataArray:
    means = np.asarray(term.data, float).mean(axis=0)
    if term.coords:
        return xr.DataArray(np.ravel(means), dims=graph.named_vars_to_dims[name_of(term)][:1])
    return xr.DataArray(np.squeeze(means))


def _factors(source: Any) -> dict[str, Factor]:
    """The categorical predictors, the left sides of group-level terms among them."""
    terms = [term.term for term in _terms(source, "common_terms")]
    terms += [term.term.expr for term in _terms(source, "group_specific_terms")]
    found = {}
    for part in (part for term in terms for part in getattr(term, "components", ())):
        columns = [name for name in part.var_names if name in source.data]
        if part.kind == "categoric" and len(columns) == 1:
            levels, codes = np.unique(source.data[columns[0]].map(str), return_inverse=True)
            found[columns[0]] = Factor(tuple(map(str, levels)), codes)
    return found


@dataclass(frozen=True, kw_only=True)
class BambiModel(PymcModel):
    """`source` is the `bambi.Model`."""

    source: Any

    @staticmethod
    def of(source: Any, fit: Fit) -> "BambiModel":
        """A model that is not built, or has had its priors set since, is built as a copy."""
        if not source.built:
            source = copy.copy(source)
            source.build()
        graph, makers = source.backend.model, [each.name for each in fit.settings.software]
        # Draws that did not pass through Bambi, such as variational ones, are as they were sampled.
        centred = _centred(source) if "Bambi" in makers or not makers else {}
        offsets = {}
        for name in map(name_of, _terms(source, "group_specific_terms")):
            offset, behind = f"{name}_offset", [rv.name for rv in parents([graph[name]], graph)]
            if offset in behind and offset not in fit.posterior.variables:
                offsets[offset] = (name, next(each for each in behind if each != offset))
        means = {key: {name_of(t): _means(t, graph) for t in ts} for key, ts in centred.items()}
        return BambiModel(graph, Storage(means, offsets), source=source)

    def _owners(self) -> dict[str, tuple[Any, bool]]:
        """Each variable's term, and whether Bambi would scale its default prior to the outcome."""
        source, found = self.source, {}
        scaled = source.auto_scale and type(source.family).__name__ in ("Gaussian", "StudentT")
        for key, component in source.constant_components.items():
            found[name_of(component)] = (component, scaled and key == "sigma")
        for key, component in source.distributional_components.items():
            for term in component.terms.values():
                own = (term, scaled and key == source.family.likelihood.parent)
                found[name_of(term)] = own
                for argument in getattr(term.prior, "args", ()) if "|" in term.name else ():
                    found[f"{name_of(term)}_{term.hyperprior_alias.get(argument, argument)}"] = own
        return found

    def _placed(self, prior: Prior) -> Prior:
        term, scaled = self._owners().get(prior.variable, (None, False))
        default = getattr(getattr(term, "prior", None), "auto_scale", None)
        # `set_priors` marks every prior as the author's, the defaults too.
        if default is False and any(getattr(self.source, "_added_priors", {}).values()):
            given = self.source._added_priors.get("priors") or {}
            default = False if getattr(term, "name", None) in given else None
        if default is not None and prior.level == "top":
            origin = "default" if default else "user"
            prior = replace(prior, origin=origin, from_outcome=default and scaled)  # type: ignore[arg-type]
        if prior.variable in self.storage.offsets:
            prior = replace(prior, level="standardised")
        if prior.variable in _centred(self.source):
            covers = ("(centred intercept)",) * (prior.variable in self.storage.means)
            prior = replace(prior, centred=True, covers=covers, exact=prior.exact and not covers)
        return prior

    def _likelihood(self, read: Likelihood) -> Likelihood:
        family, response = self.source.family, response_of(self.source)
        own = type(family).__module__.startswith("bambi.")
        name = _FAMILIES.get(type(family).__name__) if own else None
        if response.is_weighted:
            name = name and f"weighted {name}"
        elif response.is_censored or response.is_truncated or response.is_constrained:
            name = read.family
        link = family.link[family.likelihood.parent].name
        reference = str(response.levels[0]) if type(family).__name__ == "Categorical" else None
        others = set(self.source.formula.additionals_lhs)
        success = str(response.success) if type(family).__name__ == "Bernoulli" else None
        return replace(
            read,
            success=success,
            family=name or read.family,
            link=_LINKS.get(link),
            reference=reference,
            other_links={key: each.name for key, each in family.link.items() if key in others},
        )

    def described(self, fit: Fit) -> Fit:
        """With its formula. Only its regression gives equations."""
        source, grouped = self.source, list(_terms(self.source, "group_specific_terms"))
        model = super().described(fit).model
        assert model is not None
        priors = tuple(map(self._placed, model.priors))
        about_zero = {p.variable for p in priors if p.arguments.get("mean") == 0}
        model = replace(
            model,
            priors=priors,
            likelihoods=tuple(map(self._likelihood, model.likelihoods)),
            groups=tuple(
                GroupEffect(name, deviation=bool({name, f"{name}_offset"} & about_zero))
                for name in map(name_of, grouped)
                if self.graph[name].ndim == 1
            ),
            formulas=(source.formula.main, *source.formula.additionals),
            equations=(),
            complete=False,
        )
        groupings = {
            term.name.partition("|")[2]: Factor(
                tuple(map(str, term.groups)), np.asarray(term.group_index)
            )
            for term in grouped
        }
        return replace(fit, model=model, groupings=groupings, factors=_factors(source))
