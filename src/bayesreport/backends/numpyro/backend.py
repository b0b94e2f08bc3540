"""NumPyro as a source of draws."""

from typing import Any

from bayesreport.backends.protocol import Backend
from bayesreport.fits.fit import Fit


class Numpyro(Backend):
    """Its model is not read."""

    def read_object(self, source: Any) -> Fit | None:
        """An `MCMC` object."""
        kinds = {kind.__name__ for kind in type(source).__mro__}
        if not (type(source).__module__.startswith("numpyro") and "MCMC" in kinds):
            return None
        from bayesreport.backends.numpyro.reader import read_numpyro

        return read_numpyro(source)
