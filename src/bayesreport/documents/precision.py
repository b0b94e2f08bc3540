"""Filters that round estimates: alone, down a column, or as the author asks."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_high

from bayesreport.checks.posterior_predictive import Comparison
from bayesreport.documents import numbers
from bayesreport.documents.numbers import Rounded
from bayesreport.evidence.labels import Labels
from bayesreport.results.effects import Findings
from bayesreport.results.quantities import Estimate, Interval


@dataclass(frozen=True)
class Compared(Rounded):
    """A prediction with the value that was observed."""

    observed: str


def _coarsest(spread: float) -> int:
    """The fewest decimals that still show a posterior's spread."""
    return -math.floor(math.log10(spread)) if 0 < spread < math.inf else 0


class Precision:
    """Each public method is a Jinja filter of the same name."""

    def __init__(self, labels: Labels, outcomes: Sequence[Findings]) -> None:
        self._labels, self._project, self._outcomes = labels, labels.project, outcomes

    @cached_property
    def _of_effects(self) -> dict[str, int]:
        """An effect has the same decimals in every sentence as in its column of the table."""
        found: dict[str, int] = {}
        for own in self._outcomes:
            told = [b for b in own.blocks if b.groups == own.groups and b.predictor in own.told]
            rows = [row for block in told for row in block.rows]
            for field in ("mean", "difference", "ratio"):
                column = [each for row in rows if (each := getattr(row, field))]
                found |= dict.fromkeys((each.name for each in column), self.places(column))
        return found

    def _chosen(self, name: str | None) -> int | None:
        output, percent = self._project.output, bool(name) and self._labels.factor(str(name)) > 1
        apa = output.decimals is None and output.numbers == "apa" and not percent
        return 2 if apa else output.decimals

    def _rounded(
        self, value: Estimate | Interval, name: str | None, places: int | None, least: int | None
    ) -> Rounded:
        factor, null = (self._labels.factor(name), self._labels.null(name)) if name else (1, 0)
        ends = factor * value.point, factor * value.lower, factor * value.upper
        sd, error = math.inf if value.upper > value.lower else 0, 0.0
        if isinstance(value, Estimate):
            sd, error = factor * value.sd, factor * value.mcse_mean
        if places is not None and not (name and self._labels.is_share(name)):
            places = max(places, _coarsest(min(sd, (ends[2] - ends[1]) / 3)))
        chosen = self._chosen(name)
        if chosen is not None:
            places, least = chosen, None
        unsigned = name and self._labels.unsigned(name)
        return numbers.rounded(*ends, sd, error, least, places, None if unsigned else null)

    def shown(
        self,
        value: Estimate | Interval,
        name: str | None = None,
        like: Estimate | None = None,
        places: int | None = None,
    ) -> Rounded:
        """An estimate and its interval: to a column's `places`, or as finely as `like`."""
        if isinstance(value, Estimate):
            name = value.name
            places = self._of_effects.get(name) if places is None else places
        elif self._labels.factor(name or "") == 1 and value.upper - value.lower < 1e9:
            ends = value.point, value.lower, value.upper
            if all(each % 1 == 0 for each in ends):
                point, lower, upper = map(numbers.fixed, ends)
                return Rounded(point, lower, upper, 0)
        found = self._rounded(value, name, places, self.shown(like).decimals if like else None)
        if name and self._labels.within_one(name):
            texts = {k: self.bounded(getattr(found, k)) for k in ("point", "lower", "upper")}
            return Rounded(**texts, decimals=found.decimals)
        return found

    def places(self, estimates: Iterable[Estimate | None], least: int = 0) -> int:
        """The decimals that suit most of a column, and lose none. Ratios take at least two.

        One minute estimate does not set them for the rest.
        """
        each = [e for e in estimates if e and e.sd > 0]
        if not each:
            return least
        usual = median_high(self._rounded(e, e.name, None, None).decimals for e in each)
        usual = max(usual, least, 2 * any(self._labels.null(e.name) for e in each))
        needed = (self._rounded(e, e.name, usual, None).decimals for e in each)
        most = max([usual, *(n for n in needed if n <= max(3, usual + 1))])
        return min(most, 2) if all(self._labels.factor(e.name) > 1 for e in each) else most

    def summary_places(self, sd: float) -> int:
        """The decimals of an observed mean and its SD."""
        output = self._project.output
        near = float(f"{sd:.2g}")
        needed = max(0, 1 - math.floor(math.log10(near))) + (10 <= near < 100) if sd > 0 else 0
        chosen = 2 if output.decimals is None and output.numbers == "apa" else output.decimals
        return needed if chosen is None or not round(sd, chosen) else chosen

    def size(self, estimate: Estimate) -> Estimate:
        """A negative difference as the amount by which something is lower."""
        e = estimate
        return replace(e, point=-e.point, lower=-e.upper, upper=-e.lower) if e.upper < 0 else e

    def as_percent(self, estimate: Estimate) -> Rounded:
        """A share of the variance."""
        e = estimate
        ends = 100 * e.point, 100 * e.lower, 100 * e.upper
        return numbers.rounded(*ends, 100 * e.sd, places=max(0, _coarsest(100 * e.sd)), null=None)

    def bounded(self, text: str) -> str:
        """In APA style, a number that cannot exceed 1 has no zero before its point."""
        apa = self._project.output.numbers == "apa"
        return re.sub(r"(?<![\d.,])0(?=\.\d)", "", text) if apa else text

    def probability(self, value: float, limits: Iterable[float] = ()) -> str:
        """A computed probability, which is never printed as 0 or 1."""
        return self.bounded(numbers.probability(value, limits))

    def compared(self, comparison: Comparison) -> Compared:
        """An observed statistic and its prediction, rounded alike. Shares are in percent."""
        share = comparison.statistic in ("share", "zeros")
        predicted, factor = comparison.predicted, 100 if share else 1
        values = [
            factor * v
            for v in (predicted.point, predicted.lower, predicted.upper, comparison.observed)
        ]
        whole = not share and all(value == round(value) for value in (values[0], values[3]))
        decimals = (
            1 if share else numbers.rounded(values[0], values[1], values[2], math.inf).decimals
        )
        decimals = min(0, decimals) if whole else decimals
        # A share is never rounded to none or all, nor a statistic to a bare zero.
        point, lower, upper, observed = (
            numbers.beside(v, 1, [0, 100])
            if share
            else numbers.significant(v)
            if decimals < 0 and not round(v, decimals)
            else numbers.fixed(v, decimals)
            for v in values
        )
        return Compared(point, lower, upper, decimals, observed)
