"""A Stan program before its outcomes are seen. Implements `Design`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bayesreport.backends.protocol import SimulatedFits
from bayesreport.backends.stan.binding import BoundProgram
from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.finding_files import bind_program
from bayesreport.backends.stan.refitter import StanRefitter
from bayesreport.backends.stan.simulation_study import SimulationStudy, with_placeholders
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.variants import without_terms
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import digest
from bayesreport.jobs.sampling import Sampling
from bayesreport.language.printer import show_program, show_statement
from bayesreport.language.syntax import leaves
from bayesreport.model.description import Model, Prior
from bayesreport.project.inputs import Inputs
from bayesreport.project.plan import Content, canonical
from bayesreport.reasons import Reason


def _model(stan: StanModel, priors: Iterable[Prior]) -> dict[str, str]:
    """The program apart from the priors that are listed by themselves, and from what it
    generates."""
    listed = {prior.variable for prior in priors if prior.family != "unrecognised"}
    terms = [
        t
        for t in stan.terms
        if t.kind == "constant" or (t.kind == "prior" and t.about[0] in listed)
    ]
    program = replace(without_terms(stan.program, terms), generated_quantities=())
    statements = (*program.transformed_data, *program.transformed_parameters, *program.model)
    return {
        "statements": "\n".join(show_statement(each) for each, _ in leaves(statements)),
        "program": digest(show_program(program))[:12],
    }


def _filled(bound: BoundProgram) -> BoundProgram:
    return replace(bound, stan=with_placeholders(bound.stan))


@dataclass(frozen=True)
class StanDesign:
    """`bound` has no outcomes, so that nothing here can depend on them."""

    bound: BoundProgram
    inputs: Inputs

    @cached_property
    def model(self) -> Model:
        """Its priors and likelihood."""
        return describe(self.bound.stan)

    @property
    def content(self) -> Content:
        """Its statements, and the sizes and constants among its data."""
        stan = self.bound.stan
        sizes = {k: v for k, v in stan.data.items() if getattr(v, "ndim", 1) == 0}
        return {
            "model": _model(stan, self.model.priors),
            "data": {name: canonical(value.item()) for name, value in sizes.items()},
        }

    @property
    def obstacle(self) -> Reason | None:
        """Why nothing can be simulated from it."""
        if _filled(self.bound).stan.missing:
            return Reason("no_design_data")
        if self.bound.stan.unclassified:
            return Reason("inseparable_priors")
        dependent = [prior.parameter for prior in self.model.priors if prior.from_outcome]
        return Reason("prior_from_outcome", dependent[0]) if dependent else None

    def refitter(self, runner: Runner) -> StanRefitter:
        """With stand-ins for the outcomes."""
        return StanRefitter(_filled(self.bound), runner, self.inputs.project.sampling.sampler)

    def simulated(
        self, runner: Runner, sampling: Sampling, count: int, fixed: Mapping[str, Any], seed: int
    ) -> SimulatedFits:
        """The data come from the author's simulator, if there is one."""
        project = self.inputs.project
        model = simulator = self.refitter(runner)
        if path := project.preregistration.simulator:
            other = bind_program(path, self.inputs.data, project.data, outcomes=False)
            simulator = replace(model, bound=_filled(other))
        study = SimulationStudy(model, simulator, sampling)
        truths, fits = study.fits(study.truths(count, fixed, seed), seed)
        if project.preregistration.true_values:
            return SimulatedFits(truths, truths, fits)
        return SimulatedFits(truths, model.stored(model.prior_values((), 50, seed)[0]), fits)
