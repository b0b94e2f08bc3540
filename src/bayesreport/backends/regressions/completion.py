"""Give a fit what follows from its regression, once that has been checked against it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayesreport.backends.protocol import LoadedFit
from bayesreport.backends.regressions.program import obstacle
from bayesreport.backends.regressions.refitter import RegressionRefitter
from bayesreport.errors import NotDerivable
from bayesreport.fits.categories import own_numbers, recoded
from bayesreport.fits.fit import Fit, Outcome
from bayesreport.fits.provenance import Consistency
from bayesreport.jobs.execution import Runner
from bayesreport.model.description import Model
from bayesreport.model.regression import Regression, Response
from bayesreport.reasons import Reason, lacking
from bayesreport.regression import evaluation
from bayesreport.regression.censoring import censored_alike
from bayesreport.regression.density import log_priors
from bayesreport.regression.design import Sample
from bayesreport.regression.equations import written_out
from bayesreport.regression.expectation import expectations
from bayesreport.regression.parameters import Parameters
from bayesreport.stats.arrays import Floats, spread_out
from bayesreport.stats.predictive import replicate_count


def undescribed(fit: Fit, reason: Reason) -> LoadedFit:
    """The fit as it was read, with its formula."""
    gaps = lacking(reason, "log_lik", "replicates", "runs")
    return LoadedFit(
        replace(fit, expectations=reason), Consistency(untested=reason, in_fit=True), gaps
    )


def _outcome(
    known: Outcome,
    response: Response,
    regression: Regression,
    made: Floats,
    rng: np.random.Generator,
) -> Outcome:
    rows, numbers = response.own(regression.data), own_numbers(response.categories)
    observed, alike = response.observed(rows), None if response.weights else made
    survival = None
    if response.censoring and alike is not None:
        alike = censored_alike(alike, observed, sides := response.censoring(rows), rng)
        if set(sides.tolist()) == {0, 1}:
            survival = (sides == 0, made[:, spread_out(made.shape[1], 30)])
    return replace(
        known,
        observed=recoded(np.array(observed, float), numbers),
        replicated=None if alike is None else recoded(alike, numbers),
        categories=response.categories * (numbers is None),
        survival=survival,
        stored_loo=None,
        derived=True,
        own_log_lik=False,
        unlike=None if alike is not None else "weighted" if response.weights else "censored",
        recensored=alike is not None and alike is not made,
    )


def _outcomes(fit: Fit, regression: Regression) -> Iterator[Outcome]:
    draws, whole, rng = fit.posterior, Sample.of(fit.posterior), np.random.default_rng(1)
    some = Sample(draws, spread_out(len(whole.chosen), replicate_count(len(regression.data))))
    made = evaluation.replicates(regression, some, rng)
    terms = [
        each.reshape(-1, draws.chains, draws.length)
        for each in evaluation.log_likelihoods(regression, whole)
    ]
    joint = tuple(each.name for each in regression.responses if regression.residual_correlations)
    for i, (known, response) in enumerate(zip(fit.outcomes, regression.responses, strict=True)):
        outcome = _outcome(known, response, regression, made[i], rng)
        yield outcome if joint else replace(outcome, log_lik=terms[i])
    if joint:
        yield Outcome(name=" and ".join(joint), log_lik=terms[0], joint=joint)


def _log_prior(fit: Fit, parameters: Parameters, model: Model) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    for free in parameters.free.values():
        with suppress(NotDerivable):
            for prior, values in log_priors(parameters, free, model, Sample.of(fit.posterior)):
                found[prior.variable] = found.get(prior.variable, 0) + values
    return {name: each.reshape(fit.posterior.chains, -1) for name, each in found.items()}


def complete(
    fit: Fit, regression: Regression, found: Consistency, runner: Runner, sampler: str
) -> LoadedFit:
    """After a mismatch, nothing is taken from the model."""
    if found.mismatch or fit.model is None:
        bare = replace(fit, model=None, outcomes=(), phrases={}, known_errors=False)
        return LoadedFit(bare, found, lacking(Reason("model_differs"), "runs"))
    model, parameters = written_out(fit.model, regression), Parameters(regression)
    fit = replace(fit, model=model, regression=regression, expectations=expectations(regression))
    if any(outcome.unlike == "imputed" for outcome in fit.outcomes):
        return LoadedFit(
            fit, found, lacking(Reason("first_imputation"), "log_lik", "replicates", "runs")
        )
    runner.progress.stage("Evaluating the regression")
    outcomes, log_prior = tuple(_outcomes(fit, regression)), _log_prior(fit, parameters, model)
    fit = replace(fit, outcomes=outcomes, log_prior=log_prior)
    if reason := obstacle(parameters, model):
        return LoadedFit(fit, found, lacking(reason, "runs"))
    return LoadedFit(
        fit, found, refitter=RegressionRefitter(parameters, model, fit, runner, sampler)
    )
