"""How the draws in ArviZ data were made. No file names its algorithm, but each leaves marks."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from bayesreport.fits.fit import Settings, Software, Transitions

HAMILTONIAN_STEPS = ("nuts", "hmc", "hamiltonian")
UNNAMED_STEP = "other"
_SOFTWARE = {
    "pymc": "PyMC",
    "pymc3": "PyMC",
    "bambi": "Bambi",
    "numpyro": "NumPyro",
    "blackjax": "BlackJAX",
    "cmdstanpy": "CmdStanPy",
    "stan": "PyStan",
    "pystan": "PyStan",
}
_ENSEMBLES = ("emcee", "zeus", "ptemcee", "eryn")
_NESTED = ("dynesty", "ultranest", "nestle", "nautilus", "jaxns", "pymultinest")


def _software(attributes: Mapping[Any, Any]) -> tuple[Software, ...]:
    found = [
        Software(_SOFTWARE.get(str(name).lower(), str(name)), version and str(version))
        for key in ("inference_library", "modeling_interface")
        for name, version in [(attributes.get(key), attributes.get(f"{key}_version"))]
        if name
    ]
    # PyMC gives another sampler's name in place of its own, but only PyMC adds `tuning_steps`.
    if "tuning_steps" in attributes and found and "PyMC" not in (each.name for each in found):
        found.insert(1, Software("PyMC"))
    return tuple(found)


def _not_chains(groups: Mapping[str, xr.Dataset], attributes: Mapping[Any, Any]) -> Settings | None:
    """Draws that are not independent Markov chains."""
    library = str(attributes.get("inference_library", "")).lower()
    statistics = set(groups.get("sample_stats", ()))
    if library in _ENSEMBLES:
        return Settings(kind="walkers", algorithm="ensemble")
    if library in _NESTED:
        return Settings(kind="particles", algorithm="nested sampling")
    if {"beta", "log_marginal_likelihood"} <= statistics or library == "pocomc":
        return Settings(kind="particles", algorithm="smc")
    if statistics:
        return None
    # These groups are those of pymc-extras.
    if "pathfinder" in groups or "lbfgs" in groups:
        return Settings(kind="approximation", algorithm="pathfinder")
    if "covariance_matrix" in groups.get("fit", ()):
        return Settings(kind="approximation", algorithm="laplace")
    if "optimizer_result" in groups:
        return Settings(kind="approximation")
    sampled = "tuning_steps" in attributes or "sampling_time" in attributes
    if library.startswith("pymc") and not sampled and groups["posterior"].sizes["chain"] == 1:
        # Bambi signs the draws of its Laplace approximation, and leaves variational ones to PyMC.
        algorithm = "laplace" if "modeling_interface" in attributes else "variational"
        return Settings(kind="approximation", algorithm=algorithm, inferred=("algorithm",))
    return None


def _chains(groups: Mapping[str, xr.Dataset], makers: list[str], seen: Transitions) -> Settings:
    statistics = groups.get("sample_stats", xr.Dataset())
    algorithm = "nuts" if seen.tree_depth is not None else None
    if algorithm and makers == ["NumPyro"] and "n_steps" in statistics:
        # ArviZ works out a depth from the number of steps, which only NUTS is sure to vary.
        steps = statistics["n_steps"].transpose("chain", ...).to_numpy()
        algorithm = "nuts" if np.ptp(steps, axis=1).any() else None
    if algorithm is None and seen.divergent is not None:
        algorithm = "hamiltonian"
    marks = {
        "metropolis": "scaling" in statistics or "p_jump" in statistics,
        "slice": "nstep_in" in statistics,
        "particle_gibbs": "variable_inclusion" in statistics,
        "gibbs": "hmc_state.diverging" in statistics,
    }
    others = tuple(step for step, found in marks.items() if found)
    # Of a compound step, PyMC keeps only the last sampler's log density, and zeros if it has none.
    blank = "lp" in statistics and not statistics["lp"].to_numpy().any()
    if algorithm and blank and makers[:1] == ["PyMC"]:
        others = others or (UNNAMED_STEP,)
    if algorithm and others:
        return Settings(algorithm="compound", steps=(algorithm, *others))
    if others:
        alone = others == ("metropolis",)
        return Settings(algorithm="metropolis" if alone else "mcmc", steps=() if alone else others)
    # Whole numbers may come from one of PyMC's Gibbs steps, which leave no statistics.
    whole = any(each.dtype.kind in "biu" for each in groups["posterior"].values())
    doubtful = algorithm and whole and makers[:1] == ["PyMC"]
    return Settings(algorithm=algorithm, inferred=("algorithm",) if doubtful else ())


def _number(source: Any, *path: str) -> Any:
    for key in path:
        source = source.get(key) if isinstance(source, Mapping) else None
    numeric = isinstance(source, int | float | np.number) and not isinstance(source, bool)
    return source if numeric and 0 <= source < np.inf else None


def _nutpie(text: Any) -> dict[str, Any]:
    """nutpie keeps its settings as JSON."""
    try:
        given = json.loads(str(text))
    except (ValueError, RecursionError):
        return {}
    step = ("settings", "adapt_options", "step_size_settings")
    return {
        "seed": _number(given, "settings", "seed"),
        "warmup": _number(given, "settings", "num_tune"),
        "max_depth": _number(given, "settings", "maxdepth"),
        "target_accept": _number(given, *step, "target_accept"),
    }


def read_settings(groups: Mapping[str, xr.Dataset], shared: Any, seen: Transitions) -> Settings:
    """`shared` holds the attributes that belong to no one group."""
    statistics = groups.get("sample_stats", xr.Dataset())
    attributes = {**dict(shared), **statistics.attrs, **groups["posterior"].attrs}
    software = _software(attributes)
    settings = _not_chains(groups, attributes) or _chains(groups, [s.name for s in software], seen)
    numbers = _nutpie(attributes.get("inference_library_settings"))
    if (warmup := _number(attributes, "tuning_steps")) is not None:
        numbers["warmup"] = warmup
    numbers["seconds"] = _number(attributes, "sampling_time")
    recorded: dict[str, Any] = {
        key: float(value) if key in ("seconds", "target_accept") else int(value)
        for key, value in numbers.items()
        if value is not None
    }
    return replace(settings, software=software, **recorded)
