"""How often each decision rule would be met, by the size of the study and the true effect."""

from dataclasses import dataclass

from bayesreport.checks.design_analysis import Design, Rate
from bayesreport.checks.finding import Finding


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One size under one truth. With no `effect`, that is drawn from a prior."""

    size: int
    effect: float | None
    design: Design

    def supported(self, hypothesis: int) -> Rate:
        """The power, or under a prior the assurance."""
        rates = self.design.rates
        return next(r for r in rates if (r.hypothesis, r.decision) == (hypothesis, "supported"))


@dataclass(frozen=True, kw_only=True)
class SampleSize(Finding):
    """A description, which has no verdict to give."""

    parameter: str | None
    cells: tuple[Cell, ...]

    @property
    def lost(self) -> int:
        """The data sets that could not be fitted."""
        return sum(each.design.lost for each in self.cells)

    @property
    def unconverged(self) -> int:
        """The fits whose chains disagreed."""
        return sum(each.design.unconverged for each in self.cells)
