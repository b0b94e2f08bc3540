"""Prior predictions, simulated or read from a fit made elsewhere."""

from collections.abc import Sequence
from dataclasses import replace

from bayesreport.backends.refitter import Simulation
from bayesreport.backends.registry import load
from bayesreport.effects.deriving import with_same_effects
from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Fit
from bayesreport.jobs.request import CandidatePriors, Request
from bayesreport.jobs.sampling import main_sampling
from bayesreport.project.formulas import with_formulas
from bayesreport.project.schema import Files
from bayesreport.reasons import Reason
from bayesreport.runs.extra import NO_MODEL, ExtraRuns, formulas_of


def simulate_priors(extra: ExtraRuns, wanted: Sequence[Request]) -> list[Simulation]:
    """Prior predictions for the priors used, and then for each candidate."""
    options, seed = extra.project.prior_predictive, main_sampling(extra.project, extra.fit).seed
    found = []
    for request in [None, *(each for each in wanted if isinstance(each, CandidatePriors))]:
        files = extra.supplied(request) if request else options.fit
        try:
            if files:
                made = _supplied_prior(extra, files)
            elif extra.inputs.refit and extra.refitter:
                extra.runner.progress.stage("Simulating from the priors")
                made = extra.refitter.simulate(
                    request.changes if request else (), options.draws, seed
                )
            elif request:
                raise NotDerivable(NO_MODEL)
            else:
                continue
        except NotDerivable as refusal:
            made = Simulation(error=refusal.reason)
        if made.draws is not None:
            prior = Fit(
                posterior=made.draws,
                levels=extra.fit.levels
                if extra.fit
                else extra.refitter.levels
                if extra.refitter
                else {},
            )
            if extra.fit:
                named, project = replace(extra.fit.effects, reported=()), extra.project
                prior = with_same_effects(prior, named, project.effects, project.quantity_text)
            made = replace(made, draws=with_formulas(prior, formulas_of(extra.project)).posterior)
        found.append(replace(made, request=request))
    return found


def _supplied_prior(extra: ExtraRuns, files: Files) -> Simulation:
    """A fit that holds prior draws beside its posterior, or one made with no likelihood."""
    fit = load(replace(extra.inputs, fit=list(files), model=None, data=None), extra.runner).fit
    if fit.prior is not None:
        outcomes = {
            o.name: o.prior_replicated for o in fit.outcomes if o.prior_replicated is not None
        }
        return Simulation(draws=fit.prior, outcomes=outcomes)
    outcomes = {o.name: o.replicated for o in fit.outcomes if o.replicated is not None}
    if not outcomes and extra.refitter:
        outcomes = extra.refitter.replicates(fit, extra.project.prior_predictive.draws)
    if not outcomes:
        raise NotDerivable(Reason("no_simulated_outcomes"))
    return Simulation(draws=fit.posterior, outcomes=outcomes, chains=fit)
