"""The record behind a preregistration attachment. No outcome is used for it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bayesreport.backends.loaded_design import LoadedDesign
from bayesreport.backends.protocol import Design
from bayesreport.backends.registry import design_of
from bayesreport.checks import prior_predictive
from bayesreport.checks.finding import Finding, not_run
from bayesreport.effects.deriving import with_effects
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.evidence.columns import Columns
from bayesreport.evidence.deviations import Deviation, differences
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.record import now, require_known_names
from bayesreport.evidence.simulation_studies import Studies
from bayesreport.evidence.term_names import TermNames
from bayesreport.fits.draws import Draws
from bayesreport.fits.effects import EFFECT_NAME
from bayesreport.fits.fit import Fit
from bayesreport.fits.layout import Layout
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.request import Request
from bayesreport.jobs.sampling import Sampling, main_sampling
from bayesreport.model.description import Model
from bayesreport.project.blinding import blinded, shown_names
from bayesreport.project.formulas import with_formulas
from bayesreport.project.individuals import Numbering
from bayesreport.project.inputs import Inputs
from bayesreport.project.plan import Plan, amended, read_plan
from bayesreport.project.schema import Project
from bayesreport.results.analysis import Analysis
from bayesreport.results.decisions import require_answerable
from bayesreport.results.densities import Shape, shapes
from bayesreport.runs.extra import ExtraRuns, formulas_of
from bayesreport.runs.planning import content_of, hypothesis_names
from bayesreport.runs.prior_simulations import simulate_priors
from bayesreport.runs.study import Study

_MILD_DRAWS = 40


@dataclass(frozen=True, kw_only=True)
class Preregistration:
    """What the attachment prints."""

    labels: Labels
    software: tuple[str, ...] | None
    """None for a program that will be sampled here."""
    layout: Layout
    frozen: bool
    model: Model
    shapes: tuple[Shape, ...]
    sampling: Sampling
    study_sampling: Sampling
    requests: tuple[Request, ...]
    predictions: Finding
    calibration: Finding | None
    design: Finding | None
    plan: Plan
    hypothesis_names: tuple[str, ...]
    reasons: tuple[str | None, ...]
    amendments: tuple[tuple[Deviation, ...], ...]


def _labels(project: Project, fit: Fit | None) -> Labels:
    if fit is None:
        return Labels(project)
    names = TermNames(
        Columns(project.columns, fit.labels), (), fit.effects.each, fit.effects.shares
    )
    return Labels(project, fit.labels, fit.levels, fit.phrases, names)


def _named(inputs: Inputs, planned: Design, draws: Draws, runner: Runner) -> Fit:
    """With any effects that the project mentions, from draws mild enough to keep them finite."""
    project = inputs.project
    if not EFFECT_NAME.search(project.quantity_text):
        return planned.as_fit(draws, runner)
    values = draws.stack(draws.names).reshape(len(draws.names), -1)
    extreme = np.abs(values.argsort(axis=1).argsort(axis=1) - values.shape[1] / 2)[:30].max(axis=0)
    mild = Draws.of(draws.keys, values[:, None, np.argsort(extreme)[:_MILD_DRAWS]])
    fit = planned.as_fit(mild, runner)
    return with_effects(fit, project.effects, Numbering.of(fit, project).groupings)


def preregister(inputs: Inputs, runner: Runner, reason: str | None) -> Preregistration:
    """Read the design, simulate what is asked for, and work out the plan's next version."""
    project = inputs.project
    if inputs.folder is None:
        raise ReportError("prereg needs a project. Start one with init.")
    earlier, planned = read_plan(inputs.folder, inputs.name), design_of(inputs, runner)
    model, sampling, obstacle = planned.model, main_sampling(project, None), planned.obstacle
    require_known_names(inputs, {}, model, ())
    refitter = planned.refitter(runner)
    extra = ExtraRuns(replace(inputs, fit=None), None, refitter, runner)
    requests = extra.requests()
    predictions, named = not_run("underived_prior", obstacle), None
    draws = planned.loaded.fit.posterior if isinstance(planned, LoadedDesign) else None
    if refitter and not obstacle:
        if draws is None:
            with suppress(NotDerivable):
                draws = refitter.simulate((), 200, 1).draws
        named = _named(inputs, planned, draws, runner) if draws else None
        extra = replace(extra, fit=named, inputs=replace(inputs, refit=True))
        predictions = prior_predictive.judge(simulate_priors(extra, requests), project, model)
    elif draws:
        named = _named(inputs, planned, draws, runner)
    if named:
        project = project.with_effects(named.effects.units)
        require_answerable(
            Analysis(Study(project=project, fit=with_formulas(named, formulas_of(project))))
        )
    short = replace(
        sampling, chains=2, warmup=min(sampling.warmup, 500), draws=min(sampling.draws, 500)
    )
    studies, own = Studies(project, planned, named, runner, short), isinstance(inputs.model, Path)
    content = content_of(inputs, planned.model, planned.content, sampling, requests)
    if not own:
        # The author will sample it, so only the settings that they state are planned.
        stated = project.sampling.model_fields_set
        content["settings"] = {k: v for k, v in content["settings"].items() if k in stated}
    plan = amended(earlier, content, now().date(), reason)
    hidden = project.authors if project.output.blind else ()
    return Preregistration(
        labels=_labels(blinded(project, hidden), named),
        software=None if own or not named else named.settings.programs,
        layout=planned.layout,
        frozen=plan == earlier,
        model=model,
        shapes=shapes(model.priors),
        sampling=sampling,
        study_sampling=short,
        requests=tuple(requests),
        predictions=predictions,
        calibration=studies.calibration(),
        design=studies.power(),
        plan=plan,
        hypothesis_names=shown_names(hypothesis_names(project, plan), hidden),
        reasons=tuple(version.reason for version in blinded(plan, hidden).versions),
        amendments=tuple(
            tuple(
                blinded(d, hidden)
                for d in differences(a.content, b.content)
                if not (hidden and d.section == "statements")
            )
            for a, b in zip(plan.versions, plan.versions[1:], strict=False)
        ),
    )
