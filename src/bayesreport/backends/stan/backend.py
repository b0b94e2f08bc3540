"""Stan: its CSV files, CmdStanPy's objects, and its programs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayesreport.backends.protocol import Backend, Format, LoadedFit, ModelFile
from bayesreport.backends.stan.csv_files import cmdstanpy_files, is_stan_csv, read_stan_csv
from bayesreport.errors import ReportError
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit, Software
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.sampling import main_sampling
from bayesreport.project.inputs import Inputs
from bayesreport.reasons import Reason, lacking

_OBJECTS = {"CmdStanMCMC", "CmdStanVB", "CmdStanPathfinder", "CmdStanLaplace"}


class Stan(Backend):
    """A program is sampled if it comes with no fit."""

    formats = (Format("Stan CSV", is_stan_csv, read_stan_csv),)
    advice = "stan"

    def read_object(self, source: Any) -> Fit | None:
        """A CmdStanPy fit."""
        if not {kind.__name__ for kind in type(source).__mro__} & _OBJECTS:
            return None
        import cmdstanpy

        files = cmdstanpy_files(source)
        if gone := [file for file in files if not file.exists()]:
            raise ReportError(f"{gone[0]} does not exist.")
        fit = read_stan_csv(files)
        software = (*fit.settings.software, Software("CmdStanPy", cmdstanpy.__version__))
        return replace(fit, settings=replace(fit.settings, software=software))

    def made(self, software: Sequence[str]) -> bool:
        """Through any interface."""
        return bool(software) and "stan" in software[0].lower()

    def open_model(self, path: Path) -> ModelFile | None:
        """A program, whatever its file is called."""
        from bayesreport.backends.stan.program_file import ProgramFile

        return ProgramFile(path)

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """The program is the one given, or the one beside the draws."""
        from bayesreport.backends.stan.finding_files import program_beside

        path, reason = (
            (inputs.model, None) if inputs.model or not fit else program_beside(inputs, fit)
        )
        if not isinstance(path, Path):
            return LoadedFit(fit, gaps={"program": reason}) if fit and reason else None
        from bayesreport.backends.stan.completion import complete
        from bayesreport.backends.stan.program_file import ProgramFile

        refitter = ProgramFile(path).refitter(inputs, runner)
        if fit is None:
            job = refitter.job((), main_sampling(inputs.project, None))
            (result,) = runner.run([job], "Sampling")
            if isinstance(result, Reason):
                raise ReportError(f"{path} could not be sampled: {result}.")
            fit = fit_from_columns(Draws.from_arrays(result.arrays), result.settings, str(path))
        runner.progress.stage("Evaluating the program")
        loaded = complete(fit, refitter.bound, runner.workers, 1, trusted=inputs.fit is None)
        gaps = loaded.gaps if loaded.fit.model else lacking(Reason("program_differs"), "runs")
        usable = None if "runs" in gaps else refitter
        return replace(loaded, gaps=gaps, refitter=usable, source=fit.posterior, model_file=path)
