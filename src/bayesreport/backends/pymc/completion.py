"""What a live model adds to its fit, and whether it is the model that made the fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from bayesreport.backends.arviz.settings import HAMILTONIAN_STEPS, UNNAMED_STEP
from bayesreport.backends.pymc import evaluation
from bayesreport.backends.pymc.evaluation import Density, Values
from bayesreport.backends.pymc.graph import kind_of, parameters
from bayesreport.backends.pymc.likelihoods import (
    observations,
    outcome_name,
    unlike,
    why_not_pointwise,
    why_partial,
)
from bayesreport.backends.pymc.live import quietly
from bayesreport.backends.pymc.reshaping import unsimulable
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import by_element
from bayesreport.fits.fit import Fit, Outcome, Settings, Software
from bayesreport.fits.provenance import Consistency
from bayesreport.reasons import Gaps, Reason
from bayesreport.stats.arrays import Floats


def _discrete(model: Any) -> list[Any]:
    return [rv for rv in model.free_RVs if not rv.dtype.startswith("float")]


def with_samplers(settings: Settings, model: Any) -> Settings:
    """PyMC made the model, whatever sampled it. Its Gibbs steps leave no statistics."""
    software, discrete = list(settings.software), _discrete(model)
    if software and "PyMC" not in (each.name for each in software):
        software.insert(1, Software("PyMC"))
    settings = replace(settings, software=tuple(software))
    if settings.algorithm in HAMILTONIAN_STEPS:
        known = tuple(key for key in settings.inferred if key != "algorithm")
        settings = replace(settings, inferred=known)
        if discrete:
            steps = (settings.algorithm or "", UNNAMED_STEP)
            settings = replace(settings, algorithm="compound", steps=steps)
    if not discrete:
        return settings
    gibbs = all(kind_of(rv) in ("Bernoulli", "Categorical", "DiscreteUniform") for rv in discrete)
    other = "metropolis_gibbs" if gibbs else "discrete"
    return replace(settings, steps=tuple(other if s == UNNAMED_STEP else s for s in settings.steps))


def _other_data(model: Any, groups: Mapping[str, xr.Dataset]) -> tuple[str, ...]:
    """The outcomes whose values in the fit are not the model's."""
    seen, differ = groups.get("observed_data", xr.Dataset()), []
    for rv in model.observed_RVs:
        if rv.name in seen and (own := observations(rv, model)) is not None:
            kept = seen[rv.name].to_numpy().astype(float).ravel()
            if kept.size != own.size or not np.allclose(kept, own.ravel(), equal_nan=True):
                differ.append(rv.name)
    return tuple(differ)


def compare(model: Any, values: Values, fit: Fit, groups: Mapping[str, xr.Dataset]) -> Consistency:
    """Only NUTS alone is known to record the density of the very draw that it keeps."""
    if differ := _other_data(model, groups):
        return Consistency(stored=differ, stored_differ=differ)
    stored = fit.transitions.log_density
    if stored is None or not np.isfinite(stored).all() or not np.ptp(stored) > 0:
        return Consistency(untested=Reason("no_density_of_draws"))
    found = Density(model, compiled=False).compare(values, stored)
    if not found.mismatch:
        return found
    if fit.settings.algorithm != "nuts":
        return Consistency(untested=Reason("density_doubtful"))
    # The sampler's own density was compiled, and so more exact far out in the tails.
    return Density(model, compiled=True).compare(values, stored)


def _outcome(rv: Any, model: Any, fit: Fit, terms: Floats | None, made: Floats | None) -> Outcome:
    name, seen = outcome_name(rv, model), observations(rv, model)
    before = next((each for each in fit.outcomes if each.name == name), Outcome(name=name))
    usable = not (unlike(rv) or why_partial(model))
    flat = None if made is None else by_element(made).reshape(made[0, 0].size, -1)
    fitting = flat is not None and seen is not None and len(flat) == seen.size
    return replace(
        before,
        observed=None if seen is None else seen.astype(float).ravel(),
        log_lik=None if terms is None else by_element(terms),
        replicated=(flat if fitting else before.replicated) if usable else None,
        prior_replicated=before.prior_replicated if usable and not unsimulable(model) else None,
        unlike=unlike(rv) or (None if fitting else before.unlike),
    )


def derive(model: Any, values: Values, fit: Fit) -> tuple[Fit, Gaps]:
    """The log-likelihood, log priors and replicates, and the reasons for any that are withheld.

    They are computed even where the fit has them, since stored ones may be for other data.
    """
    gaps: Gaps = {}
    densities: dict[str, Floats] = {}
    made: dict[str, Floats] = {}
    try:
        with quietly():
            densities = evaluation.log_densities(model, values)
    except NotDerivable as refusal:
        gaps["log_lik"] = refusal.reason
    if why := why_not_pointwise(model):
        gaps["log_lik"] = why
    try:
        alike = [rv for rv in model.observed_RVs if not unlike(rv)]
        if why := why_partial(model):
            raise NotDerivable(why)
        if not alike:
            done = unlike(model.observed_RVs[0])
            raise NotDerivable(Reason("replicates_unlike", done))
        with quietly():
            made = evaluation.replicates(model, values, alike)
    except NotDerivable as refusal:
        gaps["replicates"] = refusal.reason
    terms = {} if "log_lik" in gaps else densities
    fit = replace(
        fit,
        outcomes=tuple(
            _outcome(rv, model, fit, terms.get(rv.name), made.get(rv.name))
            for rv in model.observed_RVs
        ),
        log_prior={rv.name: densities[rv.name] for rv in parameters(model) if densities},
        prior=None if unsimulable(model) else fit.prior,
    )
    return fit, gaps
