"""Sampling as pure jobs: the same job gives the same draws, on whichever machine it runs."""

import hashlib
import logging
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

import numpy as np

from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Settings, Software
from bayesreport.stan import engine
from bayesreport.stan.engine import Sampling
from bayesreport.stan.variants import without_replicates
from bayesreport.stan.workarounds import ADVICE, prepared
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


@dataclass(frozen=True)
class StanJob:
    """A Stan program and its data, for the embedded engine or for CmdStan."""

    code: str
    data: str
    sampling: Sampling
    sampler: str = "stanli"

    @property
    def key(self) -> str:
        """The engine's version is left out, so that a report's fits outlast an upgrade.

        A workaround is part of it, so that draws made without one are not used again.
        """
        try:
            code = self.code if self.sampler == "cmdstan" else prepared(self.code)
        except NotDerivable as reason:
            code = f"{reason} {self.code}"
        return digest(code, self.data, *vars(self.sampling).values(), self.sampler)

    def run(self) -> Sampled:
        """Sample."""
        if self.sampler == "cmdstan":
            return self._run_cmdstan()
        try:
            names, values = self._run_embedded()
        except engine.Unsupported as reason:
            raise NotDerivable(f"{reason}; {ADVICE}") from None
        settings = recorded(self.sampling, (Software("stanli", version("stanli")),))
        return Sampled.of(Draws.of(map(Key.parse, names), values), settings)

    def _run_embedded(self) -> tuple[list[str], Floats]:
        try:
            return engine.sample(self.code, self.data, self.sampling)
        except engine.Unsupported:
            if (code := without_replicates(self.code)) is None:
                raise
            return engine.sample(code, self.data, self.sampling)

    def _run_cmdstan(self) -> Sampled:
        import cmdstanpy

        from bayesreport.fits.sources import cmdstanpy_files
        from bayesreport.fits.stan_csv import read_columns

        logging.getLogger("cmdstanpy").disabled = True
        s = self.sampling
        with tempfile.TemporaryDirectory() as scratch:
            program, data = Path(scratch, "model.stan"), Path(scratch, "data.json")
            program.write_text(self.code, encoding="utf-8")
            data.write_text(self.data, encoding="utf-8")
            try:
                cmdstanpy.cmdstan_path()
            except ValueError:
                raise NotDerivable(
                    "CmdStan is not installed, or CMDSTAN does not point to it"
                ) from None
            try:
                fit = cmdstanpy.CmdStanModel(stan_file=program).sample(
                    data=str(data),
                    chains=s.chains,
                    iter_warmup=s.warmup,
                    iter_sampling=s.draws * s.thin,
                    thin=s.thin,
                    seed=s.seed,
                    adapt_delta=s.target_accept,
                    max_treedepth=s.max_depth,
                    sig_figs=12,
                    output_dir=scratch,
                    show_progress=False,
                )
            except (ValueError, RuntimeError) as error:
                words = [
                    word for word in str(error).split() if "/" not in word and "\\" not in word
                ]
                raise NotDerivable(f"CmdStan stopped with “{' '.join(words)[:240]}”") from None
            draws, settings = read_columns(cmdstanpy_files(fit))
        software = (*settings.software, Software("CmdStanPy", cmdstanpy.__version__))
        return Sampled.of(draws, replace(settings, software=software, seconds=None))
