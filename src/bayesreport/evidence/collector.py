"""Gather a study's fits, and examine them."""

from dataclasses import replace

from bayesreport.checks import longer_run
from bayesreport.checks.analysis import Analysis
from bayesreport.checks.decisions import require_answerable
from bayesreport.checks.extra_runs import health
from bayesreport.checks.finding import Status
from bayesreport.checks.longer_run import LongerRun
from bayesreport.errors import ReportError
from bayesreport.evidence import remembered
from bayesreport.evidence.measurements import Measurements, measure
from bayesreport.fits.fit import Fit
from bayesreport.project.declared import with_declared
from bayesreport.project.formulas import with_formulas
from bayesreport.project.individuals import Numbering
from bayesreport.project.loading import Inputs
from bayesreport.runs import requests
from bayesreport.runs.execution import Runner
from bayesreport.runs.extra import NO_MODEL, Extra, formulas_of
from bayesreport.runs.main_fit import load_main
from bayesreport.runs.study import Run, Study


def gather(inputs: Inputs, runner: Runner) -> Analysis:
    """The main fit, and then whichever extra runs are wanted."""
    project, main = inputs.project, load_main(inputs, runner)
    completed = main.completed
    if completed.fit.prior_only:
        raise ReportError(
            "This fit was made with the likelihood switched off, so it holds no posterior draws."
        )
    fit = with_declared(completed.fit, project)
    mismatch = completed.provenance is not None and completed.provenance.mismatch
    unmade = {"runs": NO_MODEL} if inputs.use_r and main.refitter is None else {}
    # Formulas and refits need the levels' own names, so each fit is numbered once it is finished.
    numbering, named = Numbering.of(fit, project), with_formulas(fit, formulas_of(project))
    study = Study(
        project=project,
        fit=numbering.applied(named),
        provenance=completed.provenance,
        gaps=unmade | completed.gaps,
        refitted=inputs.refit and main.refitter is not None,
        fingerprint=(main.source or fit.posterior).fingerprint,
        numbered=tuple(numbering.groupings),
    )
    analysis, extra = Analysis(study), Extra(inputs, fit, main.refitter, runner)
    require_answerable(analysis)
    wanted = [] if mismatch else extra.requests()
    simulations = extra.simulations(wanted)
    # Draws that cannot be trusted as they are cannot be trusted reweighted.
    runs = extra.runs(wanted, reweight=health(analysis).status != Status.FAIL) if wanted else []
    study = replace(
        study,
        runs=_numbered(runs, numbering, named),
        simulations=tuple(simulations),
        marginals=extra.marginals(runs),
    )
    analysis = analysis.with_study(study)
    doubled = longer_run.check(analysis)
    if isinstance(doubled, LongerRun) and doubled.repeats[0].flagged and study.refitted:
        runs += extra.runs([requests.longer(4)], reweight=False)
        analysis = analysis.with_study(replace(study, runs=_numbered(runs, numbering, named)))
    return analysis


def _numbered(runs: list[Run], numbering: Numbering, main: Fit) -> tuple[Run, ...]:
    names = numbering.names(main) if numbering.groupings else {}
    return tuple(
        replace(
            run,
            fit=run.fit and numbering.applied(run.fit),
            request=replace(
                run.request, changes=tuple(numbering.prior(p, names) for p in run.request.changes)
            ),
        )
        for run in runs
    )


def collect_measurements(inputs: Inputs, runner: Runner) -> Measurements:
    """A project's statistics are kept, so that a change of wording computes nothing again."""
    key = remembered.key_of(inputs) if inputs.trusted else None
    if key and (measured := remembered.recall(runner.cache, key)):
        return measured
    measured = measure(gather(inputs, runner), runner.progress)
    # A failure may be a passing one, such as a worker that was killed.
    failed = runner.workers.lost or runner.failures or "r" in measured.gaps
    if key and not failed:
        remembered.keep(runner.cache, key, measured)
    return measured
