"""The settings of a run, and its seed."""

import zlib
from dataclasses import dataclass

from bayesreport.fits.fit import Fit
from bayesreport.project.schema import Project


@dataclass(frozen=True)
class Sampling:
    """The settings of one run. `draws` is the number retained in each chain."""

    chains: int
    warmup: int
    draws: int
    thin: int
    seed: int
    target_accept: float
    max_depth: int


DEFAULT_SEED = 2017


def main_sampling(project: Project, fit: Fit | None) -> Sampling:
    """The project's settings, then those of the fit at hand, then Stan's defaults."""
    stated = project.sampling
    if fit is None or fit.settings.kind != "mcmc":
        chains, draws, settings = 4, 1000, None
    else:
        chains, draws, settings = fit.posterior.chains, fit.posterior.length, fit.settings
    seeds = (stated.seed, settings and settings.seed, DEFAULT_SEED)
    return Sampling(
        chains=stated.chains or chains,
        warmup=stated.warmup or (settings and settings.warmup) or 1000,
        draws=stated.draws or draws,
        thin=stated.thin or (settings and settings.thin) or 1,
        seed=next(seed % 2**31 for seed in seeds if isinstance(seed, int)),
        target_accept=stated.target_accept or (settings and settings.target_accept) or 0.8,
        max_depth=stated.max_depth or (settings and settings.max_depth) or 10,
    )


def seed_for(main: int, *content: object) -> int:
    """A seed that depends on what a run is, so that adding or moving another changes nothing."""
    return zlib.crc32(repr((main, content)).encode()) % 1_000_000
