"""Extra runs of a regression, under the names that its fit has."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayesreport.backends.refitter import Simulation, Unconstrained
from bayesreport.backends.regressions.program import Program
from bayesreport.errors import NotDerivable
from bayesreport.fits.categories import own_numbers, recoded
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit
from bayesreport.fits.log_prior import require_no_new_values
from bayesreport.jobs.alterations import Alteration, LeftOut
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import Job, Sampled
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model
from bayesreport.model.regression import Rows
from bayesreport.project.distributions import Changes, changed
from bayesreport.reasons import Reason
from bayesreport.regression import evaluation
from bayesreport.regression.density import log_priors
from bayesreport.regression.design import Sample
from bayesreport.regression.parameters import Parameters, Values
from bayesreport.regression.prior_draws import draw_priors
from bayesreport.stats.arrays import Floats, spread_out

if TYPE_CHECKING:
    from bayesreport.backends.stan.refitter import StanRefitter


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

    def job_of(self, program: Program, sampling: Sampling) -> Job:
        """A run of any program that was written for the regression."""
        from bayesreport.backends.stan.data import to_json
        from bayesreport.backends.stan.job import StanJob

        return StanJob(program.code, to_json(program.data), sampling, self.sampler)

    def job(self, changes: Changes, sampling: Sampling) -> Job:
        """A run under other priors."""
        return self.job_of(Program(self.parameters, changed(self.model, changes)), sampling)

    @property
    def _rows(self) -> Rows:
        """One for each term of the likelihood."""
        regression = self.parameters.regression
        return regression.responses[0].own(regression.data)

    def altered(self, alteration: Alteration, sampling: Sampling) -> Job:
        """The predictors keep the centring of the whole data, and so the priors their meaning."""
        parameters = self.parameters
        if isinstance(alteration, LeftOut):
            kept = np.delete(np.arange(len(self._rows)), alteration.terms)
            return self.job_of(Program(parameters, self.model, self._rows.iloc[kept]), sampling)
        keys = {name: parameters.keys.get(name, "") for name in alteration.weights}
        plain = {
            k for k, each in parameters.free.items() if each.kind == "scalar" and not each.shift
        }
        if not set(keys.values()) <= plain:
            raise NotDerivable(Reason("not_linear"))
        return self.job_of(Program(parameters, self.model, last=alteration.term(keys)), sampling)

    def held_out(self, sampled: Sampled, fold: LeftOut) -> Floats:
        """From the regression itself."""
        draws, rows = self.finish(sampled).posterior, self._rows.iloc[list(fold.terms)]
        regression = replace(self.parameters.regression, data=rows)
        (terms,) = evaluation.log_likelihoods(regression, Sample.of(draws))
        return terms.reshape(len(terms), draws.chains, -1)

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

    def prior_draws(self, changes: Changes, count: int, seed: int) -> Draws:
        """Independent ones, as one chain."""
        model, rng = changed(self.model, changes), np.random.default_rng(seed)
        return self._draws(draw_priors(self.parameters, model, count, rng), 1)

    def simulate(self, changes: Changes, count: int, seed: int) -> Simulation:
        """Draw from the priors, and simulate outcomes before any censoring."""
        draws = self.prior_draws(changes, count, seed)
        return Simulation(draws=draws, outcomes=self._outcomes(draws, count, seed))

    def replicates(self, fit: Fit, count: int) -> dict[str, Floats]:
        """Simulate each outcome from draws that were made elsewhere."""
        if absent := [name for name in self.parameters.keys if name not in fit.posterior]:
            raise NotDerivable(Reason("parameter_absent", Key.parse(absent[0]).variable))
        return self._outcomes(fit.posterior, count, 1)

    def _in_stan(self, fit: Fit, model: Model) -> "tuple[StanRefitter, Fit]":
        from bayesreport.backends.stan.binding import BoundProgram
        from bayesreport.backends.stan.refitter import StanRefitter
        from bayesreport.backends.stan.stan_model import StanModel
        from bayesreport.language.parser import parse_program

        program, free = Program(self.parameters, model), self.parameters.free
        stan = StanModel(parse_program(program.code), program.code, program.data)
        sample = Sample.of(fit.posterior)
        values = {key: self.parameters.sampled(each, sample) for key, each in free.items()}
        arrays = {k: v.reshape(fit.posterior.chains, -1, *v.shape[1:]) for k, v in values.items()}
        sampled = Fit(posterior=Draws.from_arrays(arrays), settings=fit.settings)
        return StanRefitter(BoundProgram(stan), self.runner, self.sampler), sampled

    def unconstrained(self, fit: Fit) -> Unconstrained:
        """Those of the program."""
        refitter, sampled = self._in_stan(fit, self.model)
        return refitter.unconstrained(sampled)

    def log_marginal(self, fit: Fit, changes: Changes) -> tuple[float, float]:
        """By bridge sampling on the program, where that is shown to be normalised."""
        model = changed(self.model, changes)
        if improper := [prior.parameter for prior in model.priors if prior.proper is False]:
            raise NotDerivable(Reason("improper", improper[0]))
        refitter, sampled = self._in_stan(fit, model)
        try:
            return refitter.log_marginal(sampled, ())
        except NotDerivable as refusal:
            if refusal.reason.key in ("few_draws_for_size", "bridge_unsettled"):
                raise
            raise NotDerivable(Reason("unnormalised_likelihood", "this regression")) from None
