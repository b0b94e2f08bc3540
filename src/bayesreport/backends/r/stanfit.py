"""The draws and settings in RStan's `stanfit`, which brms and rstanarm also keep."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bayesreport.backends.r.frames import columns_of
from bayesreport.errors import ReportError
from bayesreport.fits.columns import refuse_repeated_chains
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit, Settings, Software
from bayesreport.project.inputs import Inputs
from bayesreport.rdata.objects import R

_APPROXIMATIONS = ("meanfield", "fullrank", "pathfinder", "laplace")


@dataclass(frozen=True, kw_only=True)
class FitInR(Fit):
    """A fit that still has the object that it was read from."""

    stored: R
    path: Path
    member: str = ""
    """Its name among the objects in the file."""

    def require_alone(self, inputs: Inputs) -> None:
        """For a fit that holds its model."""
        if inputs.model:
            raise ReportError(
                f"{self.path} holds its own model and data, so give no model with it."
            )


def _distinct(names: list[str]) -> list[str]:
    """A coefficient can have the name of a later quantity, as a predictor called `sigma` gives."""
    found = dict[str, None]()
    for name in reversed(names):
        while name in found:
            name = f"b_{name}"
        found[name] = None
    return list(reversed(found))


def read_draws(stanfit: R, source: str, key: Callable[[str], Key] = Key.parse) -> Draws:
    """Without warmup, and with the sampler's own columns."""
    sim = stanfit.attribute("sim")
    if not sim["samples"].value:
        raise ReportError(f"{source} holds a model with no draws.")
    # The chains' own column names can be stale, and the sampler's differ in order by backend.
    names = _distinct(sim["fnames_oi"].value)
    chains = [
        dict(zip(names, chain.value, strict=True)) | columns_of(chain.attribute("sampler_params"))
        for chain in sim["samples"].value
    ]
    skipped = [int(count) for count in sim["warmup2"].value] or [0] * len(chains)
    values = np.array(
        [
            [chain[name].value[skip:] for chain, skip in zip(chains, skipped, strict=True)]
            for name in chains[0]
        ],
        dtype=float,
    )
    if not values.size:
        raise ReportError(f"{source} has no draws after warmup.")
    draws = Draws.of(map(key, chains[0]), values)
    refuse_repeated_chains(draws, [f"chain {i + 1} of {source}" for i in range(len(chains))])
    return draws


def number(value: R) -> Any:
    """A setting, whether R kept it as a number or as text."""
    with suppress(TypeError, ValueError):
        found = float(value.first)
        return int(found) if found.is_integer() else found
    return None


def software(name: str, version: R) -> Software:
    """With the version that `packageVersion` gave, if one was kept."""
    parts = version.value
    return Software(name, ".".join(map(str, parts[0].value)) if parts else None)


def read_settings(stanfit: R, used: tuple[Software, ...], algorithm: str | None) -> Settings:
    """`algorithm` is `sampling`, or the name of an approximation."""
    runs, sim = stanfit.attribute("stan_args").value, stanfit.attribute("sim")
    seeds = tuple(dict.fromkeys(number(run["seed"]) for run in runs))
    seed = None if not seeds or None in seeds else seeds[0] if len(seeds) == 1 else seeds
    if algorithm in (*_APPROXIMATIONS, "fixed_param"):
        kind = "fixed_parameters" if algorithm == "fixed_param" else "approximation"
        return Settings(kind=kind, algorithm=algorithm, software=used, seed=seed)  # type: ignore[arg-type]
    # RStan keeps only what was asked for with the run, and what it really used with each chain.
    first, args = runs[0], sim["samples"].value[0].attribute("args")

    def setting(in_rstan: str, in_cmdstan: str) -> Any:
        places = (first["control"][in_rstan], args["control"][in_rstan], first[in_cmdstan])
        return next(filter(None, map(number, places)), None)

    sampler = str(
        first["sampler_t"].first or args["sampler_t"].first or first["algorithm"].first or ""
    )
    seconds = sum(
        float(chain.attribute("elapsed_time").value.sum())
        for chain in sim["samples"].value
        if chain.attribute("elapsed_time").first
    )
    return Settings(
        algorithm=sampler.partition("(")[0].lower() or None,
        software=used,
        warmup=number(sim["warmup"]),
        thin=number(sim["thin"]),
        seed=seed,
        target_accept=setting("adapt_delta", "delta"),
        max_depth=setting("max_treedepth", "max_depth"),
        metric=sampler.partition("(")[2].rstrip(")") or None,
        seconds=seconds or None,
    )
