"""A Stan program before its outcomes are seen. Implements `Design`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesreport.backends.protocol import Scenario, SimulatedFits
from bayesreport.backends.stan.binding import BoundProgram
from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.expectation import expectations
from bayesreport.backends.stan.finding_files import bind_program
from bayesreport.backends.stan.refitter import StanRefitter
from bayesreport.backends.stan.simulation_study import SimulationStudy, with_placeholders
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.variants import without_terms
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Factor, Fit, Outcome
from bayesreport.fits.layout import Layout
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import digest
from bayesreport.jobs.sampling import Sampling
from bayesreport.language.printer import show_program, show_statement
from bayesreport.language.syntax import leaves
from bayesreport.model.description import Model, Prior
from bayesreport.names import level_name
from bayesreport.project.individuals import named_like_people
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


def _resized(bound: BoundProgram, scenario: Scenario) -> BoundProgram:
    """The outcomes must share a length that is one of the data."""
    stan = bound.stan
    if not scenario.rows:
        return _filled(bound)
    lengths = {stan.flow.data[name].shape[:1] for name in stan.outcome_data}
    size = length[0] if len(lengths) == 1 and (length := lengths.pop()) else None
    shapes = {name: each.shape for name, each in stan.flow.data.items() if name in stan.data}
    later = (each for shape in shapes.values() for each in shape[1:] or ())
    if size is None or size.op != "name" or size.text not in stan.data or size in later:
        raise NotDerivable(Reason("not_resizable"))
    rows = {name: stan.data[name] for name, shape in shapes.items() if shape[:1] == (size,)}
    columns = [each for values in rows.values() for each in values.reshape(len(values), -1).T]
    chosen = scenario.chosen(columns, int(stan.data[size.text]))
    data = {
        **stan.data,
        **{k: v[chosen] for k, v in rows.items()},
        size.text: np.array(len(chosen)),
    }
    return _filled(replace(bound, stan=StanModel(stan.program, stan.code, data)))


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

    @property
    def layout(self) -> Layout:
        """A column of the table with two values counts as a factor."""
        stan, factors = _filled(self.bound).stan, dict(self.bound.factors)
        sizes = {name: int(np.size(stan.data[name])) for name in stan.outcomes if name in stan.data}
        for name, values in self.bound.stan.data.items():
            column = self.bound.columns.get(name, (name,))[0]
            if np.ndim(values) == 1 and len(values) in sizes.values() and column not in factors:
                levels, codes = np.unique(values, return_inverse=True)
                own = Factor(tuple(map(level_name, levels.tolist())), codes)
                factors |= {column: own} if len(levels) == 2 else {}
        return Layout.of(sizes, factors, set(filter(named_like_people, factors)))

    def as_fit(self, draws: Draws, runner: Runner) -> Fit:
        """With stand-ins for the outcomes."""
        bound, refitter = _filled(self.bound), self.refitter(runner)
        own = (name for name in bound.stan.outcomes if name in bound.stan.data)
        outcomes = tuple(Outcome(name=n, observed=np.ravel(bound.stan.data[n]) * 1.0) for n in own)
        fit = Fit(posterior=draws, model=self.model, levels=refitter.levels, outcomes=outcomes)
        return replace(fit, outcomes=(), expectations=expectations(fit, bound, runner.workers))

    def simulated(self, runner: Runner, sampling: Sampling, scenario: Scenario) -> SimulatedFits:
        """The data come from the author's simulator, if there is one."""
        project, seed = self.inputs.project, scenario.seed
        model = simulator = replace(self.refitter(runner), bound=_resized(self.bound, scenario))
        if path := project.preregistration.simulator:
            other = bind_program(path, self.inputs.data, project.data, outcomes=False)
            simulator = replace(model, bound=_resized(other, scenario))
        study = SimulationStudy(model, simulator, sampling)
        truths, fits = study.fits(study.truths(scenario), seed)
        if project.preregistration.true_values or scenario.fixed:
            return SimulatedFits(truths, truths, fits)
        return SimulatedFits(truths, model.stored(model.prior_values((), 50, seed)[0]), fits)
