"""Independent draws from a regression's priors."""

from dataclasses import replace

import numpy as np

from bayesreport.errors import NotDerivable
from bayesreport.model.description import Model, Prior
from bayesreport.model.marginal import marginal
from bayesreport.reasons import Reason
from bayesreport.regression.density import fixed_value, numbers_of
from bayesreport.regression.parameters import Free, Parameters, Values
from bayesreport.stats.arrays import Floats

_TRIES = 200


def _scalar(prior: Prior, count: int, rng: np.random.Generator) -> Floats:
    if prior.fixed:
        return np.full(count, fixed_value(prior))
    if (form := marginal(replace(prior, constraint=None))) is None:
        improper = prior.proper is False
        raise NotDerivable(
            Reason("improper", prior.parameter)
            if improper
            else Reason("no_direct_draws", prior.parameter)
        )
    return form.quantile(rng.random(count))


def _ordered(priors: list[Prior], count: int, rng: np.random.Generator) -> Floats:
    if all((p.family, p.arguments) == (priors[0].family, priors[0].arguments) for p in priors):
        return np.sort(np.column_stack([_scalar(prior, count, rng) for prior in priors]))
    tried = np.column_stack([_scalar(prior, _TRIES * count, rng) for prior in priors])
    kept = tried[(np.diff(tried) > 0).all(axis=1)]
    if len(kept) < count:
        raise NotDerivable(Reason("no_direct_draws", priors[0].parameter))
    return np.asarray(kept[:count])


def _cholesky_factors(shape: float, size: int, count: int, rng: np.random.Generator) -> Floats:
    """Under an LKJ prior, the partial correlations are independent and beta."""
    weights = shape + (size - 2 - np.arange(size - 1)) / 2
    partial = np.tril(
        np.pad(
            2 * rng.beta(weights, weights, (count, size, size - 1)) - 1, ((0, 0), (0, 0), (0, 1))
        ),
        -1,
    )
    left = np.cumprod(1 - partial**2, axis=2)
    before = np.concatenate([np.ones((count, size, 1)), left[..., :-1]], axis=2)
    return np.asarray((partial + np.eye(size)) * np.sqrt(before))


def _joint(free: Free, model: Model, count: int, rng: np.random.Generator) -> Floats:
    size, priors = len(free.quantities), free.priors(model)
    if free.kind == "standard":
        return rng.normal(
            size=(count, len(free.sds), size // len(free.sds)) if free.pairs else (count, size)
        )
    if free.kind == "ordered":
        return _ordered(priors, count, rng)
    arguments = numbers_of(priors[0]) or [1.0]
    if free.kind == "simplex":
        return rng.dirichlet(np.broadcast_to(arguments, size), count)
    return _cholesky_factors(arguments[0], max(j for _, j in free.pairs) + 1, count, rng)


def draw_priors(
    parameters: Parameters, model: Model, count: int, rng: np.random.Generator
) -> Values:
    """In the form that is sampled."""
    found, relative = Values(), dict[str, str]()
    for key, free in parameters.free.items():
        if free.kind != "scalar":
            found[key] = _joint(free, model, count, rng)
            continue
        (prior,) = free.priors(model)
        relative |= {key: prior.relative_to} if prior.relative_to else {}
        if prior.family != "decov":
            found[key] = _scalar(prior, count, rng)
        elif key not in found:
            (shape, scale, concentration), size = numbers_of(prior), len(prior.covers)
            shares = rng.dirichlet([concentration] * size, count).T
            sds = rng.gamma(shape, scale, count) * np.sqrt(size * shares)
            found |= {parameters.keys[name]: sd for name, sd in zip(prior.covers, sds, strict=True)}
    return found | {
        key: found[key] * found[parameters.keys[unit]] for key, unit in relative.items()
    }
