"""A live NumPyro `MCMC` object."""

from dataclasses import replace
from typing import Any

from bayesreport.backends.arviz.reader import read_arviz
from bayesreport.backends.arviz.settings import HAMILTONIAN_STEPS, UNNAMED_STEP
from bayesreport.errors import ReportError
from bayesreport.fits.fit import Fit

_OUTER_STEPS = {
    "HMCGibbs": "gibbs",
    "DiscreteHMCGibbs": "metropolis_gibbs",
    "MixedHMC": "metropolis",
    "HMCECS": "subsampling",
}


def read_numpyro(mcmc: Any) -> Fit:
    """The draws and log-likelihood by way of ArviZ, with the settings that only the object has."""
    from arviz_base import from_numpyro

    if mcmc.last_state is None:
        raise ReportError("This NumPyro MCMC object has not been run.")
    fit, outer = read_arviz(from_numpyro(mcmc, log_likelihood=True)), mcmc.sampler
    kernel = getattr(outer, "inner_kernel", outer)
    name, depth = type(kernel).__name__.lower(), getattr(kernel, "_max_tree_depth", None)
    settings = replace(
        fit.settings,
        algorithm=name if name in HAMILTONIAN_STEPS else "mcmc",
        warmup=mcmc.num_warmup,
        thin=mcmc.thinning,
        target_accept=getattr(kernel, "_target_accept_prob", None),
        max_depth=(depth[-1] if isinstance(depth, tuple) else depth) if name == "nuts" else None,
        inferred=(),
    )
    if getattr(outer, "is_ensemble_kernel", False):
        settings = replace(settings, kind="walkers", algorithm="ensemble")
    elif kernel is not outer and name in HAMILTONIAN_STEPS:
        other = _OUTER_STEPS.get(type(outer).__name__, UNNAMED_STEP)
        settings = replace(settings, algorithm="compound", steps=(name, other))
    return replace(fit, settings=settings)
