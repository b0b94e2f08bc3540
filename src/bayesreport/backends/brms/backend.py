"""brms, whose file holds the model and data with the draws."""

from collections.abc import Sequence
from pathlib import Path

from bayesreport.backends.protocol import Backend, Format, LoadedFit, only_file, suffixed
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.inputs import Inputs
from bayesreport.reasons import Gaps, Reason, lacking


def _read(paths: Sequence[Path]) -> Fit:
    from bayesreport.backends.brms.reader import read_brms

    return read_brms(only_file(paths))


_RDS = Format("brms .rds", suffixed(".rds"), _read)


class Brms(Backend):
    """R is started only on request."""

    formats = (_RDS,)
    advice = "brms"

    def made(self, software: Sequence[str]) -> bool:
        """Whichever interface to Stan it used."""
        return "brms" in software

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """The model was read with the draws. R adds predictions and the means to refit."""
        if fit is None or not (fit.model and self.made(fit.settings.programs)):
            return None
        if inputs.model:
            raise ReportError(
                "A brms fit holds its own program and data, so give no model with it."
            )
        if not inputs.use_r:
            return LoadedFit(fit)
        from bayesreport.backends.brms.through_r import complete_in_r

        source, gaps = inputs.fit[0], Gaps()
        inside = sorted(source.glob("[!.]*")) if source.is_dir() else [source]
        path, sampler = next(filter(_RDS.recognises, inside)), inputs.project.sampling.sampler
        try:
            fit, refitter = complete_in_r(fit, path, runner, sampler, gaps)
        except NotDerivable as refusal:
            gaps = lacking(refusal.reason, "log_lik", "replicates", "runs")
            return LoadedFit(fit, gaps=gaps, lasting=False)
        if isinstance(refitter, Reason):
            return LoadedFit(fit, gaps=gaps | {"runs": refitter})
        return LoadedFit(fit, gaps=gaps, refitter=refitter)
