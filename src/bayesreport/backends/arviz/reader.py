"""ArviZ's data model, 0.x or 1.x, from a netCDF file or a live object."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr

from bayesreport import limits
from bayesreport.backends.arviz.settings import read_settings
from bayesreport.errors import ReportError
from bayesreport.fits.columns import fit_from_columns, refuse_repeated_chains
from bayesreport.fits.draws import Draws, by_element
from bayesreport.fits.fit import Factor, Fit, Outcome, Transitions
from bayesreport.saved.notes import ATTRIBUTE
from bayesreport.saved.reading import read_saved
from bayesreport.stats.arrays import Floats

_HELD_OUT = re.compile("test|new|pred|held|hold|valid|oos|out_of", re.I)
_UNLIKE: dict[str, Literal["censored", "truncated", "weighted"]] = {
    "censored": "censored",
    "truncated": "truncated",
    "weighted": "weighted",
}
_EMPTY = xr.Dataset()
_READ = (
    "posterior sample_stats log_likelihood log_prior posterior_predictive prior prior_predictive "
    "observed_data constant_data"
).split()


def read_netcdf(path: Path) -> Fit:
    """Read a file written by `to_netcdf`."""
    try:
        with xr.open_datatree(path, engine="h5netcdf", cache=False, decode_times=False) as tree:
            size = sum(tree[name].nbytes for name in tree.children if name in _READ)
            if size > limits.EXPANDED_BYTES:
                raise ReportError(
                    f"{path} expands to {size / 1e9:,.0f} GB, past the limit of "
                    f"{limits.EXPANDED_BYTES / 1e9:.0f} GB."
                )
            return read_arviz(tree, str(path))
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise ReportError(f"{path} is not a readable netCDF-4 file: {error}") from None


def open_tree(path: Path) -> xr.DataTree:
    """A netCDF file, or the one in a folder, with the groups that are used in memory."""
    with xr.open_datatree(
        next(path.glob("*.nc")) if path.is_dir() else path, engine="h5netcdf"
    ) as tree:
        return tree.drop_nodes([name for name in tree.children if name not in _READ]).load()


def groups_of(source: Any) -> dict[str, xr.Dataset]:
    """The groups of a `DataTree` or an `InferenceData`."""
    if isinstance(source, xr.DataTree):
        return {key: node.to_dataset() for key, node in source.children.items()}
    return {key: source[key] for key in source.groups()}


def read_arviz(source: Any, name: str = "The fit") -> Fit:
    """Read a `DataTree` or an `InferenceData`."""
    if ATTRIBUTE in source.attrs:
        return read_saved(groups_of(source), str(source.attrs[ATTRIBUTE]), name)
    return read_groups(groups_of(source), name, source.attrs)


def read_groups(groups: Mapping[str, xr.Dataset], name: str = "The fit", shared: Any = ()) -> Fit:
    """`shared` holds the attributes that belong to no one group."""
    groups = _with_authors_names(groups)
    posterior = _draws(groups.get("posterior", _EMPTY))
    if posterior is None:
        raise ReportError(f"{name} has no posterior group with chain and draw dimensions.")
    refuse_repeated_chains(posterior, [f"chain {i} of {name}" for i in range(posterior.chains)])
    shape = (posterior.chains, posterior.length)
    statistics = groups.get("sample_stats", _EMPTY)

    def statistic(*names: str, worst: bool = False) -> Floats | None:
        """With `worst`, the largest value among several samplers of one compound step."""
        # NumPyro's Gibbs kernels keep the state of the inner sampler apart.
        names += tuple(f"hmc_state.{each}" for each in names)
        found = (_sampled(statistics[n]) for n in names if _is_sampled(statistics.get(n)))
        found = (values.max(axis=2) if worst and values.ndim == 3 else values for values in found)
        return next((values.astype(float) for values in found if values.shape == shape), None)

    density = statistic("lp", "logp")
    transitions = Transitions(
        log_density=density if density is not None and density.any() else None,
        divergent=statistic("diverging", worst=True),
        tree_depth=statistic("tree_depth", "depth", worst=True),
        at_max_depth=statistic("reached_max_treedepth", "maxdepth_reached", worst=True),
        energy=statistic("energy"),
        step_size=statistic("step_size"),
    )
    fit = fit_from_columns(posterior, read_settings(groups, shared, transitions), name)
    log_prior = {
        key: by_element(values).sum(axis=0)
        for key, values in _arrays(groups.get("log_prior", _EMPTY)).items()
        if values.shape[:2] == shape
    }
    return replace(
        fit,
        transitions=transitions,
        outcomes=_outcomes(groups, shape) or fit.outcomes,
        prior=_draws(groups.get("prior", _EMPTY)),
        log_prior=log_prior,
        dimensions={
            str(key): tuple(str(dim) for dim in array.dims if dim not in ("chain", "draw"))
            for key, array in groups["posterior"].data_vars.items()
            if key in fit.posterior.variables and array.ndim > 2
        },
        groupings=_factors(groups),
    )


def _with_authors_names(groups: Mapping[str, xr.Dataset]) -> Mapping[str, xr.Dataset]:
    """PyMC splits an outcome with missing values in two, and stores the whole as a quantity."""
    posterior, found = groups.get("posterior", _EMPTY), dict(groups)
    for key in map(str, posterior.data_vars):
        whole, half = key.removesuffix("_unobserved"), key.replace("_unobserved", "_observed")
        if key != whole and any(half in group for group in groups.values()):
            for name, group in found.items():
                group = group.drop_vars(whole) if whole in group.data_vars else group
                found[name] = group.rename_vars({half: whole}) if half in group else group
    return found


def _is_sampled(array: xr.DataArray | None) -> bool:
    return array is not None and {"chain", "draw"} <= set(array.dims) and array.dtype.kind in "biuf"


def _sampled(array: xr.DataArray) -> Floats:
    return array.transpose("chain", "draw", ...).to_numpy()


def _arrays(group: xr.Dataset) -> dict[str, Floats]:
    return {
        str(key): _sampled(a) for key, a in group.data_vars.items() if _is_sampled(a) and a.size
    }


def _draws(group: xr.Dataset) -> Draws | None:
    for key, array in list(group.data_vars.items()):
        if array.dtype.kind == "c":
            group = group.assign({f"{key}.real": array.real, f"{key}.imag": array.imag})
    arrays = _arrays(group)
    levels = {
        key: [_levels(group, dim) for dim in group[key].dims if dim not in ("chain", "draw")]
        for key in arrays
    }
    return Draws.from_arrays(arrays, levels) if arrays else None


def _levels(group: xr.Dataset, dimension: object) -> list[str]:
    """A dimension's labels, or positions where the labels repeat and so name nothing."""
    labels = [str(label) for label in group[dimension].to_numpy()]
    return labels if len(set(labels)) == len(labels) else list(map(str, range(len(labels))))


