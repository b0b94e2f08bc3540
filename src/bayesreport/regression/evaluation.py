"""An outcome's log-likelihood, expected value and replicates, for any rows and draws."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import gammaln

from bayesreport.model.regression import ORDINAL, ByRow, Predictor, Regression, Response, Rows
from bayesreport.regression.categories import Categories
from bayesreport.regression.design import Design, Sample
from bayesreport.regression.families import family_of
from bayesreport.regression.links import LINKS
from bayesreport.regression.numeric import Numeric
from bayesreport.stats.arrays import Floats

_CELLS_AT_ONCE = 250_000
_MOST_DOUBLES = 25_000_000


def in_pieces(rows: int, sample: Sample, work: Callable[[Sample], Floats]) -> Floats:
    """A few draws at a time, to bound the memory. A vast result has single precision."""
    count, step = len(sample.chosen), max(8, _CELLS_AT_ONCE // max(rows, 1))
    found = None
    for start in range(0, count, step):
        with np.errstate(all="ignore"):
            piece = work(Sample(sample.draws, sample.chosen[start : start + step]))
        if found is None:
            kind = np.float32 if piece[..., 0].size * count > _MOST_DOUBLES else np.float64
            found = np.empty((*piece.shape[:-1], count), kind)
        found[..., start : start + step] = piece
    assert found is not None
    return found


def correlation_matrix(names: Mapping[tuple[int, int], str], sample: Sample) -> Floats:
    """Shaped (draw, variable, variable)."""
    first, second = np.array(list(names)).T
    found = np.tile(np.eye(second.max() + 1), (len(sample.chosen), 1, 1))
    found[:, first, second] = found[:, second, first] = sample(list(names.values())).T
    return found


def cholesky(matrices: Floats) -> Floats:
    """Rounding can leave a stored correlation matrix just short of positive definite."""
    short = np.fmin(np.linalg.eigvalsh(matrices)[:, 0] - 1e-13, 0)
    return np.asarray(
        np.linalg.cholesky(matrices - short[:, None, None] * np.eye(matrices.shape[1]))
    )


class AtRows:
    """One outcome at some rows. Results are shaped (row, draw), after any category."""

    def __init__(self, response: Response, rows: Rows, groups: bool = True) -> None:
        self.response, self.rows = response, rows
        self._designs = {k: Design(each, rows, groups) for k, each in response.predictors.items()}
        known = {k: self._column(getattr(response, k)) for k in ("trials", "lower", "upper")}
        self._known = {name: values for name, values in known.items() if values is not None}
        self._errors = self._column(response.errors)

    def _column(self, values: ByRow | None) -> Any:
        return None if values is None else values(self.rows)[:, None]

    def parameters(self, sample: Sample) -> dict[str, Any]:
        """Each on its own scale. The predictor of categories stays linear."""
        response, found = self.response, dict(self._known)
        for name, each in response.parameters.items():
            if isinstance(each, Predictor):
                linear = response.family == "categorical" or (response.thresholds and name == "mu")
                inverse = LINKS["identity" if linear else each.link].inverse
                found[name] = inverse(self._designs[name](sample))
            else:
                found[name] = sample([each]) if isinstance(each, str) else each
        found |= {name: 1 - found[name] for name in response.complements if name in found}
        if self._errors is not None:
            found["sigma"] = np.hypot(found["sigma"], self._errors)
        if "trials" in found:
            found["trials"] = found["trials"].astype(np.int64)
        return found

    def _distribution(self, sample: Sample) -> Numeric | Categories:
        response, p = self.response, self.parameters(sample)
        if response.family in ORDINAL:
            gaps = p["disc"] * (sample(response.thresholds)[:, None] - p["mu"])
            return Categories.ordered(response.family, response.predictors["mu"].link, gaps)
        family = family_of(response.family)
        return Numeric(family, p) if family else Categories.unordered(list(p.values()))

    def log_likelihood(self, sample: Sample) -> Floats:
        """With any weights."""
        r = self.response
        y, censoring, until, weights = map(
            self._column, (r.observed, r.censoring, r.until, r.weights)
        )

        def piece(part: Sample) -> Floats:
            terms = self._distribution(part).log_density(y, censoring, until)
            return terms if weights is None else terms * weights

        return in_pieces(len(self.rows), sample, piece)

    def expected(self, sample: Sample) -> Floats:
        """The mean, or each category's probability."""
        return in_pieces(len(self.rows), sample, lambda part: self._distribution(part).mean())

    def replicates(self, sample: Sample, rng: np.random.Generator) -> Floats:
        """Truncated as the data were, and not censored."""
        count = len(self.rows)
        return in_pieces(
            count,
            sample,
            lambda part: self._distribution(part).simulate((count, len(part.chosen)), rng),
        )


