"""Sample a Stan program, in the embedded engine or with CmdStan."""

import logging
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from bayesreport.backends.stan import engine
from bayesreport.backends.stan.variants import without_replicates
from bayesreport.backends.stan.workarounds import prepared
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Software
from bayesreport.jobs.job import Sampled, digest, recorded
from bayesreport.jobs.sampling import Sampling
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats
from bayesreport.workers import in_worker, parallel_chains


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
        except engine.Unsupported as refusal:
            raise NotDerivable(Reason("needs_cmdstan", refusal.reason)) from None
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

        from bayesreport.backends.stan.csv_files import cmdstanpy_files, read_columns

        logging.getLogger("cmdstanpy").disabled = True
        s = self.sampling
        with tempfile.TemporaryDirectory() as scratch:
            program, data = Path(scratch, "model.stan"), Path(scratch, "data.json")
            program.write_text(self.code, encoding="utf-8")
            data.write_text(self.data, encoding="utf-8")
            try:
                cmdstanpy.cmdstan_path()
            except ValueError:
                raise NotDerivable(Reason("no_cmdstan")) from None
            try:
                fit = cmdstanpy.CmdStanModel(stan_file=program).sample(
                    data=str(data),
                    chains=s.chains,
                    parallel_chains=parallel_chains(),
                    iter_warmup=s.warmup,
                    iter_sampling=s.draws * s.thin,
                    thin=s.thin,
                    seed=s.seed,
                    adapt_delta=s.target_accept,
                    max_treedepth=s.max_depth,
                    sig_figs=12,
                    output_dir=scratch,
                    show_progress=False,
                    show_console=in_worker(),
                )
            except (ValueError, RuntimeError) as error:
                words = [
                    word for word in str(error).split() if "/" not in word and "\\" not in word
                ]
                raise NotDerivable(Reason("cmdstan_stopped", " ".join(words)[:240])) from None
            draws, settings = read_columns(cmdstanpy_files(fit))
        software = (*settings.software, Software("CmdStanPy", cmdstanpy.__version__))
        return Sampled.of(draws, replace(settings, software=software, seconds=None))
