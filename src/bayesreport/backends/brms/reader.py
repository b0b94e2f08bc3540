"""A brms fit from its `.rds` file, with no R."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bayesreport.backends.brms import data as brms_data
from bayesreport.backends.brms.formula import brms_key, responses
from bayesreport.backends.brms.labels import labels
from bayesreport.backends.brms.model import describe
from bayesreport.backends.brms.rds import R, read_rds
from bayesreport.errors import ReportError
from bayesreport.fits.columns import fit_from_columns, refuse_repeated_chains
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit, Settings, Software
from bayesreport.stats.arrays import Floats

_APPROXIMATIONS = ("meanfield", "fullrank", "pathfinder", "laplace")


def read_brms(path: Path) -> Fit:
    """Only the draws, settings, model and data are looked at."""
    fit = read_rds(path)
    if "brmsfit" not in fit.attribute("class").value:
        kind = fit.attribute("class").first or "plain R"
        raise ReportError(
            f"{path} holds a {kind} object, not a brms fit. Save its draws as a table."
        )
    try:
        return _read(fit, path)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise ReportError(
            f"{path} is not laid out as a brms fit is. Was it changed after fitting?"
        ) from None


def _columns(frame: R) -> dict[str, Floats]:
    return {name: column.value for name, column in zip(frame.names, frame.value, strict=True)}


def _read(fit: R, path: Path) -> Fit:
    sim = fit["fit"].attribute("sim")
    if not sim["samples"].value:
        raise ReportError(f"{path} holds a brms model with no draws.")
    # The chains' own column names can be stale, and the sampler's differ in order by backend.
    names = sim["fnames_oi"].value
    chains = [
        dict(zip(names, (c.value for c in chain.value), strict=True))
        | _columns(chain.attribute("sampler_params"))
        for chain in sim["samples"].value
    ]
    skipped = [int(count) for count in sim["warmup2"].value] or [0] * len(chains)
    values = np.array(
        [
            [chain[name][skip:] for chain, skip in zip(chains, skipped, strict=True)]
            for name in chains[0]
        ],
        dtype=float,
    )
    if not values.size:
        raise ReportError(f"{path} has no draws after warmup.")
    draws = Draws.of(map(brms_key, chains[0]), values)
    refuse_repeated_chains(draws, [f"chain {i + 1} of {path}" for i in range(len(chains))])
    imputations = _imputations(fit, len(chains))
    settings = replace(_settings(fit, sim), imputations=imputations or 1)
    read = fit_from_columns(draws, settings, str(path))
    each = responses(fit)
    return replace(
        read,
        model=describe(fit, read.posterior),
        phrases=labels(fit, read.posterior),
        outcomes=tuple(brms_data.outcome(fit, response, imputations != 1) for response in each),
        groupings=brms_data.groupings(fit),
        factors=brms_data.factors(fit, read.posterior),
        known_errors=any("se" in response.additions for response in each),
        prior_only=fit["prior"].attribute("sample_prior").first == "only",
    )


def _number(value: R) -> Any:
    with contextlib.suppress(TypeError, ValueError):
        number = float(value.first)
        return int(number) if number.is_integer() else number
    return None


def _settings(fit: R, sim: R) -> Settings:
    runs, versions = fit["fit"].attribute("stan_args").value, fit["version"]

    def software(name: str, key: str) -> list[Software]:
        parts = versions[key].value
        return [Software(name, ".".join(map(str, parts[0].value)))] if parts else []

    if fit["backend"].first == "cmdstanr":
        used = (
            (software("Stan", "cmdstan") or [Software("Stan")])
            + software("brms", "brms")
            + software("CmdStanR", "cmdstanr")
        )
    else:
        used = software("RStan", "rstan") + software("brms", "brms")
    seeds = tuple(dict.fromkeys(_number(run["seed"]) for run in runs))
    seed = None if not seeds or None in seeds else seeds[0] if len(seeds) == 1 else seeds
    if (algorithm := fit["algorithm"].first) in (*_APPROXIMATIONS, "fixed_param"):
        kind = "fixed_parameters" if algorithm == "fixed_param" else "approximation"
        return Settings(kind=kind, algorithm=algorithm, software=tuple(used), seed=seed)  # type: ignore[arg-type]
    # RStan keeps only what was asked for with the run, and what it really used with each chain.
    first, args = runs[0], sim["samples"].value[0].attribute("args")

    def setting(in_rstan: str, in_cmdstan: str) -> Any:
        places = (first["control"][in_rstan], args["control"][in_rstan], first[in_cmdstan])
        return next(filter(None, map(_number, places)), None)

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
        software=tuple(used),
        warmup=_number(sim["warmup"]),
        thin=_number(sim["thin"]),
        seed=seed,
        target_accept=setting("adapt_delta", "delta"),
        max_depth=setting("max_treedepth", "max_depth"),
        metric=sampler.partition("(")[2].rstrip(")") or None,
        seconds=seconds or None,
    )


def _imputations(fit: R, chains: int) -> int | None:
    """`brm_multiple` numbers each data set's chains afresh. None where the numbers do not tell."""
    if "brmsfit_multiple" not in fit.attribute("class").value:
        return 1
    runs = fit["fit"].attribute("stan_args").value
    numbers = [_number(run["chain_id"]) or _number(run["id"]) for run in runs]
    own = list(dict.fromkeys(numbers))
    count = len(fit["rhats"].value[0].value) if fit["rhats"].value else 0
    if not count and own and None not in own and numbers == own * (chains // len(own)):
        count = chains // len(own)
    return count if count and chains % count == 0 else None
