"""Simulate data sets from a model, and fit the model to each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bayesreport.backends.protocol import Scenario
from bayesreport.backends.stan import engine
from bayesreport.backends.stan.data import to_json
from bayesreport.backends.stan.derive import Deriver, take
from bayesreport.backends.stan.engine import Values
from bayesreport.backends.stan.job import StanJob
from bayesreport.backends.stan.outcomes import require_alike
from bayesreport.backends.stan.refitter import StanRefitter
from bayesreport.backends.stan.rounding import project
from bayesreport.backends.stan.simulate import draw_priors
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.stored import may_replicate
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.sampling import Sampling, seed_for
from bayesreport.language.printer import show_program
from bayesreport.project.distributions import changed
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats, spread_out


def with_placeholders(stan: StanModel) -> StanModel:
    """Data in which the outcomes are fixed values that only satisfy their declarations."""
    data = dict(stan.data)
    for name in sorted(stan.outcome_data):
        type = stan.flow.data[name]
        if (shape := stan.constants.shape(type)) is None:
            continue
        low, high = (
            stan.constants.value(bound) if (bound := type.bound(side)) else None
            for side in ("lower", "upper")
        )
        steps = np.arange(int(np.prod(shape))).reshape(shape) % 2
        if type.base == "int":
            data[name] = np.minimum(
                (0 if low is None else low) + steps, np.inf if high is None else high
            ).astype(int)
        else:
            start = (0 if high is None else high - 1) if low is None else low
            data[name] = start + (1 + steps) / 3 * (1 if high is None else high - start)
    return StanModel(stan.program, stan.code, data)


@dataclass(frozen=True)
class SimulationStudy:
    """`simulator` makes the data, and is the model itself unless the author names another."""

    model: StanRefitter
    simulator: StanRefitter
    sampling: Sampling

    def truths(self, scenario: Scenario) -> Values:
        """Parameters from the priors, but for those that are fixed."""
        source, count, fixed, seed = self.simulator, scenario.count, scenario.fixed, scenario.seed
        if unknown := [name for name in fixed if name not in source.stan.flow.parameters]:
            raise ReportError(
                f"[preregistration] true_values names {unknown[0]}, which is not a parameter."
            )
        if fixed or scenario.changes:
            return draw_priors(
                source.stan, changed(source.model, scenario.changes).priors, count, seed, fixed
            )
        values, chains = source.prior_values((), count, seed)
        return (
            take(values, spread_out(chains.posterior.chains * chains.posterior.length, count))
            if chains
            else values
        )

    def _outcomes(self, truths: Values, count: int, seed: int) -> dict[str, Floats]:
        """Each outcome shaped (data set, ...), by the program's own `y_rep` if it has one."""
        source, stan = self.simulator, self.simulator.stan
        workers = source.runner.workers
        values, found = project(stan, truths), {}
        deriver = Deriver(stan, values, workers)
        require_alike(stan)
        for name in stan.outcomes:
            given = [arg for density in stan.forms[name].densities for arg in density.args]
            if others := stan.flow.data_of(*given) & stan.outcome_data - {name}:
                raise NotDerivable(Reason("outcomes_depend", name, min(others)))
            if name not in stan.data or stan.conditional(name):
                raise NotDerivable(Reason("outcome_computed", name))
            shape = np.shape(stan.data[name])
            if may_replicate(stan, f"{name}_rep", name):
                code = show_program(replace(stan.program, model=()))
                result = workers.evaluate(
                    engine.evaluate, code, source.data, values, (f"{name}_rep",)
                ).result()
                if own := engine.by_variable(result.names, result.outputs):
                    found[name] = own[f"{name}_rep"].reshape(count, *shape)
                    continue
            if not np.array_equal(deriver.observed(name), np.ravel(stan.data[name])):
                raise NotDerivable(Reason("outcome_unordered", name))
            found[name] = deriver.replicates(name, count, seed).T.reshape(count, *shape)
        return found

    def fits(self, truths: Values, seed: int) -> tuple[Draws, Iterator[tuple[int, Fit | None]]]:
        """The true quantities as one chain, and each data set's fit as it finishes."""
        count, stan = len(next(iter(truths.values()))), self.model.stan
        outcomes, code = self._outcomes(truths, count, seed), show_program(stan.program)
        jobs = []
        for i in range(count):
            data = dict(stan.data)
            for name, values in outcomes.items():
                whole = (
                    name in stan.flow.data
                    and stan.flow.data[name].base == "int"
                    and np.isfinite(values[i]).all()
                )
                data[name] = values[i].astype(np.int64) if whole else values[i]
            jobs.append(
                StanJob(
                    code,
                    to_json(data),
                    replace(self.sampling, seed=seed_for(seed, i)),
                    self.model.sampler,
                )
            )
        results = self.model.runner.each(jobs, "Fitting simulated data")
        fits = (
            (i, None if isinstance(each, Reason) else self.model.finish(each))
            for i, each in results
        )
        return self.simulator.stored(truths), fits
