"""What came of testing a model against the draws of a fit."""

from dataclasses import dataclass, replace

import numpy as np

from bayesreport.reasons import Reason
from bayesreport.roles import Stated
from bayesreport.stats.arrays import Bools, Floats
from bayesreport.stats.rounding import allowance

COMPARED_DRAWS = 200
SHAKES = 2


@dataclass(frozen=True, kw_only=True)
class Consistency:
    """What the comparison found. `untested` is why there could be none."""

    untested: Reason | None = None
    missing: tuple[str, ...] = ()
    """Parameters that the fit lacks, or has at another size."""
    draws: int = 0
    spread: Stated[float] = np.nan
    tolerance: Stated[float] = np.nan
    density_differs: bool = False
    stored: tuple[str, ...] = ()
    stored_differ: tuple[str, ...] = ()
    in_fit: bool = False
    """The model and the data were read from the fitted object itself."""

    @property
    def mismatch(self) -> bool:
        """Whether the program or the data cannot be the ones that made the draws."""
        return bool(self.missing or self.density_differs or self.stored_differ)


def often(differs: Bools) -> bool:
    """Whether too many draws differ for rounding to be the cause."""
    return bool(differs.sum() > max(1, 0.02 * len(differs)))


def with_densities(
    found: Consistency, computed: Floats, recorded: Floats, digits: int, slack: float = 0
) -> Consistency:
    """The two must differ by a constant. `computed` has a row for each shaken copy as well."""
    with np.errstate(invalid="ignore"):
        gaps, room = (
            recorded - computed[0],
            allowance(computed, recorded, digits, 1e-10) + 1e-8 + slack,
        )
    usable = np.isfinite(gaps)
    if usable.mean() < 0.9:
        return replace(found, density_differs=True, spread=np.inf)
    gaps, room = gaps[usable] - np.median(gaps[usable]), room[usable] + np.median(room[usable])
    if len(np.unique(recorded)) < 5:
        return replace(found, untested=Reason("draws_alike"))
    return replace(
        found,
        spread=float(np.ptp(gaps)),
        tolerance=float(2 * np.median(room)),
        density_differs=often(np.abs(gaps) > room),
    )
