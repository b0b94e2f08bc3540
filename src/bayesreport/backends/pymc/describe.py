"""A PyMC model as a `Model`."""

from typing import Any

import numpy as np

from bayesreport.backends.pymc.equations import write_equations
from bayesreport.backends.pymc.graph import imputed, kind_of
from bayesreport.backends.pymc.groups import group_effects
from bayesreport.backends.pymc.likelihoods import outcome_name, read_likelihood
from bayesreport.backends.pymc.priors import read_priors
from bayesreport.fits.fit import Fit
from bayesreport.model.description import Model

_ORDER = {"effect": 0, "other": 1, "scale": 2}


def element_names(model: Any, fit: Fit, variable: str) -> Any:
    """The fit's names for a variable's elements, with the axes in the model's order."""
    draws = fit.posterior
    if variable not in draws.variables:
        return np.array([], str)
    names = np.reshape(draws.expand(variable), [len(axis) for axis in draws.axes(variable)])
    stored, own = fit.dimensions.get(variable, ()), model.named_vars_to_dims.get(variable, ())
    same = len(own) == names.ndim and set(own) == set(stored)
    return names.transpose([stored.index(each) for each in own]) if same else names


def _always_moves(rv: Any) -> bool:
    """From PyMC 6, an LKJ variable is a whole matrix, in which some elements are fixed."""
    return bool(rv.dtype.startswith("float")) and not (kind_of(rv) == "LKJCorr" and rv.ndim > 1)


def describe(model: Any, fit: Fit) -> Model:
    """Priors, likelihood, equations and structure."""
    draws = fit.posterior
    priors = read_priors(model, lambda name: element_names(model, fit, name))
    missing = {name: len(draws.expand(rv.name)) for name, rv in imputed(model).items()}
    equations = write_equations(model, priors)
    top = sorted(
        (p for p in priors if p.level == "top" and p.role in _ORDER), key=lambda p: _ORDER[p.role]
    )
    derived = (each.name for each in model.deterministics if each.name in draws)
    return Model(
        priors=priors,
        likelihoods=tuple(
            read_likelihood(rv, model, missing.get(outcome_name(rv, model), 0))
            for rv in model.observed_RVs
        ),
        equations=equations,
        complete=bool(equations),
        groups=group_effects(model, priors, draws),
        sampled=tuple(rv.name for rv in model.free_RVs if _always_moves(rv)),
        main=tuple(dict.fromkeys([*(p.variable for p in top), *derived])),
        unclassified=tuple(f"Potential: {each.name}" for each in model.potentials),
    )
