"""Prior and posterior densities, for drawing and for density ratios."""

from dataclasses import dataclass

import numpy as np

from bayesreport.fits.fit import Fit
from bayesreport.model.contrast import Contrast, contrast_of
from bayesreport.model.description import Prior
from bayesreport.model.marginal import Marginal, marginal
from bayesreport.results.analysis import MOST_PANELS
from bayesreport.stats.shape import Curve, central_range, density

_MOST_PARAMETERS = 200


@dataclass(frozen=True)
class Overlay:
    """A quantity's posterior density and, where it is known, its prior density."""

    name: str
    posterior: Curve
    prior: Curve | None
    simulated: bool
    """The prior density is estimated from draws."""


@dataclass(frozen=True)
class Shape:
    """The density of a prior, or of one correlation under it."""

    prior: Prior
    curve: Curve


def shapes(priors: tuple[Prior, ...]) -> tuple[Shape, ...]:
    """The top-level priors that have a density to draw."""
    known = ((prior, marginal(prior)) for prior in priors if prior.level == "top")
    found = [Shape(prior, form.curve()) for prior, form in known if form]
    return tuple(shape for shape in found if np.isfinite(shape.curve.x).all())[:MOST_PANELS]


def marginal_of(fit: Fit, name: str) -> Marginal | None:
    """The exact prior of one quantity. An element of a Cholesky factor is not a correlation."""
    prior = fit.model.prior_of(name) if fit.model else None
    if prior is None or not prior.exact or prior.constraint == "cholesky_factor_corr":
        return None
    return marginal(prior)


def overlay(fit: Fit, name: str, limits: tuple[float, float] | None = None) -> Overlay:
    """Both densities, on a range that shows the posterior and the prior around it."""
    values = fit.posterior[name].ravel()
    low, high = own = central_range(values)
    limits = limits or (low - (high - low) / 2, high + (high - low) / 2)
    if exact := marginal_of(fit, name):
        support = np.clip(exact.base.support(), exact.lower, exact.upper)
        curve = exact.curve((max(limits[0], support[0]), min(limits[1], support[1])))
        return Overlay(name, density(values, own), curve, False)
    # Software draws from a prior as it is stated, whatever else bears on it.
    stated = fit.model.prior_of(name) if fit.model else None
    bent = bool(fit.model and (fit.model.unclassified or (stated and stated.reshaped_by)))
    if bent or fit.prior is None or name not in fit.prior or not np.ptp(fit.prior[name]) > 0:
        return Overlay(name, density(values, own), None, False)
    curve = density(fit.prior[name].ravel())
    inside = (curve.x >= limits[0]) & (curve.x <= limits[1])
    shown = Curve(curve.x[inside], curve.y[inside]) if inside.sum() > 2 else None
    return Overlay(name, density(values, own), shown, shown is not None)


def as_contrast(fit: Fit, name: str) -> Contrast | None:
    """A quantity in terms of parameters whose priors are exact, and so independent."""
    if own := marginal_of(fit, name):
        return Contrast({name: 1.0}, {name: own})
    if fit.model is None or fit.model.prior_of(name):
        return None
    free = (p for p in fit.model.priors if p.exact and p.level == "top" and not p.constraint)
    names = [
        each
        for p in free
        for own in p.covers or [p.parameter]
        for each in fit.posterior.expand(own)
    ]
    priors = {n: form for n in names[:_MOST_PARAMETERS] if (form := marginal_of(fit, n))}
    varying = {n: fit.posterior[n] for n in priors if np.ptp(fit.posterior[n]) > 0}
    return contrast_of(fit.posterior[name], varying, priors)
