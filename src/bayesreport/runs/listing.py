"""The work that a build would do, without doing it."""

from dataclasses import dataclass
from typing import Literal

from bayesreport.backends.refitter import Refitter
from bayesreport.backends.registry import load, open_model
from bayesreport.errors import NotDerivable
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.request import CandidatePriors, LongerRun, Request
from bayesreport.jobs.sampling import main_sampling
from bayesreport.project.inputs import Inputs
from bayesreport.runs.extra import ExtraRuns

How = Literal["read", "cached", "sample", "reweight", "simulate", "if_needed"]


@dataclass(frozen=True)
class Work:
    """One run. The main fit comes first, and it and its own priors have no request."""

    request: Request | None
    how: How


def list_work(inputs: Inputs, runner: Runner) -> list[Work]:
    """Reads the inputs, and samples nothing."""
    refitter: Refitter | None
    if inputs.fit is None:
        fit, refitter = None, open_model(inputs.model).refitter(inputs, runner)
        cached = refitter.job((), main_sampling(inputs.project, None)).key in runner.cache
        work = [Work(None, "cached" if cached else "sample")]
    else:
        main = load(inputs, runner)
        fit, refitter, work = main.fit, main.refitter, [Work(None, "read")]
    extra = ExtraRuns(inputs, fit, refitter, runner)
    if inputs.refit and refitter:
        work.append(Work(None, "read" if inputs.project.prior_predictive.fit else "simulate"))
    for request in extra.requests():
        if extra.supplied(request) or isinstance(request, CandidatePriors):
            work.append(Work(request, "read" if extra.supplied(request) else "simulate"))
            continue
        try:
            cached = extra.job(request)[0].key in runner.cache
        except NotDerivable:
            cached = False
        reweight = request.changes and inputs.project.sensitivity.importance_sampling
        work.append(Work(request, "cached" if cached else "reweight" if reweight else "sample"))
        if request == LongerRun.of(2):
            work.append(Work(LongerRun.of(4), "if_needed"))
    return work
