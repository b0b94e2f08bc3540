"""Calibration, design analysis and sample size: the planned analysis on simulated data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bayesreport.backends.protocol import Design, Scenario
from bayesreport.checks import calibration, design_analysis
from bayesreport.checks.finding import Finding, Status, not_run
from bayesreport.checks.sample_size import Cell, SampleSize
from bayesreport.effects.deriving import with_same_effects
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.sampling import Sampling, seed_for
from bayesreport.project.distributions import parse_changes
from bayesreport.project.formulas import with_formulas
from bayesreport.project.schema import Project
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.runs.extra import formulas_of
from bayesreport.runs.study import Study

_DATA_SETS = 200


@dataclass(frozen=True)
class Studies:
    """`named` lends its levels and its effects to the draws of the truths and of each fit."""

    project: Project
    design: Design
    named: Fit | None
    runner: Runner
    sampling: Sampling

    def _derived(self, fit: Fit) -> Fit:
        project = self.project
        if self.named and self.named.effects.each:
            own = replace(self.named.effects, reported=())
            fit = with_same_effects(fit, own, project.effects, project.quantity_text)
        return with_formulas(fit, formulas_of(project))

    def _run(self, scenario: Scenario, calibrate: bool = False) -> Finding:
        project, design = self.project, self.design

        def analysis(draws: Draws) -> Analysis:
            return Analysis(
                Study(project=project, fit=self._derived(design.as_fit(draws, self.runner)))
            )

        try:
            if design.obstacle:
                raise NotDerivable(design.obstacle)
            made = design.simulated(self.runner, self.sampling, scenario)
        except NotDerivable as refusal:
            return not_run("failed", refusal.reason)
        # The quantities are chosen from draws in which all of them vary.
        truth, focal = analysis(made.truths).fit.posterior, analysis(made.varied).focal
        fixed = [
            name
            for key in {**project.preregistration.true_values, **scenario.fixed}
            for name in truth.expand(key)
        ]
        names = tuple(name for name in dict.fromkeys([*focal, *fixed][:20]) if name in truth)
        analyses: Iterator[tuple[int, Analysis | None]] = (
            (i, Analysis(Study(project=project, fit=self._derived(fit))) if fit else None)
            for i, fit in made.fits
        )
        if calibrate:
            return calibration.check(truth, analyses, names)
        return design_analysis.check(analyses, names)

    def calibration(self) -> Finding | None:
        """None unless it is asked for."""
        count, seed = (
            self.project.preregistration.calibration,
            seed_for(self.sampling.seed, "calibration"),
        )
        return self._run(Scenario(count=count, seed=seed), calibrate=True) if count else None

    def power(self) -> Finding | None:
        """At the planned size or, with sizes, true effects or a design prior, for each."""
        wanted = self.project.preregistration
        count, seed = wanted.design or _DATA_SETS, seed_for(self.sampling.seed, "design")
        like = Scenario(count=count, seed=seed, fixed=wanted.true_values)
        if not (wanted.sizes or wanted.true_effects or wanted.design_prior):
            return self._run(like) if wanted.design else None
        if not any(each.threshold and not each.against for each in self.project.hypotheses):
            return not_run("failed", Reason("no_rule"))
        changes = parse_changes(
            wanted.design_prior, self.design.model, "[preregistration] design_prior"
        )
        parameter = next(iter(wanted.true_effects), None)
        effects = sorted({0.0, *wanted.true_effects[parameter]}) if parameter else [None]
        planned, cells = max(self.design.layout.observations.values(), default=0), []
        for effect in effects:
            fixed = {**wanted.true_values, **({parameter: effect} if parameter else {})}
            for size in sorted(set(wanted.sizes)) or [0]:
                own = replace(
                    like, seed=seed_for(seed, size, effect), fixed=fixed, changes=changes, rows=size
                )
                if not isinstance(found := self._run(own), design_analysis.Design):
                    return found
                cells.append(Cell(size=size or planned, effect=effect, design=found))
        return SampleSize(status=Status.PASS, parameter=parameter, cells=tuple(cells))
