"""The probabilities of ordered or unordered categories, given their parameters."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from bayesreport.regression.links import LINKS
from bayesreport.stats.arrays import Floats


@dataclass(frozen=True)
class Categories:
    """The same methods as `Numeric` has."""

    chances: Floats
    """Shaped (category, row, draw)."""

    @classmethod
    def unordered(cls, predictors: list[Floats]) -> "Categories":
        """From each category's log odds."""
        return cls(softmax(np.stack(np.broadcast_arrays(*predictors)), axis=0))

    @classmethod
    def ordered(cls, family: str, link: str, gaps: Floats) -> "Categories":
        """`gaps` holds each threshold less the predictor, shaped (threshold, row, draw)."""
        inverse, ones = LINKS[link].inverse, np.ones_like(gaps[:1])
        if family == "cumulative":
            chances = np.diff(inverse(gaps), axis=0, prepend=0, append=1)
            if link != "cloglog":
                # Far above zero, only the mirror image of a symmetric link keeps its digits.
                mirrored = -np.diff(inverse(-gaps), axis=0, prepend=1, append=0)
                chances = np.where(np.concatenate([-ones, gaps]) > 0, mirrored, chances)
            return cls(chances)
        if family == "acat":
            return cls.unordered([0 * ones[0], *np.cumsum(-gaps, axis=0)])
        onward = 1 - inverse(gaps) if family == "sratio" else inverse(-gaps)
        reached = np.concatenate([ones, np.cumprod(onward, axis=0)])
        return cls(reached * np.concatenate([1 - onward, ones]))

    def log_density(self, y: Floats, censoring: Floats | None, until: Floats | None) -> Floats:
        """Of each row's category, counted from 1."""
        return np.asarray(np.log(self.chances[y.ravel().astype(int) - 1, np.arange(len(y))]))

    def mean(self) -> Floats:
        """The probabilities themselves."""
        return self.chances

    def simulate(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        """Categories counted from 1."""
        passed = (self.chances.cumsum(axis=0)[:-1] < rng.random(shape)).sum(axis=0)
        return np.where(np.isfinite(self.chances).all(axis=0), passed + 1.0, np.nan)
