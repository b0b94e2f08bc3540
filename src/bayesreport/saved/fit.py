"""A saved fit, once read."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit


@dataclass(frozen=True, kw_only=True)
class SavedFit(Fit):
    """`posterior` holds the draws as they first came."""

    formulas: Draws | None
    set_aside: list[str]

    def as_reported(self, redefined: Collection[str]) -> Fit:
        """With the saved values of any formula that is not `redefined`."""
        draws = self.posterior.without(self.set_aside)
        kept = self.formulas and self.formulas.without(redefined)
        return replace(self, posterior=draws.extended(kept) if kept and kept.keys else draws)
