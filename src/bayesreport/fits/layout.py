"""The size and shape of a study, which no value of its outcome bears on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayesreport.fits.fit import Factor, Fit

_MOST_LEVELS = 8


@dataclass(frozen=True)
class Layout:
    """Observations by outcome, levels by grouping, and the rows at each level of each factor."""

    observations: Mapping[str, int]
    groups: Mapping[str, int]
    allocation: Mapping[str, Mapping[str, int]]

    @classmethod
    def of(
        cls, sizes: Mapping[str, int], factors: Mapping[str, Factor], groupings: set[str]
    ) -> "Layout":
        """The levels of a grouping, and of a factor with many, are counted and not named."""
        counted = {k for k, f in factors.items() if k in groupings or len(f.levels) > _MOST_LEVELS}
        return cls(
            dict(sizes),
            {k: len(np.unique(f.codes)) for k, f in factors.items() if k in counted},
            {
                k: dict(
                    zip(
                        f.levels,
                        np.bincount(f.codes, minlength=len(f.levels)).tolist(),
                        strict=True,
                    )
                )
                for k, f in factors.items()
                if k not in counted
            },
        )


def layout_of(fit: Fit) -> Layout:
    """From a fit that knows its rows."""
    sizes = {o.name: len(o.observed) for o in fit.outcomes if o.observed is not None}
    return Layout.of(sizes, {**fit.factors, **fit.groupings}, set(fit.groupings))
