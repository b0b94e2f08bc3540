"""The record behind a preregistration attachment. No outcome is ever read for it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bayesreport.checks import calibration, design_analysis, prior_predictive, priors
from bayesreport.checks.analysis import Analysis
from bayesreport.checks.decisions import require_answerable
from bayesreport.checks.finding import Finding, not_run
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.evidence.deviations import Deviation, differences
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.record import now
from bayesreport.fits.fit import Fit
from bayesreport.model.description import Model
from bayesreport.project.binding import variable_levels
from bayesreport.project.blinding import blinded, shown_names
from bayesreport.project.declared import require_known_priors
from bayesreport.project.formulas import with_formulas
from bayesreport.project.loading import Inputs
from bayesreport.project.plan import Plan, amended, read_plan
from bayesreport.runs.execution import Runner
from bayesreport.runs.extra import Extra, formulas_of
from bayesreport.runs.main_fit import bind_program
from bayesreport.runs.planning import content_of, hypothesis_names
from bayesreport.runs.refitting import main_sampling, seed_for
from bayesreport.runs.simulation_study import SimulationStudy, with_placeholders
from bayesreport.runs.stan_refitter import StanRefitter
from bayesreport.runs.study import Request, Study
from bayesreport.stan.describe import describe
from bayesreport.stan.engine import Sampling


@dataclass(frozen=True, kw_only=True)
class Preregistration:
    """What the attachment prints."""

    labels: Labels
    model: Model
    shapes: tuple[priors.Shape, ...]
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


def _simulate(inputs: Inputs, study: SimulationStudy, count: int, design: bool) -> Finding:
    project, seed = (
        inputs.project,
        seed_for(study.sampling.seed, "design" if design else "calibration"),
    )
    formulas, levels = formulas_of(project), variable_levels(study.model.bound)
    truths, fits = study.fits(
        study.truths(count, project.preregistration.true_values if design else {}, seed), seed
    )
    truth = with_formulas(Fit(posterior=truths, model=study.model.model, levels=levels), formulas)
    # The quantities are chosen from the draws of the prior, where all of them vary.
    varied = (
        study.model.stored(study.model.prior_values((), 50, seed)[0])
        if not project.preregistration.true_values
        else truths
    )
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
    bound = bind_program(inputs.model, inputs.data, project.data, outcomes=False)
    model, sampling = describe(bound.reading), main_sampling(project, None)
    require_known_priors(project, model, ())
    refitter = StanRefitter(
        replace(bound, reading=with_placeholders(bound.reading)), runner, project.sampling.sampler
    )
    extra = Extra(replace(inputs, fit=None), None, refitter, runner)
    requests = extra.requests()
    obstacle = None
    if refitter.reading.missing:
        obstacle = "the design’s data were not given"
    elif bound.reading.unclassified:
        obstacle = "the priors cannot be told apart from the likelihood"
    elif dependent := [prior.parameter for prior in model.priors if prior.from_outcome]:
        obstacle = f"the prior of {dependent[0]} is computed from the outcome"
    predictions = not_run("underived_prior", obstacle)
    if not obstacle:
        simulations = replace(extra, inputs=replace(inputs, refit=True)).simulations(requests)
        predictions = prior_predictive.judge(simulations, project, model)
        if draws := simulations[0].draws:
            prior = Analysis(
                Study(
                    project=project,
                    fit=Fit(posterior=draws, model=model, levels=variable_levels(bound)),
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
            simulator = refitter
            if wanted.simulator:
                other = bind_program(wanted.simulator, inputs.data, project.data, outcomes=False)
                simulator = replace(
                    refitter, bound=replace(other, reading=with_placeholders(other.reading))
                )
            return _simulate(inputs, SimulationStudy(refitter, simulator, short), count, design)
        except NotDerivable as cause:
            return not_run("failed", str(cause))

    plan = amended(
        earlier, content_of(inputs, bound.reading, sampling, requests), now().date(), reason
    )
    hidden = project.authors if project.output.blind else ()
    return Preregistration(
        labels=Labels(blinded(project, hidden), {}, variable_levels(bound)),
        model=model,
        shapes=priors.shapes(model.priors),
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
