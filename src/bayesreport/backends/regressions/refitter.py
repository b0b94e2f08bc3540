"""Extra runs of a regression, under the names that its fit has."""

from dataclasses import dataclass, replace

import numpy as np

from bayesreport.backends.refitter import Simulation
from bayesreport.backends.regressions.program import Program
from bayesreport.errors import NotDerivable
from bayesreport.fits.categories import own_numbers, recoded
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit
from bayesreport.fits.log_prior import require_no_new_values
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import Job, Sampled
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model
from bayesreport.project.distributions import Changes, changed
from bayesreport.reasons import Reason
from bayesreport.regression import evaluation
from bayesreport.regression.density import log_priors
from bayesreport.regression.design import Sample
from bayesreport.regression.parameters import Parameters, Values
from bayesreport.regression.prior_draws import draw_priors
from bayesreport.stats.arrays import Floats, spread_out


@dataclass(frozen=True, eq=False)
class RegressionRefitter:
    """Implements `Refitter`."""

    parameters: Parameters
    model: Model
    fit: Fit
    runner: Runner
    sampler: str

    @property
    def levels(self) -> dict[str, tuple[tuple[str, ...] | None, ...]]:
        """The names carry their levels already."""
        return {}

    def job(self, changes: Changes, sampling: Sampling) -> Job:
        """A run under other priors."""
        from bayesreport.backends.stan.data import to_json
        from bayesreport.backends.stan.job import StanJob

        program = Program(self.parameters, changed(self.model, changes))
        return StanJob(program.code, to_json(program.data), sampling, self.sampler)

    def _draws(self, values: Values, chains: int) -> Draws:
        """Those of the fit's quantities that the regression gives, in the fit's order."""
        with np.errstate(all="ignore"):
            reported = self.parameters.reported(values)
        keys = [key for key in self.fit.posterior.keys if key.name in reported]
        return Draws.of(keys, np.array([reported[key.name].reshape(chains, -1) for key in keys]))

    def finish(self, sampled: Sampled, predictions: bool = False) -> Fit:
        """A job's result as a fit."""
        own = fit_from_columns(Draws.from_arrays(sampled.arrays), sampled.settings, "The model")
        arrays = {key: sampled.arrays[key] for key in self.parameters.free}
        values = {key: each.reshape(-1, *each.shape[2:]) for key, each in arrays.items()}
        return replace(
            self.fit,
            posterior=self._draws(values, own.posterior.chains),
            settings=own.settings,
            transitions=own.transitions,
            outcomes=(),
            log_prior={},
        )

    def log_ratio(self, fit: Fit, changes: Changes) -> Floats:
        """From the priors themselves."""
        require_no_new_values(self.model, changes)
        new, sample = changed(self.model, changes), Sample.of(fit.posterior)
        total = np.zeros(len(sample.chosen))
        for free in self.parameters.free.values():
            if free.priors(new) != free.priors(self.model):
                for sign, model in ((1, new), (-1, self.model)):
                    total += sign * sum(
                        v for _, v in log_priors(self.parameters, free, model, sample)
                    )
        return total

    def _outcomes(self, draws: Draws, count: int, seed: int) -> dict[str, Floats]:
        regression = self.parameters.regression
        sample = Sample(draws, spread_out(draws.chains * draws.length, count))
        made = evaluation.replicates(regression, sample, np.random.default_rng([seed, 1]))
        pairs = zip(regression.responses, made, strict=True)
        return {r.name: recoded(values, own_numbers(r.categories)) for r, values in pairs}

    def simulate(self, changes: Changes, count: int, seed: int) -> Simulation:
        """Draw from the priors, and simulate outcomes before any censoring."""
        model, rng = changed(self.model, changes), np.random.default_rng(seed)
        draws = self._draws(draw_priors(self.parameters, model, count, rng), 1)
        return Simulation(draws=draws, outcomes=self._outcomes(draws, count, seed))

    def replicates(self, fit: Fit, count: int) -> dict[str, Floats]:
        """Simulate each outcome from draws that were made elsewhere."""
        if absent := [name for name in self.parameters.keys if name not in fit.posterior]:
            raise NotDerivable(Reason("parameter_absent", Key.parse(absent[0]).variable))
        return self._outcomes(fit.posterior, count, 1)

    def log_marginal(self, fit: Fit, changes: Changes) -> tuple[float, float]:
        """By bridge sampling on the program, where that is shown to be normalised."""
        from bayesreport.backends.stan.binding import BoundProgram
        from bayesreport.backends.stan.refitter import StanRefitter
        from bayesreport.backends.stan.stan_model import StanModel
        from bayesreport.language.parser import parse_program

        model, sample = changed(self.model, changes), Sample.of(fit.posterior)
        if improper := [prior.parameter for prior in model.priors if prior.proper is False]:
            raise NotDerivable(Reason("improper", improper[0]))
        program, free = Program(self.parameters, model), self.parameters.free
        stan = StanModel(parse_program(program.code), program.code, program.data)
        values = {key: self.parameters.sampled(each, sample) for key, each in free.items()}
        arrays = {k: v.reshape(fit.posterior.chains, -1, *v.shape[1:]) for k, v in values.items()}
        sampled = Fit(posterior=Draws.from_arrays(arrays), settings=fit.settings)
        try:
            return StanRefitter(BoundProgram(stan), self.runner, self.sampler).log_marginal(
                sampled, ()
            )
        except NotDerivable:
            raise NotDerivable(Reason("unnormalised_likelihood", "this regression")) from None
