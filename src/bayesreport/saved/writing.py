"""Lay a fit out in ArviZ's groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from bayesreport.errors import ReportError
from bayesreport.files import replacing
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Factor, Fit
from bayesreport.saved.notes import (
    ATTRIBUTE,
    SIMULATED,
    STATISTICS,
    Column,
    EffectNotes,
    FitNotes,
    Notes,
    OutcomeNotes,
    Variable,
)

_SAMPLE = ("chain", "draw")


def _stored(name: str) -> str:
    return f"{name}_" if name in _SAMPLE else name.replace("/", "\u2215")


def _group(variables: Mapping[str, Any]) -> xr.Dataset:
    group = xr.Dataset(variables)
    return group.assign_coords({d: range(group.sizes[d]) for d in _SAMPLE if d in group.dims})


def _coordinates(fit: Fit, name: str, axes: list[list[str]]) -> Iterator[tuple[str, list[Any]]]:
    """Each axis under the fit's own name for it, with level names in place of positions."""
    dimensions, levels = fit.dimensions.get(name, ()), fit.levels.get(name, ())
    for i, axis in enumerate(axes):
        named = levels[i] if i < len(levels) else None
        numbers = all(each.isdecimal() and each == str(int(each)) for each in axis)
        labels = named if named and len(named) == len(axis) else map(int, axis) if numbers else axis
        own = len(dimensions) == len(axes)
        yield _stored(dimensions[i] if own else f"{name}_dim_{i}"), list(labels)


def _draws(draws: Draws, fit: Fit) -> tuple[xr.Dataset, list[Variable]]:
    arrays, variables = {}, []
    for name, positions in draws.variables.items():
        axes, values = draws.axes(name), np.moveaxis(draws.array(name), (-2, -1), (0, 1))
        coordinates = dict(_coordinates(fit, name, axes))
        arrays[_stored(name)] = xr.DataArray(values, coordinates, (*_SAMPLE, *coordinates))
        places = product(*axes) if values[0, 0].size > len(positions) else ()
        absent = [i for i, place in enumerate(places) if Key(name, place).name not in draws]
        variables.append(Variable(name=name, stored=_stored(name), axes=axes, absent=absent))
    return _group(arrays), variables


def _outcomes(fit: Fit) -> Iterator[tuple[str, xr.Dataset]]:
    """Replicates stand in their own chains where every draw has one, and otherwise in one."""
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    whole = (fit.posterior.chains, fit.posterior.length)
    for outcome in fit.outcomes:
        name = _stored(outcome.name)
        rows = f"{name}_dim_0"
        if outcome.observed is not None:
            groups["observed_data"][name] = (rows, outcome.observed)
        if outcome.log_lik is not None:
            terms = np.moveaxis(outcome.log_lik, 0, -1)
            groups["log_likelihood"][name] = ((*_SAMPLE, rows), terms)
    for group, field in SIMULATED.items():
        simulated = {_stored(o.name): getattr(o, field) for o in fit.outcomes}
        simulated = {name: each for name, each in simulated.items() if each is not None}
        counts = [each.shape[1] for each in simulated.values()]
        for name, values in simulated.items():
            count = values.shape[1]
            shape = whole if set(counts) == {whole[0] * whole[1]} else (1, count)
            axes = ("chain", "draw" if count == counts[0] else f"{name}_draw", f"{name}_dim_0")
            groups[group][name] = (axes, values.T.reshape(*shape, -1))
    return ((name, _group(variables)) for name, variables in groups.items())


def _columns(factors: Mapping[str, Factor]) -> dict[str, Column]:
    return {name: Column(levels=f.levels, codes=f.codes.tolist()) for name, f in factors.items()}


def to_datatree(fit: Fit, source: Draws) -> xr.DataTree:
    """`fit` has its formulas. `source` holds the draws as they came, which a fingerprint is of."""
    formulas = [name for name in fit.posterior.variables if name not in source.variables]
    added = fit.posterior.without(source.variables)
    posterior, variables = _draws(source.extended(added) if formulas else source, fit)
    prior, prior_variables = _draws(fit.prior, fit) if fit.prior else (xr.Dataset(), [])
    statistics = {
        theirs: (_SAMPLE, values > 0 if ours in ("divergent", "at_max_depth") else values)
        for ours, theirs in STATISTICS.items()
        if (values := getattr(fit.transitions, ours)) is not None
    }
    groups = {
        "posterior": posterior,
        "sample_stats": _group(statistics),
        "log_prior": _group({_stored(k): (_SAMPLE, v) for k, v in fit.log_prior.items()}),
        "prior": prior,
        **dict(_outcomes(fit)),
    }
    notes = Notes(
        fit=FitNotes.model_validate(fit, from_attributes=True),
        effects=EffectNotes.model_validate(fit.effects, from_attributes=True),
        posterior=variables,
        prior=prior_variables,
        formulas=formulas,
        set_aside=[name for name in source.variables if name not in fit.posterior.variables],
        log_prior={_stored(name): name for name in fit.log_prior},
        outcomes={
            _stored(o.name): (
                OutcomeNotes.model_validate(o, from_attributes=True),
                _columns(o.factors),
            )
            for o in fit.outcomes
        },
        groupings=_columns(fit.groupings),
        factors=_columns(fit.factors),
    )
    tree = xr.DataTree.from_dict({name: group for name, group in groups.items() if group})
    tree.attrs[ATTRIBUTE] = notes.model_dump_json()
    return tree


def require_writable(path: Path, force: bool) -> None:
    """Another program's file may be the only copy of its fit."""
    if path.suffix.lower() != ".nc":
        raise ReportError(f"A fit is saved as netCDF, so its name must end in .nc, unlike {path}.")
    if force or not path.exists():
        return
    with suppress(OSError, ValueError), xr.open_dataset(path, engine="h5netcdf") as earlier:
        if ATTRIBUTE in earlier.attrs:
            return
    raise ReportError(f"{path} exists, and was not saved by bayesreport. Replace it with --force.")


def write_netcdf(tree: xr.DataTree, path: Path) -> None:
    """The file is whole, or as it was."""
    try:
        with replacing(path) as scratch:
            tree.to_netcdf(scratch, engine="h5netcdf")
    except OSError as error:
        raise ReportError(f"Cannot write {path}: {error.strerror}.") from None
