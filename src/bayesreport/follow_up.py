"""The sampling that a study's first results call for: second tries, folds and far tails."""

from contextlib import suppress
from dataclasses import replace

from bayesreport.checks.extra_runs import Health, health
from bayesreport.checks.finding import Status
from bayesreport.errors import NotDerivable
from bayesreport.jobs.request import LongerRun
from bayesreport.jobs.sampling import Sampling, main_sampling
from bayesreport.project.schema import Project
from bayesreport.reasons import Reason
from bayesreport.results import loo
from bayesreport.results.analysis import Analysis
from bayesreport.results.decisions import weigh
from bayesreport.results.densities import as_contrast
from bayesreport.runs.extra import ExtraRuns
from bayesreport.runs.fitting import fit_runs
from bayesreport.runs.folds import MOST_REFITS, refit_folds
from bayesreport.runs.study import Folds, Run, Study, Tails
from bayesreport.runs.tails import log_density_beyond

_ROUGH = 0.05
"""A Bayes factor with a larger Monte Carlo error than this is worth an extra run."""


def second_try(project: Project, first: Sampling, found: Health) -> Project | None:
    """Harder settings for a run that failed, unless the author chose them."""
    stated = project.sampling
    if found.status != Status.FAIL or stated.target_accept or stated.draws or stated.warmup:
        return None
    harder: dict[str, float] = {"warmup": 2 * first.warmup, "draws": 2 * first.draws}
    if found.divergences:
        harder["target_accept"] = max(0.99, first.target_accept)
    return project.model_copy(update={"sampling": stated.model_copy(update=harder)})


def retried(extra: ExtraRuns, runs: list[Run]) -> list[Run]:
    """Each variant that failed its diagnostics, once more. A longer run has its own sequel."""
    first, found = main_sampling(extra.project, extra.fit), []
    for run in runs:
        harder = None
        if run.fit and run.method == "sampled" and not isinstance(run.request, LongerRun):
            own = Analysis(Study(project=extra.project, fit=run.fit), ())
            harder = second_try(extra.project, first, health(own))
        if harder:
            again = replace(extra, inputs=replace(extra.inputs, project=harder))
            (second,) = fit_runs(again, [run.request], reweight=False)
            found.append(replace(second, retried=True) if second.fit else run)
        else:
            found.append(run)
    return found


def with_folds(
    extra: ExtraRuns, analysis: Analysis, runs: list[Run]
) -> tuple[Folds | Reason | None, list[Run]]:
    """For the main model and each other one. If one of them needs K-fold, all get it."""
    project = extra.project
    models = {None: (extra.refitter, analysis)} if extra.inputs.refit else {}
    others = {
        i: (run.refitter, Analysis(Study(project=project, fit=run.fit), ()))
        for i, run in enumerate(runs)
        if models and run.refitter and run.fit
    }
    wanted = {
        key: (refitter, own.fit, *terms)
        for key, (refitter, own) in (models | others).items()
        if refitter and (terms := loo.influential(own)) and health(own).status != Status.FAIL
    }
    options = project.cross_validation
    if options.refit and any(len(each[-1]) > MOST_REFITS for each in wanted.values()):
        update = {"cross_validation": options.model_copy(update={"method": "kfold"})}
        extra = replace(
            extra, inputs=replace(extra.inputs, project=project.model_copy(update=update))
        )
    made = {key: refit_folds(extra, *each) for key, each in wanted.items()}
    asked = options.method != "loo" or options.group or options.folds
    unmade = Reason("no_folds") if asked else None
    return made.get(None, unmade), [replace(run, folds=made.get(i)) for i, run in enumerate(runs)]


def with_tails(extra: ExtraRuns, analysis: Analysis, runs: list[Run]) -> tuple[Tails, list[Run]]:
    """For each point null that the draws answer only roughly, or with a bound."""
    found: dict[tuple[str, float], dict[str | None, tuple[float, float]]] = {}
    near = runs if extra.project.sensitivity.importance_sampling else []
    variants = {run.request.key: run.request.changes for run in near if run.request.changes}
    usable = extra.inputs.refit and extra.refitter and extra.fit
    for each in extra.project.hypotheses if usable else ():
        if each.null is None or (first := weigh(analysis, each)).refused or not first.estimate:
            continue
        name = first.estimate.name
        key = name, each.null / analysis.project.about(name).factor
        contrast, rough = as_contrast(analysis.fit, name), first.bound or first.error > _ROUGH
        if rough and contrast and key not in found and health(analysis).status != Status.FAIL:
            # Without the run, the draws' own answer stands.
            with suppress(NotDerivable):
                found[key] = log_density_beyond(extra, contrast, key[1], variants)

    def under(priors: str | None) -> Tails:
        return {key: each[priors] for key, each in found.items() if priors in each}

    return under(None), [replace(run, tails=under(run.request.key)) for run in runs]
