"""The share of an outcome's unexplained variance that lies between groups."""

from itertools import product

import numpy as np

from bayesreport.model.regression import Regression, Response
from bayesreport.regression.design import Sample, loadings
from bayesreport.stats.arrays import Floats

_LATENT_VARIANCE = {"logit": np.pi**2 / 3, "probit": 1.0}


def _residual_variance(response: Response, sample: Sample) -> Floats | float | None:
    if response.family == "gaussian":
        sigma, link = response.parameters["sigma"], response.predictors["mu"].link
        plain = link == "identity" and not (response.errors or response.lower or response.upper)
        return sample([sigma])[0] ** 2 if plain and isinstance(sigma, str) else None
    latent = response.family in ("bernoulli", "binomial", "cumulative")
    if latent and response.parameters.get("disc", 1) == 1:
        return _LATENT_VARIANCE.get(response.predictors["mu"].link)
    return None


def intraclass_correlation(
    regression: Regression, response: Response, sample: Sample
) -> Floats | None:
    """With varying slopes, the groups' variance is averaged over the rows (Johnson, 2014).

    None for a family with no residual variance on the scale of its linear predictor.
    """
    residual, rows = _residual_variance(response, sample), response.own(regression.data)
    own = response.predictors["mu"].deviations if residual is not None else ()
    # A deviation for each row is residual variance, and no grouping.
    if not own or any(d.grouping.weights or len(d.quantities) >= len(rows) for d in own):
        return None
    between = np.zeros(len(sample.chosen))
    for block in regression.blocks:
        places = [(i, each) for i, each in enumerate(block.deviations) if each in own]
        for (i, one), (j, other) in product(places, places):
            name = block.correlations.get((min(i, j), max(i, j)))
            correlation = 1 if i == j else sample([name])[0] if name else 0
            overlap = np.mean(loadings(one, rows) * loadings(other, rows))
            between += overlap * correlation * sample([one.sd, other.sd]).prod(axis=0)
    return between / (between + (residual if residual is not None else 0))
