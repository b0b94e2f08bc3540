"""PyMC and Bambi, whose draws ArviZ reads."""

from collections.abc import Sequence
from typing import Any

from bayesreport.backends.protocol import Backend, LoadedFit
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.inputs import Inputs


def _is_model(model: Any) -> bool:
    return type(model).__module__.partition(".")[0] in ("pymc", "bambi")


class Pymc(Backend):
    """A live model beside its fit."""

    advice = "pymc"

    def made(self, software: Sequence[str]) -> bool:
        """Whichever sampler it used."""
        return "PyMC" in software

    def before_the_data(self, model: Any) -> Any:
        """Only their names and shapes matter."""
        if not _is_model(model):
            return None
        from bayesreport.backends.pymc.unfitted import stand_in

        return stand_in(model)

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """Only with a fit."""
        if fit is None or not _is_model(inputs.model):
            return None
        from bayesreport.backends.arviz.reader import open_tree
        from bayesreport.backends.pymc.refitter import complete_from_pymc

        tree = open_tree(inputs.fit[0]) if isinstance(inputs.fit, list) else inputs.fit
        return complete_from_pymc(tree, fit, inputs.model)
