"""From inputs to evidence: load, plan, run, check, conclude. `documents` then writes it."""

from dataclasses import replace

from bayesreport.backends.registry import load
from bayesreport.checks.extra_runs import health
from bayesreport.checks.finding import Status
from bayesreport.checks.registry import follow_up_runs
from bayesreport.effects.deriving import with_effects
from bayesreport.errors import ReportError
from bayesreport.evidence import statistics_cache
from bayesreport.evidence.measurements import measure
from bayesreport.evidence.record import Evidence, conclude
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.declared import with_declared
from bayesreport.project.formulas import with_formulas
from bayesreport.project.individuals import Numbering
from bayesreport.project.inputs import Inputs
from bayesreport.reasons import lacking
from bayesreport.results.analysis import Analysis
from bayesreport.results.decisions import require_answerable
from bayesreport.runs.extra import APPROXIMATE, NO_MODEL, ExtraRuns, formulas_of
from bayesreport.runs.fitting import fit_runs
from bayesreport.runs.marginals import marginal_likelihoods
from bayesreport.runs.numbering import numbered
from bayesreport.runs.prior_simulations import simulate_priors
from bayesreport.runs.study import Study


def gather(inputs: Inputs, runner: Runner) -> Analysis:
    """The main fit, and then whichever extra runs are wanted."""
    # Load.
    project, loaded = inputs.project, load(inputs, runner)
    if loaded.fit.prior_only:
        raise ReportError(
            "This fit was made with the likelihood switched off, so it holds no posterior draws."
        )
    fit = with_declared(loaded.fit, project)
    # Formulas and refits need the levels' own names, so each fit is numbered once it is finished.
    numbering = Numbering.of(fit, project)
    fit = with_effects(fit, project.effects, numbering.groupings)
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
    )
    analysis = Analysis(study)
    require_answerable(analysis)

    # Plan.
    extra = ExtraRuns(inputs, fit, loaded.refitter, runner)
    wanted = [] if loaded.provenance and loaded.provenance.mismatch else extra.requests()

    # Run. Draws that cannot be trusted as they are cannot be trusted reweighted.
    simulations = simulate_priors(extra, wanted)
    runs = fit_runs(extra, wanted, health(analysis).status != Status.FAIL) if wanted else []
    study = replace(
        study, simulations=tuple(simulations), marginals=marginal_likelihoods(extra, runs)
    )
    analysis = analysis.with_study(replace(study, runs=numbered(runs, numbering, named)))
    if study.refitted and (more := follow_up_runs(analysis)):
        runs += fit_runs(extra, more, reweight=False)
        analysis = analysis.with_study(replace(study, runs=numbered(runs, numbering, named)))
    return analysis


def completed(inputs: Inputs, runner: Runner) -> tuple[Fit, Draws]:
    """The main fit with all that its model and formulas add, and its draws as they came."""
    loaded = load(inputs, runner)
    fit, project = loaded.fit, inputs.project
    fit = with_effects(fit, project.effects, Numbering.of(fit, project).groupings)
    return with_formulas(fit, formulas_of(project)), loaded.source or loaded.fit.posterior


def examine(inputs: Inputs, runner: Runner) -> Evidence:
    """A project's statistics are kept, so that a change of wording computes nothing again."""
    key = statistics_cache.key_of(inputs) if inputs.trusted else None
    measured = statistics_cache.recall(runner.cache, key) if key else None
    if measured is None:
        # Check.
        analysis = gather(inputs, runner)
        measured = measure(analysis, runner.progress)
        # A failure may be a passing one, such as a worker that was killed.
        if key and analysis.study.lasting and not (runner.workers.lost or runner.failures):
            statistics_cache.keep(runner.cache, key, measured)
    # Conclude.
    return conclude(measured, inputs)
