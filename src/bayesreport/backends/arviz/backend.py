"""ArviZ as a source of draws."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayesreport.backends.protocol import Backend, Format, LoadedFit, only_file, suffixed
from bayesreport.errors import ReportError
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.inputs import Inputs
from bayesreport.saved.fit import SavedFit


def _read(paths: Sequence[Path]) -> Fit:
    from bayesreport.backends.arviz.reader import read_netcdf

    return read_netcdf(only_file(paths))


class Arviz(Backend):
    """Draws with no model, or a fit that was saved here."""

    formats = (
        Format("ArviZ netCDF", suffixed(".nc", ".nc4", ".netcdf", ".h5"), _read, whole=True),
    )

    def read_object(self, source: Any) -> Fit | None:
        """A `DataTree` or an `InferenceData`."""
        if not {kind.__name__ for kind in type(source).__mro__} & {"DataTree", "InferenceData"}:
            return None
        from bayesreport.backends.arviz.reader import read_arviz

        return read_arviz(source)

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """A fit that was saved with what its model added needs no model, and takes none."""
        if not isinstance(fit, SavedFit):
            return None
        if inputs.model or inputs.data is not None:
            raise ReportError("A saved fit holds its own model and data, so give neither with it.")
        redefined = [name for name, about in inputs.project.quantities.items() if about.formula]
        return LoadedFit(fit.as_reported(redefined))
