"""The density of a regression's priors, and the log density that its sampler saw."""

from dataclasses import replace

import numpy as np

from bayesreport.errors import NotDerivable
from bayesreport.model.description import Model, Prior
from bayesreport.model.marginal import marginal
from bayesreport.reasons import Reason
from bayesreport.regression.design import Sample
from bayesreport.regression.evaluation import log_likelihoods
from bayesreport.regression.parameters import Free, Parameters
from bayesreport.stats.arrays import Floats


def numbers_of(prior: Prior) -> list[float]:
    """Its arguments, with a vector such as `c(2, 1, 1)` spread out."""
    if prior.unevaluated and prior.family != "dirichlet":
        raise NotDerivable(Reason("no_density", prior.parameter))
    texts = ",".join(map(str, prior.arguments.values())).removeprefix("c(").strip("[])")
    try:
        return [float(each) for each in texts.split(",") if each]
    except ValueError:
        raise NotDerivable(Reason("no_density", prior.parameter)) from None


def fixed_value(prior: Prior) -> float:
    """The number in `constant(1)`."""
    try:
        return float((prior.statement or "").removeprefix("constant(").removesuffix(")"))
    except ValueError:
        raise NotDerivable(Reason("no_density", prior.parameter)) from None


def bounds_of(prior: Prior) -> tuple[float | None, float | None]:
    """Those that are numbers."""
    if isinstance(prior.lower, str) or isinstance(prior.upper, str):
        raise NotDerivable(Reason("no_density", prior.parameter))
    return prior.lower, prior.upper


def _log_prior(prior: Prior, free: Free, values: Floats, sample: Sample) -> Floats:
    if prior.rotated or prior.approximated or prior.level != "top":
        raise NotDerivable(Reason("no_density", prior.parameter))
    if prior.fixed or prior.family == "flat":
        return np.zeros(len(values))
    if free.kind == "correlation" and prior.family.startswith("lkj"):
        powers = values.shape[1] - np.arange(1, values.shape[1] + 1) + 2 * numbers_of(prior)[0] - 2
        return np.asarray(np.log(np.diagonal(values, 0, 1, 2)) @ powers)
    if free.kind == "simplex" and prior.family == "dirichlet":
        return np.asarray(((np.array(numbers_of(prior)) - 1) * np.log(values)).sum(axis=1))
    form = marginal(replace(prior, constraint=None)) if values.ndim == 1 else None
    if form is None:
        raise NotDerivable(Reason("no_density", prior.parameter))
    return form.log_density(
        values / sample([prior.relative_to])[0] if prior.relative_to else values
    )


def log_priors(
    parameters: Parameters, free: Free, model: Model, sample: Sample
) -> list[tuple[Prior, Floats]]:
    """The density of each prior on one parameter, up to a constant."""
    if not (priors := free.priors(model)):
        return []
    values = parameters.sampled(free, sample)
    elements = list(values.T) if free.kind == "ordered" else [values]
    return [
        (p, _log_prior(p, free, each, sample)) for p, each in zip(priors, elements, strict=True)
    ]


def _log_jacobian(free: Free, priors: list[Prior], values: Floats, sample: Sample) -> Floats:
    """Of Stan's map from the real line, with the density of what is standardised."""
    if free.kind == "standard":
        return np.asarray(-(values**2).reshape(len(values), -1).sum(axis=1) / 2)
    if free.kind in ("ordered", "simplex"):
        return np.asarray(np.log(np.diff(values) if free.kind == "ordered" else values).sum(axis=1))
    if free.kind == "correlation":
        left = np.cumsum(values[..., ::-1] ** 2, axis=2)[..., ::-1]
        row, column = np.tril_indices(values.shape[1], -1)
        before, after = np.log(left[:, row, column]), np.log(left[:, row, column + 1])
        return np.asarray((after - before / 2).sum(axis=1))
    (prior,) = priors
    values = values / sample([prior.relative_to])[0] if prior.relative_to else values
    bounds = (each for each in bounds_of(prior) if each is not None and not prior.fixed)
    return sum((np.log(np.abs(values - each)) for each in bounds), np.zeros(len(values)))


def log_density(
    parameters: Parameters, model: Model, sample: Sample, prior_only: bool = False
) -> Floats:
    """What Stan records as `lp__`, up to a constant."""
    total = np.zeros(len(sample.chosen))
    with np.errstate(all="ignore"):
        for free in parameters.free.values():
            total += sum(each for _, each in log_priors(parameters, free, model, sample))
            values = parameters.sampled(free, sample)
            total += _log_jacobian(free, free.priors(model), values, sample)
    terms = [] if prior_only else log_likelihoods(parameters.regression, sample)
    return np.asarray(total + sum(each.sum(axis=0, dtype=float) for each in terms))
