"""ArviZ as a source of draws."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayesreport.backends.protocol import Backend, Format, only_file, suffixed
from bayesreport.fits.fit import Fit


def _read(paths: Sequence[Path]) -> Fit:
    from bayesreport.backends.arviz.reader import read_netcdf

    return read_netcdf(only_file(paths))


class Arviz(Backend):
    """Draws with no model."""

    formats = (Format("ArviZ netCDF", suffixed(".nc", ".nc4", ".netcdf", ".h5"), _read),)

    def read_object(self, source: Any) -> Fit | None:
        """A `DataTree` or an `InferenceData`."""
        if not {kind.__name__ for kind in type(source).__mro__} & {"DataTree", "InferenceData"}:
            return None
        from bayesreport.backends.arviz.reader import read_arviz

        return read_arviz(source)
