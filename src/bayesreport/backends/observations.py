"""Pair a fit that has no model with the author's data."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesreport.fits.fit import Fit
from bayesreport.project.data import load_data
from bayesreport.project.schema import DataTable
from bayesreport.tables.dataset import Dataset


def with_observations(fit: Fit, data: object) -> Fit:
    """Pair a fit's own `y_rep` with the `y` of its data."""
    outcomes = []
    for outcome in fit.outcomes:
        if outcome.observed is None and outcome.replicated is not None and isinstance(data, dict):
            names = [name for name in data if name.lower() == outcome.name.lower()]
            if names and np.size(data[names[0]]) == len(outcome.replicated):
                outcome = replace(outcome, observed=np.ravel(data[names[0]]).astype(float))
        outcomes.append(outcome)
    return replace(fit, outcomes=tuple(outcomes))


def outcomes_in(data: Any, fit: Fit, options: DataTable) -> dict[str, Any]:
    """The variables of the data, or the columns of a table that are named like outcomes."""
    source = load_data(data, options)
    if not isinstance(source, Dataset):
        return dict(source)
    columns = {o.name: source.find(options.columns.get(o.name, (o.name,))[0]) for o in fit.outcomes}
    return {name: source.numbers(column) for name, column in columns.items() if column}
