"""Read back a fit that was saved with what was derived from it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr
from pydantic import ValidationError

from bayesreport.errors import ReportError
from bayesreport.fits.draws import Draws, by_element
from bayesreport.fits.effects import Effects
from bayesreport.fits.fit import Factor, Fit, Outcome, Transitions
from bayesreport.saved.fit import SavedFit
from bayesreport.saved.notes import (
    ATTRIBUTE,
    FORMAT,
    SIMULATED,
    STATISTICS,
    Column,
    Notes,
    Variable,
)
from bayesreport.stats.arrays import Floats


def _draws(group: xr.Dataset, variables: list[Variable]) -> Draws | None:
    if not variables:
        return None
    arrays = {each.name: group[each.stored].to_numpy() for each in variables}
    draws = Draws.from_arrays(arrays, {each.name: each.axes for each in variables})
    absent = [draws.variables[each.name][i] for each in variables for i in each.absent]
    rows = np.delete(draws.rows, absent)
    return Draws(tuple(draws.keys[i] for i in rows), draws.store, rows)


def _factors(columns: Mapping[str, Column]) -> dict[str, Factor]:
    return {name: column.factor for name, column in columns.items()}


def _fit(groups: Mapping[str, xr.Dataset], notes: Notes) -> SavedFit:
    def array(group: str, name: str) -> Floats | None:
        return groups[group][name].to_numpy() if name in groups.get(group, ()) else None

    outcomes = []
    for name, (own, factors) in notes.outcomes.items():
        terms = array("log_likelihood", name)
        simulated: dict[str, Any] = {
            field: np.ascontiguousarray(values.reshape(-1, values.shape[-1]).T)
            for group, field in SIMULATED.items()
            if (values := array(group, name)) is not None
        }
        outcomes.append(
            Outcome(
                observed=array("observed_data", name),
                log_lik=None if terms is None else by_element(terms),
                factors=_factors(factors),
                **simulated,
                **dict(own),
            )
        )
    sampled = [each for each in notes.posterior if each.name not in notes.formulas]
    added = [each for each in notes.posterior if each.name in notes.formulas]
    if (posterior := _draws(groups["posterior"], sampled)) is None:
        raise KeyError("posterior")
    statistics = {ours: array("sample_stats", theirs) for ours, theirs in STATISTICS.items()}
    return SavedFit(
        posterior=posterior,
        formulas=_draws(groups["posterior"], added),
        effects=Effects(**dict(notes.effects)),
        set_aside=notes.set_aside,
        transitions=Transitions(
            **{name: each.astype(float) for name, each in statistics.items() if each is not None}
        ),
        outcomes=tuple(outcomes),
        prior=_draws(groups["prior"], notes.prior) if notes.prior else None,
        log_prior={name: groups["log_prior"][k].to_numpy() for k, name in notes.log_prior.items()},
        groupings=_factors(notes.groupings),
        factors=_factors(notes.factors),
        **dict(notes.fit),
    )


def _is_whole(fit: Fit) -> bool:
    """Whether its parts still go together, as they do not once some draws or rows are cut."""
    shape = (fit.posterior.chains, fit.posterior.length)
    by_draw = [*fit.log_prior.values(), *vars(fit.transitions).values()]
    by_draw += [o.log_lik for o in fit.outcomes]
    for o in fit.outcomes:
        by_row = [o.observed, o.replicated, *(factor.codes for factor in o.factors.values())]
        if len({len(each) for each in by_row if each is not None}) > 1:
            return False
    return all(each is None or each.shape[-2:] == shape for each in by_draw)


def read_saved(groups: Mapping[str, xr.Dataset], text: str, name: str) -> SavedFit:
    """`text` is the attribute that `to_datatree` wrote."""
    with suppress(ValidationError, LookupError, ValueError):
        notes = Notes.model_validate_json(text)
        if notes.format == FORMAT and _is_whole(fit := _fit(groups, notes)):
            return fit
    raise ReportError(
        f"{name} was saved by a later bayesreport, or was changed since. To read it as plain"
        f" ArviZ data, delete its attribute {ATTRIBUTE}."
    )
