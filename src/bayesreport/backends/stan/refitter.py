"""Extra runs of a Stan program."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesreport.backends.refitter import Simulation, Unconstrained
from bayesreport.backends.stan import engine
from bayesreport.backends.stan.binding import BoundProgram, variable_levels
from bayesreport.backends.stan.completion import complete
from bayesreport.backends.stan.data import to_json
from bayesreport.backends.stan.derive import Deriver
from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.engine import Values
from bayesreport.backends.stan.flow import RANDOM
from bayesreport.backends.stan.job import StanJob
from bayesreport.backends.stan.marginal_likelihood import log_marginal_likelihood, unconstrained
from bayesreport.backends.stan.outcomes import require_alike
from bayesreport.backends.stan.rewrite import Rewrite
from bayesreport.backends.stan.rounding import project
from bayesreport.backends.stan.simulate import draw_priors
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.values import parameter_values
from bayesreport.backends.stan.variants import with_priors
from bayesreport.errors import NotDerivable
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.log_prior import require_no_new_values
from bayesreport.jobs.alterations import Alteration, LeftOut, Pin
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import Job, Sampled
from bayesreport.jobs.sampling import Sampling
from bayesreport.language import syntax as s
from bayesreport.language.parser import parse_program
from bayesreport.language.printer import show_program
from bayesreport.model.description import Model
from bayesreport.project.distributions import Changes, changed
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class StanRefitter:
    """Implements `Refitter`."""

    bound: BoundProgram
    runner: Runner
    sampler: str

    @property
    def stan(self) -> StanModel:
        """The program with its data."""
        return self.bound.stan

    @cached_property
    def model(self) -> Model:
        """The model under its own priors."""
        return describe(self.stan)

    @cached_property
    def levels(self) -> dict[str, tuple[tuple[str, ...] | None, ...]]:
        """The level names of its variables."""
        return variable_levels(self.bound)

    @cached_property
    def data(self) -> str:
        """The data, as the engine takes them."""
        return to_json(self.stan.data)

    def job(self, changes: Changes, sampling: Sampling) -> Job:
        """The program is printed afresh, so that its layout and comments are no part of the job."""
        program = with_priors(self.stan, changes) if changes else self.stan.program
        return StanJob(show_program(program), self.data, sampling, self.sampler)

    def _deriver(self, stan: StanModel, fit: Fit) -> Deriver:
        values, missing = parameter_values(stan, fit.posterior)
        if missing or fit.settings.kind != "mcmc":
            raise NotDerivable(Reason("parameters_missing"))
        return Deriver(stan, project(stan, values), self.runner.workers)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """Any point in the parameters' range will do for counting the terms."""
        code = show_program(replace(self.stan.program, generated_quantities=()))
        job = StanJob(code, self.data, Sampling(1, 10, 2, 1, 1, 0.8, 3))
        (result,) = self.runner.run([job], "Counting the observations")
        if isinstance(result, Reason):
            raise NotDerivable(result)
        return self._deriver(self.stan, self.finish(result)).sizes

    def altered(self, alteration: Alteration, sampling: Sampling) -> Job:
        """Nothing is generated."""
        program = replace(self.stan.program, generated_quantities=())
        if isinstance(alteration, Pin):
            pin = s.Simple(alteration.term({name: name for name in alteration.weights}))
            code = show_program(replace(program, model=(*program.model, pin)))
        else:
            code = Rewrite(self.stan, "log_lik", self._sizes).without(alteration.terms)
        return StanJob(code, self.data, sampling, self.sampler)

    def held_out(self, sampled: Sampled, fold: LeftOut) -> Floats:
        """From the whole program."""
        fit = self.finish(sampled)
        (terms,) = self._deriver(self.stan, fit).terms().log_lik.values()
        return terms[list(fold.terms)].reshape(len(fold.terms), fit.posterior.chains, -1)

    def unconstrained(self, fit: Fit) -> Unconstrained:
        """As the engine has them."""
        return unconstrained(self._deriver(self.stan, fit), fit.posterior.chains)

    def finish(self, sampled: Sampled, predictions: bool = False) -> Fit:
        """A job's result as a fit."""
        fit = fit_from_columns(Draws.from_arrays(sampled.arrays), sampled.settings, "The program")
        if predictions:
            return complete(fit, self.bound, self.runner.workers, 1, trusted=True).fit
        return replace(fit, model=self.model, levels=self.levels, outcomes=())

    def log_ratio(self, fit: Fit, changes: Changes) -> Floats:
        """The difference between two programs that have no likelihood."""
        old, new = (with_priors(self.stan, each, likelihood=False) for each in ((), changes))
        if s.declared(old.parameters) != s.declared(new.parameters):
            raise NotDerivable(Reason("other_bounds"))
        require_no_new_values(self.model, changes)
        values = project(self.stan, parameter_values(self.stan, fit.posterior)[0])
        before, after = (
            self.runner.workers.evaluate(
                engine.log_density, show_program(program), self.data, values
            )
            for program in (old, new)
        )
        return np.asarray(after.result() - before.result())

    def log_marginal(self, fit: Fit, changes: Changes) -> tuple[float, float]:
        """By bridge sampling."""
        code = show_program(with_priors(self.stan, changes))
        stan = StanModel(parse_program(code), code, self.stan.data)
        return log_marginal_likelihood(self._deriver(stan, fit), fit.posterior.chains)

    def prior_values(self, changes: Changes, count: int, seed: int) -> tuple[Values, Fit | None]:
        """Independent draws where the priors allow, and otherwise a run with no likelihood."""
        priors = changed(self.model, changes).priors
        if improper := [prior.parameter for prior in priors if prior.proper is False]:
            raise NotDerivable(Reason("improper", improper[0]))
        if any(each.bounded and each.count != 0 for each in self.stan.latent.values()):
            raise NotDerivable(Reason("censored_parameters"))
        program = with_priors(self.stan, changes, likelihood=False)
        try:
            return draw_priors(self.stan, priors, count, seed), None
        except NotDerivable:
            sampling = Sampling(4, 1000, -(-count // 4), 5, seed, 0.95, 10)
            job = StanJob(show_program(program), self.data, sampling, self.sampler)
            (result,) = self.runner.run([job], "Sampling from the priors")
        if isinstance(result, Reason):
            raise NotDerivable(result)
        fit = self.finish(result)
        return parameter_values(self.stan, fit.posterior)[0], fit

    def simulate(self, changes: Changes, count: int, seed: int) -> Simulation:
        """Draw from the priors, and simulate outcomes."""
        stan = self.stan
        if any(map(stan.conditional, stan.outcomes)):
            raise NotDerivable(Reason("conditional_outcome"))
        require_alike(stan)
        values, chains = self.prior_values(changes, count, seed)
        return Simulation(
            draws=self.stored(values), outcomes=self.outcomes(values, count, seed), chains=chains
        )

    def outcomes(self, values: Values, count: int, seed: int) -> dict[str, Floats]:
        """Simulate each outcome from draws of the parameters."""
        require_alike(self.stan)
        deriver = Deriver(self.stan, values, self.runner.workers)
        return {name: deriver.replicates(name, count, seed) for name in deriver.sizes}

    def replicates(self, fit: Fit, count: int) -> dict[str, Floats]:
        """Simulate each outcome from draws that were made elsewhere."""
        values, missing = parameter_values(self.stan, fit.posterior)
        if missing:
            raise NotDerivable(Reason("parameter_absent", missing[0]))
        return self.outcomes(project(self.stan, values), count, 1)

    def stored(self, values: Values) -> Draws:
        """The parameters with what the program computes from them, as one chain."""
        program, flow = self.stan.program, self.stan.flow
        names = s.declared((*program.transformed_parameters, *program.generated_quantities))
        wanted = tuple(
            name
            for name in names
            if RANDOM not in flow.roots(s.name(name)) and "log_lik" not in name
        )
        code = show_program(replace(program, model=()))
        result = self.runner.workers.evaluate(
            engine.evaluate, code, self.data, project(self.stan, values), wanted
        ).result()
        arrays = {**values, **engine.by_variable(result.names, result.outputs)}
        return Draws.from_arrays({name: array[None] for name, array in arrays.items()})
