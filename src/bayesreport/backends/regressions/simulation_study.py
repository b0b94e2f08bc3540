"""Simulate data sets from a regression, and fit the regression to each."""

from dataclasses import replace

import numpy as np

from bayesreport.backends.protocol import Scenario, SimulatedFits
from bayesreport.backends.regressions.program import Program
from bayesreport.backends.regressions.refitter import RegressionRefitter
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.jobs.sampling import Sampling, seed_for
from bayesreport.project.distributions import parse_changes
from bayesreport.reasons import Reason
from bayesreport.regression import evaluation
from bayesreport.regression.design import Sample
from bayesreport.regression.parameters import Parameters

_COLUMN = "(simulated)"


def simulated(
    refitter: RegressionRefitter, sampling: Sampling, scenario: Scenario
) -> SimulatedFits:
    """The groups stay as many as they are, whatever the number of rows."""
    regression, where = refitter.parameters.regression, "[preregistration] true_values"
    response, *others = regression.responses
    if others or response.censoring or response.weights or response.subset:
        raise NotDerivable(Reason("no_simulation_study"))
    if listed := [name for name, value in scenario.fixed.items() if isinstance(value, list)]:
        raise ReportError(f"{where} gives {listed[0]} a list. Name each parameter by itself.")
    points = {name: f"normal({value!r}, 1e-12)" for name, value in scenario.fixed.items()}
    changes = (*parse_changes(points, refitter.model, where), *scenario.changes)
    truths = refitter.prior_draws(changes, scenario.count, scenario.seed)
    used = dict.fromkeys(
        name
        for each in response.predictors.values()
        for column in (*(c.column for c in each.coefficients), *(d.column for d in each.deviations))
        for variable, _ in column.parts
        for name in variable.uses
    )
    columns = [regression.data[name].factorize(sort=True)[0] for name in used]
    rows = regression.data.iloc[scenario.chosen(columns, len(regression.data))]
    rng = np.random.default_rng([scenario.seed, 1])
    (outcomes,) = evaluation.replicates(replace(regression, data=rows), Sample.of(truths), rng)
    own = replace(response, observed=lambda some: some[_COLUMN].to_numpy())
    parameters = Parameters(replace(regression, responses=(own,)))
    jobs = [
        refitter.job_of(
            Program(parameters, refitter.model, rows.assign(**{_COLUMN: np.nan_to_num(values)})),
            replace(sampling, seed=seed_for(scenario.seed, i)),
        )
        for i, values in enumerate(outcomes.T)
    ]
    fits = (
        (
            i,
            None
            if isinstance(each, Reason) or not np.isfinite(outcomes[:, i]).all()
            else refitter.finish(each),
        )
        for i, each in refitter.runner.each(jobs, "Fitting simulated data")
    )
    return SimulatedFits(truths, refitter.fit.posterior, fits)
