"""JAGS and BUGS as a source of draws."""

from bayesreport.backends.coda.reader import coda_siblings, is_coda, read_coda
from bayesreport.backends.protocol import Backend, Format


class Coda(Backend):
    """Draws with no model."""

    formats = (Format("CODA", is_coda, read_coda, coda_siblings),)
