"""A live NumPyro `MCMC` object."""
