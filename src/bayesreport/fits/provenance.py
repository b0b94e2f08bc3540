"""What came of testing a model against the draws of a fit."""

from dataclasses import dataclass

import numpy as np

from bayesreport.reasons import Reason
from bayesreport.roles import Stated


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

    @property
    def mismatch(self) -> bool:
        """Whether the program or the data cannot be the ones that made the draws."""
        return bool(self.missing or self.density_differs or self.stored_differ)
