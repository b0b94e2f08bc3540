"""A posterior density far beyond the draws, from one more run that is pinned near the point."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bayesreport.backends.bridging import log_normaliser
from bayesreport.backends.refitter import Refitter, Unconstrained
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.alterations import Pin
from bayesreport.jobs.sampling import main_sampling, seed_for
from bayesreport.model.contrast import Contrast
from bayesreport.project.distributions import Changes
from bayesreport.reasons import Reason
from bayesreport.runs.extra import ExtraRuns
from bayesreport.runs.importance import reweighted
from bayesreport.stats.arrays import Floats
from bayesreport.stats.bayes_factor import log_density_at
from bayesreport.stats.summary import summarise


def _values(contrast: Contrast, draws: Draws) -> Floats:
    weights = contrast.weights
    return np.asarray(np.tensordot(list(weights.values()), draws.stack(list(weights)), 1))


def _with_pin(density: Unconstrained, values: Floats, pin: Pin) -> Unconstrained:
    """The sum must be a linear function of the sampler's own coordinates."""
    points = density.points.reshape(values.size, -1)
    basis = np.column_stack([points, np.ones(len(points))])
    slopes = np.linalg.lstsq(basis, values.ravel(), rcond=None)[0]
    if np.abs(basis @ slopes - values.ravel()).max() > 1e-6 * pin.sd:
        raise NotDerivable(Reason("not_linear"))

    def kernel(at: Floats) -> Floats:
        return np.asarray(-0.5 * ((at - pin.centre) / pin.sd) ** 2)

    def evaluate(some: Floats) -> Floats:
        return density.evaluate(some) + kernel(some @ slopes[:-1] + slopes[-1])

    return Unconstrained(density.points, density.known + kernel(values), evaluate)


def _mean_weight(refitter: Refitter, fit: Fit, changes: Changes) -> tuple[Fit, float, float] | None:
    """The fit under other priors, and the log of the mean weight with its error, if safe."""
    try:
        ratios = refitter.log_ratio(fit, changes)
    except NotDerivable:
        return None
    if not (moved := reweighted(fit, ratios)):
        return None
    weights = np.exp(ratios - ratios.max()).reshape(fit.posterior.store.shape[-2:])
    error = float(summarise(weights[None]).mcse_mean[0]) / weights.mean() if weights.std() else 0
    return moved[0], float(ratios.max()) + math.log(weights.mean()), error


def log_density_beyond(
    extra: ExtraRuns, contrast: Contrast, point: float, variants: Mapping[str, Changes]
) -> dict[str | None, tuple[float, float]]:
    """With its Monte Carlo error, for the main priors (None) and each variant that is near them.

    The pinned posterior is the posterior times a kernel, over a constant. Its draws give its
    density at the point, and bridge sampling gives the constant.
    """
    fit, refitter, point = extra.fit, extra.refitter, point - contrast.constant
    assert fit is not None and refitter is not None
    values, sampling = _values(contrast, fit.posterior), main_sampling(extra.project, fit)
    whole, error = log_normaliser(refitter.unconstrained(fit))
    # Under a normal posterior, this centre puts the pinned one on the point.
    pin = Pin(
        contrast.weights, point + (point - float(values.mean())) / 25, float(values.std()) / 5
    )
    for attempt in range(2):
        own = replace(sampling, draws=2 * sampling.draws, seed=seed_for(sampling.seed, pin))
        (result,) = extra.runner.run([refitter.altered(pin, own)], "Sampling near the null")
        if isinstance(result, Reason):
            raise NotDerivable(result)
        pinned = refitter.finish(result)
        near = _values(contrast, pinned.posterior)
        if abs(near.mean() - point) < 1.5 * near.std():
            break
        if attempt:
            raise NotDerivable(Reason("bridge_unsettled"))
        pin = replace(pin, centre=pin.centre + point - float(near.mean()))
    density = _with_pin(refitter.unconstrained(pinned), near, pin)
    limits, divergent = extra.project.thresholds, pinned.transitions.divergent
    stuck = (summarise(np.moveaxis(density.points, -1, 0)).rhat > limits.rhat_fail).any()
    if stuck or (divergent is not None and (divergent > 0).mean() > limits.divergent_fail):
        raise NotDerivable(Reason("bridge_unsettled"))
    (part, part_error), (at, at_error) = log_normaliser(density), log_density_at(near, point)
    kernel = -0.5 * ((point - pin.centre) / pin.sd) ** 2
    constant, error = part - whole - kernel, math.hypot(error, part_error)
    found: dict[str | None, tuple[float, float]] = {
        None: (at + constant, math.hypot(error, at_error))
    }
    for key, changes in variants.items():
        held, free = (_mean_weight(refitter, each, changes) for each in (pinned, fit))
        if held and free:
            at, at_error = log_density_at(_values(contrast, held[0].posterior), point)
            errors = error, at_error, held[2], free[2]
            found[key] = at + constant + held[1] - free[1], math.hypot(*errors)
    return found
