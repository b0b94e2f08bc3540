"""The record behind a preregistration attachment. No outcome is ever read for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bayesreport.backends.protocol import SimulatedFits
from bayesreport.backends.registry import open_model
from bayesreport.checks import calibration, design_analysis, prior_predictive
from bayesreport.checks.finding import Finding, not_run
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.evidence.deviations import Deviation, differences
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.record import now
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.request import Request
from bayesreport.jobs.sampling import Sampling, main_sampling, seed_for
from bayesreport.model.description import Model
from bayesreport.project.blinding import blinded, shown_names
from bayesreport.project.declared import require_known_priors
from bayesreport.project.formulas import with_formulas
from bayesreport.project.inputs import Inputs
from bayesreport.project.plan import Plan, amended, read_plan
from bayesreport.results.analysis import Analysis
from bayesreport.results.decisions import require_answerable
from bayesreport.results.densities import Shape, shapes
from bayesreport.runs.extra import ExtraRuns, formulas_of
from bayesreport.runs.planning import content_of, hypothesis_names
from bayesreport.runs.prior_simulations import simulate_priors
from bayesreport.runs.study import Study


@dataclass(frozen=True, kw_only=True)
class Preregistration:
    """What the attachment prints."""

    labels: Labels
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


def _simulate(inputs: Inputs, made: SimulatedFits, prior: Fit, design: bool) -> Finding:
    """`prior` lends the model and its levels to the true values."""
    project, truths, varied, fits = inputs.project, made.truths, made.varied, made.fits
    formulas = formulas_of(project)
    truth = with_formulas(replace(prior, posterior=truths), formulas)
    # The quantities are chosen from the draws of the prior, where all of them vary.
    focal = Analysis(
        Study(project=project, fit=with_formulas(replace(truth, posterior=varied), formulas))
    ).focal
    fixed = [name for key in project.preregistration.true_values for name in truths.expand(key)]
    names = tuple(name for name in dict.fromkeys([*focal, *fixed][:20]) if name in truth.posterior)

    def analyses() -> Iterator[tuple[int, Analysis | None]]:
        for i, fit in fits:
            study = Study(project=project, fit=with_formulas(fit, formulas)) if fit else None
            yield i, Analysis(study) if study else None

    return (
        design_analysis.check(analyses(), names)
        if design
        else calibration.check(truth.posterior, analyses(), names)
    )


def preregister(inputs: Inputs, runner: Runner, reason: str | None) -> Preregistration:
    """Read the design, simulate what is asked for, and work out the plan's next version."""
    project, wanted = inputs.project, inputs.project.preregistration
    if inputs.folder is None or inputs.model is None:
        raise ReportError(
            "prereg needs a project whose [model] names a Stan program. Start one with init."
        )
    earlier = read_plan(inputs.folder)
    planned = open_model(inputs.model).design(inputs)
    model, sampling, obstacle = planned.model, main_sampling(project, None), planned.obstacle
    require_known_priors(project, model, ())
    refitter = planned.refitter(runner)
    extra = ExtraRuns(replace(inputs, fit=None), None, refitter, runner)
    requests = extra.requests()
    predictions = not_run("underived_prior", obstacle)
    if not obstacle:
        simulations = simulate_priors(replace(extra, inputs=replace(inputs, refit=True)), requests)
        predictions = prior_predictive.judge(simulations, project, model)
        if draws := simulations[0].draws:
            prior = Analysis(
                Study(
                    project=project,
                    fit=Fit(posterior=draws, model=model, levels=refitter.levels),
                )
            )
            require_answerable(prior)
    short = replace(
        sampling, chains=2, warmup=min(sampling.warmup, 500), draws=min(sampling.draws, 500)
    )

    def simulated(count: int | None, design: bool) -> Finding | None:
        if not count:
            return None
        try:
            if obstacle:
                raise NotDerivable(obstacle)
            seed = seed_for(short.seed, "design" if design else "calibration")
            made = planned.simulated(
                runner, short, count, wanted.true_values if design else {}, seed
            )
            prior = Fit(posterior=made.truths, model=refitter.model, levels=refitter.levels)
            return _simulate(inputs, made, prior, design)
        except NotDerivable as refusal:
            return not_run("failed", refusal.reason)

    plan = amended(earlier, content_of(inputs, planned, sampling, requests), now().date(), reason)
    hidden = project.authors if project.output.blind else ()
    return Preregistration(
        labels=Labels(blinded(project, hidden), {}, refitter.levels),
        model=model,
        shapes=shapes(model.priors),
        sampling=sampling,
        study_sampling=short,
        requests=tuple(requests),
        predictions=predictions,
        calibration=simulated(wanted.calibration, design=False),
        design=simulated(wanted.design, design=True),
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
