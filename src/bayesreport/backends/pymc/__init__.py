"""Live PyMC and Bambi models. PyMC is imported only when one is given."""
