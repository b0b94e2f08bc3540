"""Sampling as pure jobs: the same job gives the same draws, on whichever machine it runs."""

import hashlib
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Settings, Software
from bayesreport.jobs.sampling import Sampling
from bayesreport.stats.arrays import Floats


@dataclass(frozen=True)
class Sampled:
    """Variables shaped (chain, draw, ...), with the sampler's columns under Stan's names."""

    arrays: dict[str, Floats]
    settings: Settings

    @staticmethod
    def of(draws: Draws, settings: Settings) -> "Sampled":
        """From flat columns."""
        arrays = {
            name: np.moveaxis(draws.array(name), (-2, -1), (0, 1)) for name in draws.variables
        }
        return Sampled(arrays, settings)


class Job(Protocol):
    """Something to sample."""

    @property
    def key(self) -> str:
        """A hash of everything that the draws depend on."""

    def run(self) -> Sampled:
        """Sample. This is called in a worker."""


def digest(*parts: object) -> str:
    """A name for some content."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:32]


def recorded(sampling: Sampling, software: tuple[Software, ...]) -> Settings:
    """The settings of a run. Its time is left out, since it would differ from build to build."""
    return Settings(
        algorithm="nuts",
        software=software,
        warmup=sampling.warmup,
        thin=sampling.thin,
        seed=sampling.seed,
        adapted=True,
        target_accept=sampling.target_accept,
        max_depth=sampling.max_depth,
        metric="diag_e",
    )
