"""rstanarm, whose file holds the model and data with the draws."""

from collections.abc import Sequence

from bayesreport.backends.protocol import Backend, LoadedFit
from bayesreport.backends.r.stanfit import FitInR
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.inputs import Inputs


class Rstanarm(Backend):
    """R is never started."""

    advice = "rstanarm"

    def made(self, software: Sequence[str]) -> bool:
        """By any of its functions."""
        return "rstanarm" in software

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """The priors were read with the draws. The regression adds the rest."""
        if not (isinstance(fit, FitInR) and self.made(fit.settings.programs)):
            return None
        from bayesreport.backends.rstanarm.completion import complete_rstanarm

        fit.require_alone(inputs)
        return complete_rstanarm(fit, runner, inputs.project.sampling.sampler)
