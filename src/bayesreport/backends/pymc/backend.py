"""PyMC and Bambi, whose draws ArviZ reads."""

from collections.abc import Sequence

from bayesreport.backends.protocol import Backend, LoadedFit
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.inputs import Inputs


class Pymc(Backend):
    """A live model beside its fit."""

    advice = "pymc"

    def made(self, software: Sequence[str]) -> bool:
        """Whichever sampler it used."""
        return "PyMC" in software

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """Only with a fit."""
        if fit is None or type(inputs.model).__module__.partition(".")[0] not in ("pymc", "bambi"):
            return None
        from bayesreport.backends.arviz.reader import open_tree
        from bayesreport.backends.pymc.refitter import complete_from_pymc

        tree = open_tree(inputs.fit[0]) if isinstance(inputs.fit, list) else inputs.fit
        return complete_from_pymc(tree, fit, inputs.model)
