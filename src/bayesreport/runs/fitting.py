"""Get a fit for each request. One that fails is reported, and the rest go on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesreport.backends.refitter import Refitter
from bayesreport.backends.registry import load
from bayesreport.effects.deriving import with_matching_effects, with_same_effects
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.fit import Fit
from bayesreport.jobs.job import Job
from bayesreport.jobs.request import CandidatePriors, LongerRun, OtherModel, Request
from bayesreport.project.distributions import changed
from bayesreport.project.formulas import with_formulas
from bayesreport.reasons import Reason
from bayesreport.runs.extra import ExtraRuns, formulas_of
from bayesreport.runs.importance import reweighted
from bayesreport.runs.study import Run


def _same_draws(one: Fit, other: Fit) -> bool:
    shared = [name for name in one.posterior.names[:20] if name in other.posterior]
    return bool(shared) and np.array_equal(
        one.posterior.stack(shared), other.posterior.stack(shared)
    )


def _reweighted(extra: ExtraRuns, request: Request) -> Run | None:
    fit = extra.fit
    if not (
        request.changes and fit and extra.refitter and extra.project.sensitivity.importance_sampling
    ):
        return None
    try:
        one = fit.settings.kind == "mcmc" and fit.settings.imputations == 1
        result = one and reweighted(fit, extra.refitter.log_ratio(fit, request.changes))
    except NotDerivable:
        return None
    return (
        Run(request=request, fit=result[0], method="importance", pareto_k=result[1])
        if result
        else None
    )


def fit_runs(extra: ExtraRuns, wanted: Sequence[Request], reweight: bool) -> list[Run]:
    """A fit for each request that is not a candidate prior set."""
    done: dict[str, Run] = {}
    pending: list[tuple[Request, Job, Refitter]] = []
    wanted = [request for request in wanted if not isinstance(request, CandidatePriors)]
    extra.runner.progress.stage("Preparing the extra runs", len(wanted))
    for request in wanted:
        try:
            if extra.supplied(request):
                completed = load(extra.inputs_for(request), extra.runner)
                if (
                    completed.provenance
                    and completed.provenance.mismatch
                    and isinstance(request, OtherModel | LongerRun)
                ):
                    raise NotDerivable(Reason("run_differs"))
                if extra.fit and _same_draws(extra.fit, completed.fit):
                    raise NotDerivable(Reason("same_draws"))
                own = completed.refitter if isinstance(request, OtherModel) else None
                done[request.key] = Run(
                    request=request, fit=completed.fit, method="supplied", refitter=own
                )
            elif reweight and (run := _reweighted(extra, request)):
                done[request.key] = run
            else:
                pending.append((request, *extra.job(request)))
        except NotDerivable as refusal:
            done[request.key] = Run(request=request, error=refusal.reason)
        extra.runner.progress.advance()
    results = extra.runner.run([job for _, job, _ in pending], "Sampling the extra runs")
    for (request, _, refitter), result in zip(pending, results, strict=True):
        if isinstance(result, Reason):
            done[request.key] = Run(request=request, error=result)
        else:
            other = isinstance(request, OtherModel)
            fit = refitter.finish(result, other)
            done[request.key] = Run(request=request, fit=fit, refitter=refitter if other else None)
    return [_derived(extra, done[request.key]) for request in wanted]


def _derived(extra: ExtraRuns, run: Run) -> Run:
    """A main formula means something else under another likelihood, so each has its own."""
    if run.fit is None:
        return run
    request, fit = run.request, run.fit
    assert extra.fit is not None
    project, main = extra.project, extra.fit.effects
    if isinstance(request, OtherModel):
        fit = with_matching_effects(fit, main, project.effects)
        return replace(run, fit=with_formulas(fit, request.listing(project).formulas))
    # A supplied fit with a model of its own may code its predictors in another way.
    own = run.method == "supplied" and fit.regression
    fit = (
        with_matching_effects(fit, main, project.effects, project.quantity_text)
        if own
        else with_same_effects(fit, main, project.effects, project.quantity_text)
    )
    if request.changes and extra.fit.model:
        fit = replace(fit, model=changed(extra.fit.model, request.changes))
    try:
        return replace(
            run,
            fit=with_formulas(replace(fit, levels=extra.fit.levels), formulas_of(extra.project)),
        )
    except ReportError:
        return Run(request=request, method=run.method, error=Reason("formula_unmet"))
