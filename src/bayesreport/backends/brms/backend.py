"""brms, whose file holds the model and data with the draws."""

from collections.abc import Sequence
from dataclasses import replace

from bayesreport.backends.protocol import Backend, LoadedFit
from bayesreport.backends.r.stanfit import FitInR
from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.inputs import Inputs
from bayesreport.reasons import Gaps, Reason, lacking


class Brms(Backend):
    """R is started only on request, and only for a model that is not understood without it."""

    advice = "brms"

    def made(self, software: Sequence[str]) -> bool:
        """Whichever interface to Stan it used."""
        return "brms" in software

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """The priors were read with the draws. The regression, or failing that R, adds the rest."""
        if not (isinstance(fit, FitInR) and self.made(fit.settings.programs)):
            return None
        from bayesreport.backends.brms.completion import complete_brms

        fit.require_alone(inputs)
        sampler, gaps = inputs.project.sampling.sampler, Gaps()
        loaded = complete_brms(fit, runner, sampler)
        if not (inputs.use_r and loaded.provenance and loaded.provenance.untested):
            return loaded
        from bayesreport.backends.brms.through_r import complete_in_r

        try:
            completed, refitter = complete_in_r(fit, runner, sampler, gaps)
        except NotDerivable as refusal:
            gaps = lacking(refusal.reason, "log_lik", "replicates", "runs")
            return replace(loaded, gaps=gaps, lasting=False)
        if isinstance(refitter, Reason):
            return LoadedFit(completed, gaps=gaps | {"runs": refitter})
        return LoadedFit(completed, gaps=gaps, refitter=refitter)
