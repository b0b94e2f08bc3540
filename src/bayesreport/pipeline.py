"""From inputs to evidence: load, plan, run, check, conclude. `documents` then writes it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bayesreport import follow_up
from bayesreport.backends.protocol import LoadedFit
from bayesreport.backends.registry import load
from bayesreport.checks.extra_runs import health
from bayesreport.checks.finding import Status
from bayesreport.checks.registry import follow_up_runs
from bayesreport.effects.deriving import with_effects
from bayesreport.errors import ReportError
from bayesreport.evidence import statistics_cache
from bayesreport.evidence.measurements import measure
from bayesreport.evidence.paper import (
    PaperEvidence,
    of_the_same_observations,
    require_used,
    rivals_among,
)
from bayesreport.evidence.record import Evidence, conclude, require_known_names
from bayesreport.evidence.rehearsal import require_declared
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.sampling import main_sampling
from bayesreport.project.blinding import blinded
from bayesreport.project.declared import with_declared
from bayesreport.project.formulas import with_formulas
from bayesreport.project.individuals import Numbering
from bayesreport.project.inputs import Inputs
from bayesreport.project.schema import Project
from bayesreport.reasons import lacking
from bayesreport.results.analysis import Analysis
from bayesreport.results.columns import known_columns
from bayesreport.results.decisions import require_answerable
from bayesreport.runs.extra import APPROXIMATE, NO_MODEL, ExtraRuns, formulas_of
from bayesreport.runs.fitting import fit_runs
from bayesreport.runs.folds import groups_of
from bayesreport.runs.marginals import marginal_likelihoods
from bayesreport.runs.numbering import numbered
from bayesreport.runs.prior_simulations import simulate_priors
from bayesreport.runs.study import FirstTry, Study


def _main_fit(inputs: Inputs, runner: Runner) -> tuple[Inputs, LoadedFit, FirstTry | None]:
    """One that was sampled here may get a second try. Then the first one's diagnostics come too."""
    if inputs.fit is None and isinstance(inputs.model, Path):
        require_declared(inputs, runner)
    loaded, project = load(inputs, runner), inputs.project
    if inputs.fit is None:
        first = health(Analysis(Study(project=project, fit=loaded.fit), ()))
        if harder := follow_up.second_try(project, main_sampling(project, None), first):
            inputs = replace(inputs, project=harder)
            return inputs, load(inputs, runner), FirstTry(first.rhat, first.ess, first.divergences)
    return inputs, loaded, None


def _with_effects(fit: Fit, inputs: Inputs, numbering: Numbering) -> Fit:
    optional = {name for table, name in inputs.shared if table == "effects"}
    return with_effects(fit, inputs.project.effects, numbering.groupings, optional)