def _like(group: xr.Dataset, observed: xr.Dataset, pattern: str) -> dict[str, Floats]:
    """A group's variables by their outcome's name, with its order of dimensions.

    A converted Stan fit has `log_lik` and `y_rep` for `y`. Any other name may be something else,
    such as a mean or a prediction for other cases.
    """
    found = {}
    for key, array in group.data_vars.items():
        if not (_is_sampled(array) and array.size):
            continue
        name, sizes = str(key), _sampled(array).shape[2:]
        owners = [
            str(each)
            for each, seen in observed.items()
            if re.fullmatch(pattern.format(re.escape(str(each))), name, re.I)
            and (seen.size == np.prod(sizes) or (sizes and seen.shape[: len(sizes)] == sizes))
        ]
        if name not in observed and len(owners) == 1 and owners[0] not in group:
            name = owners[0]
        if name in observed and set(array.dims) == {"chain", "draw", *observed[name].dims}:
            array = array.transpose(..., *observed[name].dims)
        found[name] = _sampled(array)
    return found


def _pointwise(group: xr.Dataset, observed: xr.Dataset) -> dict[str, Floats]:
    """The terms of the data that were fitted. None at all if some have one joint density."""
    sizes = {seen.size for seen in observed.values()}
    found = {
        name: terms
        for name, terms in _like(group, observed, "log_?lik(elihood)?(_{})?").items()
        if name in observed
        or (not _HELD_OUT.search(name) and (not sizes or terms[0, 0].size in sizes))
    }
    for name in found.keys() & observed.keys():
        # NumPyro stores a `factor` as an observed site with no values.
        if observed[name].size == 0 or found[name][0, 0].size == 1 < observed[name].size:
            return {}
    return found


def _outcomes(groups: Mapping[str, xr.Dataset], shape: tuple[int, int]) -> tuple[Outcome, ...]:
    observed = groups.get("observed_data", _EMPTY)
    observed = observed[[name for name, array in observed.items() if array.dtype.kind in "biuf"]]
    log_lik = _pointwise(groups.get("log_likelihood", _EMPTY), observed)
    stem = "({}|y)" if len(observed) == 1 else "{}"
    replicated, prior = (
        _like(groups.get(name, _EMPTY), observed, f"{stem}_?(rep|ppc)")
        for name in ("posterior_predictive", "prior_predictive")
    )
    simulated = (str(name) for name in observed if name in replicated or name in prior)
    outcomes = []
    for name in dict.fromkeys([*log_lik, *simulated]):
        seen = observed.get(name)

        def like_observed(values: Floats | None, seen: xr.DataArray | None = seen) -> Floats | None:
            if values is None or seen is None or values[0, 0].size != seen.size:
                return None
            return by_element(values).reshape(seen.size, -1).astype(np.result_type(values, "f4"))

        pointwise = log_lik.get(name)
        whole = pointwise is not None and pointwise.shape[:2] == shape
        # Bambi names the outcome as the formula does, and its predictions ignore these.
        unlike = _UNLIKE.get(name.partition("(")[0]) if "(" in name else None
        outcomes.append(
            Outcome(
                name=name,
                observed=None if seen is None else seen.to_numpy().astype(float).ravel(),
                log_lik=by_element(log_lik[name]) if whole else None,
                replicated=None if unlike else like_observed(replicated.get(name)),
                prior_replicated=like_observed(prior.get(name)),
                factors={} if seen is None else _factors(groups, seen),
                unlike=unlike,
            )
        )
    return tuple(outcomes)


def _factors(
    groups: Mapping[str, xr.Dataset], outcome: xr.DataArray | None = None
) -> dict[str, Factor]:
    """Index vectors in the constant data, such as `country_idx` for the dimension `country`."""
    posterior, factors = groups["posterior"], {}
    for key, array in groups.get("constant_data", _EMPTY).data_vars.items():
        dimension = str(key).removesuffix("_idx").removesuffix("_index").removesuffix("_id")
        by_row = array.size and (outcome is None or array.dims == outcome.dims)
        if by_row and array.dtype.kind in "iu" and dimension in posterior.dims:
            codes, levels = array.to_numpy().ravel(), _levels(posterior, dimension)
            if codes.min() == 0 and codes.max() < len(levels):
                factors[dimension] = Factor(tuple(levels), codes)
    return factors
