"""Complete a fit from its Stan program: priors, provenance, log-likelihood and replicates."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayesreport.backends.protocol import LoadedFit
from bayesreport.backends.stan import provenance
from bayesreport.backends.stan.binding import BoundProgram, variable_levels
from bayesreport.backends.stan.derive import Deriver
from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.exactness import is_distribution
from bayesreport.backends.stan.expectation import expectations
from bayesreport.backends.stan.flow import RANDOM
from bayesreport.backends.stan.outcomes import adopt_own, as_stored, derive
from bayesreport.backends.stan.rounding import project
from bayesreport.backends.stan.structure import has_known_errors, lookups
from bayesreport.backends.stan.values import by_draw, parameter_values
from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Factor, Fit
from bayesreport.fits.provenance import Consistency
from bayesreport.language import syntax as s
from bayesreport.model.families import FAMILIES
from bayesreport.reasons import Gaps, Reason, lacking
from bayesreport.stats.arrays import Floats
from bayesreport.workers import Workers


def complete(
    fit: Fit, bound: BoundProgram, workers: Workers, seed: int, trusted: bool = False
) -> LoadedFit:
    """After a mismatch, nothing is taken from the program. A `trusted` fit was just
    made from it."""
    stan = bound.stan
    raw, missing = parameter_values(stan, fit.posterior)
    if missing:
        return LoadedFit(fit, Consistency(missing=missing))
    described = replace(
        fit,
        model=replace(describe(stan), dropped=bound.dropped),
        value_labels=bound.value_labels,
        levels=variable_levels(bound),
        labels={**bound.labels, **fit.labels},
        groupings=_groupings(bound),
        known_errors=has_known_errors(stan),
    )
    if stan.missing or not raw:
        reason = Reason("no_data") if stan.missing else Reason("no_parameters")
        return LoadedFit(
            as_stored(described, stan, None),
            Consistency(untested=reason),
            lacking(reason, "log_lik", "replicates", "runs"),
        )
    described = adopt_own(described, stan)
    deriver = Deriver(stan, project(stan, raw), workers)
    comparison = _compare(fit, deriver, raw)
    if comparison.mismatch and not trusted:
        return LoadedFit(fit, comparison)
    if normalised := _normalised(deriver):
        described = replace(
            described, model=replace(describe(stan, normalised), dropped=bound.dropped)
        )
    gaps: Gaps = {}
    derived = derive(described, bound, deriver, seed, gaps)
    expected = expectations(derived, bound, workers)
    return LoadedFit(replace(derived, expectations=expected), comparison, gaps)


def _groupings(bound: BoundProgram) -> dict[str, Factor]:
    """The factors that index parameters, as against those that the author named as conditions."""
    data = bound.stan.data
    indices = {name for _, axes in lookups(bound.stan) for name in axes.values()} & set(data)
    return {
        column: factor
        for column, factor in bound.factors.items()
        if any(np.array_equal(factor.codes + 1, data[name]) for name in indices)
    }


def _compare(fit: Fit, deriver: Deriver, raw: dict[str, Floats]) -> Consistency:
    stan, draws = deriver.stan, fit.posterior
    if RANDOM in stan.flow.roots(*map(s.name, s.declared(stan.program.transformed_data))):
        return Consistency(untested=Reason("random_data"))
    stored = {
        n: by_draw(draws, n) for n in provenance.deterministic(deriver) if n in draws.variables
    }
    density = fit.transitions.log_density
    try:
        return provenance.compare(
            deriver, raw, None if density is None or not density.any() else density.ravel(), stored
        )
    except NotDerivable as refusal:
        return Consistency(untested=refusal.reason)


def _normalised(deriver: Deriver) -> list[str]:
    """The outcomes whose own discrete densities are shown to sum to 1."""
    stan, found = deriver.stan, []
    for name, terms in stan.outcomes.items():
        if not is_distribution(stan, name) and all(t.kind == "likelihood" for t in terms):
            families = {t.density.family for t in terms if t.density}
            with suppress(NotDerivable):
                if name in deriver.sizes and not families & set(FAMILIES):
                    deriver.support(name, trust_rng=False)
                    found.append(name)
    return found