def gather(inputs: Inputs, runner: Runner) -> Analysis:
    """The main fit, and then whichever extra runs are wanted."""
    # Load.
    project, (inputs, loaded, first_try) = inputs.project, _main_fit(inputs, runner)
    if loaded.fit.prior_only:
        raise ReportError(
            "This fit was made with the likelihood switched off, so it holds no posterior draws."
        )
    fit = with_declared(loaded.fit, project)
    # Formulas and refits need the levels' own names, so each fit is numbered once it is finished.
    numbering = Numbering.of(fit, project)
    fit = _with_effects(fit, inputs, numbering)
    named = with_formulas(fit, formulas_of(project))
    unmade = lacking(NO_MODEL, "runs") if inputs.use_r and loaded.refitter is None else {}
    if inputs.refit and loaded.refitter and fit.settings.kind == "approximation":
        unmade = lacking(APPROXIMATE, "runs")
    study = Study(
        project=project.with_effects(fit.effects.units),
        fit=numbering.applied(named),
        provenance=loaded.provenance,
        gaps=unmade | loaded.gaps,
        lasting=loaded.lasting,
        refitted=inputs.refit and loaded.refitter is not None and not unmade,
        fingerprint=(loaded.source or fit.posterior).fingerprint,
        numbering=numbering,
        unnumbered=named.posterior,
        first_try=first_try,
    )
    analysis = Analysis(study)
    require_answerable(analysis)
    require_known_names(inputs, known_columns(analysis), study.fit.model, study.fit.posterior.names)
    if project.cross_validation.group:
        groups_of(fit, project.cross_validation.group)

    # Plan.
    extra = ExtraRuns(inputs, fit, loaded.refitter, runner)
    wanted = [] if loaded.provenance and loaded.provenance.mismatch else extra.requests()

    # Run. Draws that cannot be trusted as they are cannot be trusted reweighted.
    simulations = simulate_priors(extra, wanted)
    sound = bool(wanted) and health(analysis).status != Status.FAIL
    runs = fit_runs(extra, wanted, sound) if wanted else []
    folds, runs = follow_up.with_folds(
        extra, analysis, follow_up.retried(extra, runs) if sound else runs
    )
    tails, runs = follow_up.with_tails(extra, analysis, runs)
    study = replace(
        study,
        simulations=tuple(simulations),
        marginals=marginal_likelihoods(extra, runs),
        folds=folds,
        tails=tails,
    )
    analysis = analysis.with_study(replace(study, runs=numbered(runs, numbering, named)))
    if study.refitted and (more := follow_up_runs(analysis)):
        runs += fit_runs(extra, more, reweight=False)
        analysis = analysis.with_study(replace(study, runs=numbered(runs, numbering, named)))
    return analysis


def completed(inputs: Inputs, runner: Runner) -> tuple[Fit, Draws]:
    """The main fit with all that its model and formulas add, and its draws as they came."""
    loaded = _main_fit(inputs, runner)[1]
    fit, project = loaded.fit, inputs.project
    fit = _with_effects(fit, inputs, Numbering.of(fit, project))
    return with_formulas(fit, formulas_of(project)), loaded.source or loaded.fit.posterior


def examine_all(top: Project, each: Mapping[str, Inputs], runner: Runner) -> PaperEvidence:
    """A model that cannot be reported does not stop the others."""
    models, errors = dict[str, Evidence](), dict[str, ReportError]()
    for name, inputs in each.items():
        try:
            models[name] = examine(inputs, runner)
        except ReportError as error:
            errors[name] = error
    if not models:
        raise ReportError(" ".join(f"{name}: {error}" for name, error in errors.items()))
    if not errors:
        require_used(next(iter(each.values())).shared, models)
    # Where K-fold took over in one model, its rivals get the same folds.
    for names in of_the_same_observations(models):
        methods = {name: models[name].measured.loo[0].method for name in names}
        for name in (n for n in names if methods[n] == "loo" and "kfold" in methods.values()):
            own = each[name].project
            options = own.cross_validation.model_copy(update={"method": "kfold"})
            if own.cross_validation.refit and models[name].measured.refitted:
                changed = own.model_copy(update={"cross_validation": options})
                models[name] = examine(replace(each[name], project=changed), runner, f"{name}.k")
    return PaperEvidence(
        project=blinded(top, top.authors if top.output.blind else ()),
        models=models,
        unreported={name: str(error) for name, error in errors.items()},
        rivals=tuple(rivals_among(models)),
    )


def examine(inputs: Inputs, runner: Runner, kept_as: str = "") -> Evidence:
    """A project's statistics are kept, so that a change of wording computes nothing again."""
    key = statistics_cache.key_of(inputs) if inputs.trusted else None
    measured = statistics_cache.recall(runner.cache, key, kept_as or inputs.name) if key else None
    if measured is None:
        # Check.
        analysis = gather(inputs, runner)
        measured = measure(analysis, runner.progress)
        # A failure may be a passing one, such as a worker that was killed.
        if key and analysis.study.lasting and not (runner.workers.lost or runner.failures):
            statistics_cache.keep(runner.cache, key, kept_as or inputs.name, measured)
    # Conclude.
    return conclude(measured, inputs)
