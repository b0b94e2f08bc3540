"""R's files as a source of draws. The backend of each package adds what its model gives."""

from collections.abc import Sequence
from pathlib import Path

from bayesreport.backends.protocol import Backend, Format, only_file, suffixed
from bayesreport.files import container
from bayesreport.fits.fit import Fit

_SUFFIXED = suffixed(".rds", ".rda", ".rdata")


def _read(paths: Sequence[Path]) -> Fit:
    from bayesreport.backends.r.fits import read_fit

    return read_fit(only_file(paths))


def _recognises(path: Path) -> bool:
    """A workspace that R saved unasked is called just `.RData`."""
    return _SUFFIXED(container(path)) or container(path).name == ".RData"


class RFiles(Backend):
    """Those of `saveRDS` and of `save`."""

    formats = (Format("R's .rds and .RData", _recognises, _read, whole=True),)