class Jointly:
    """Normal or Student-t outcomes whose residuals are correlated."""

    def __init__(self, regression: Regression, rows: Rows) -> None:
        self._each = [AtRows(response, rows) for response in regression.responses]
        self._correlations, self._rows = regression.residual_correlations, rows

    def _parameters(self, sample: Sample) -> tuple[Floats, Floats, Floats, Any]:
        """Means and scales as (draw, outcome, row), the Cholesky factor, and any `nu`."""
        each = [outcome.parameters(sample) for outcome in self._each]
        shape = each[0]["mu"].shape
        mean, scale = (
            np.stack([np.broadcast_to(p[name], shape).T for p in each], axis=1)
            for name in ("mu", "sigma")
        )
        factor = cholesky(correlation_matrix(self._correlations, sample))
        return mean, scale, factor, each[0].get("nu")

    def log_likelihood(self, sample: Sample) -> Floats:
        """One term for each row."""
        y = np.stack([each.response.observed(self._rows) for each in self._each])

        def piece(part: Sample) -> Floats:
            mean, scale, factor, nu = self._parameters(part)
            distance = (np.linalg.solve(factor, (y - mean) / scale) ** 2).sum(axis=1).T
            volume = np.log(scale * np.diagonal(factor, 0, 1, 2)[..., None]).sum(axis=1).T
            k = len(y)
            if nu is None:
                return np.asarray(-(distance + k * np.log(2 * np.pi)) / 2 - volume)
            constant = gammaln((nu + k) / 2) - gammaln(nu / 2) - k * np.log(nu * np.pi) / 2
            return np.asarray(constant - (nu + k) / 2 * np.log1p(distance / nu) - volume)

        return in_pieces(y.size, sample, piece)

    def replicates(self, sample: Sample, rng: np.random.Generator) -> Floats:
        """Shaped (outcome, row, draw)."""

        def piece(part: Sample) -> Floats:
            mean, scale, factor, nu = self._parameters(part)
            noise = np.moveaxis(scale * (factor @ rng.normal(size=mean.shape)), 0, -1)
            if nu is not None:
                noise /= np.sqrt(rng.chisquare(nu, noise.shape[1:]) / nu)
            return np.asarray(np.moveaxis(mean, 0, -1) + noise)

        return in_pieces(len(self._rows) * len(self._each), sample, piece)


def log_likelihoods(regression: Regression, sample: Sample) -> list[Floats]:
    """At the rows that were fitted: one for each outcome, or one for all that are correlated."""
    if regression.residual_correlations:
        return [Jointly(regression, regression.data).log_likelihood(sample)]
    return [AtRows(r, r.own(regression.data)).log_likelihood(sample) for r in regression.responses]


def replicates(regression: Regression, sample: Sample, rng: np.random.Generator) -> list[Floats]:
    """At the rows that were fitted, for each outcome."""
    if regression.residual_correlations:
        return list(Jointly(regression, regression.data).replicates(sample, rng))
    return [AtRows(r, r.own(regression.data)).replicates(sample, rng) for r in regression.responses]
