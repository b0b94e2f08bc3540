"""The numbers behind the figures of effects."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bayesreport.effects.evaluation import Averages
from bayesreport.effects.listing import Listing
from bayesreport.effects.settings import is_factor, round_unit
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.expectation import Expectation
from bayesreport.names import level_name
from bayesreport.project.individuals import named_like_people
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Interval
from bayesreport.roles import Private
from bayesreport.stats.arrays import Floats

MOST_PANELS = 6
_MOST_SERIES = 5
_MOST_LEVELS = 12
_MOST_STUDIES = 40
_CURVE_DRAWS = 1000


@dataclass(frozen=True, kw_only=True)
class Plot:
    """The mean outcome over one predictor, with a series for each level of another, or category."""

    predictor: str
    levels: tuple[str, ...]
    numeric: bool
    by: str | None
    """The other predictor, or the outcome."""
    series: tuple[str, ...]
    values: Private[Floats]
    """Shaped (series, point or limit, level)."""
    turning: bool
    """It is one curve that a step describes poorly."""

    @property
    def span(self) -> tuple[float, float]:
        """The least and the greatest value drawn."""
        return float(self.values.min()), float(self.values.max())

    def extreme(self, highest: bool) -> tuple[str, Interval]:
        """The level at which the first series is so, with its estimate and limits there."""
        place = int((np.argmax if highest else np.argmin)(self.values[0, 0]))
        return self.levels[place], Interval(*self.values[0, :, place].tolist())


@dataclass(frozen=True)
class Forest:
    """The estimates of a meta-analysis, in increasing order."""

    grouping: str
    names: Private[tuple[str, ...]]
    values: Private[Floats]
    """Rows of estimates, lower limits and upper limits, from the known errors."""


def _grid(own: Expectation, name: str) -> list[str]:
    """Round values over a column's range, or its own values if it has few."""
    column, bent = own.rows[name], not (own.opaque or name in own.structure.straight)
    count = 40 if name in own.structure.curved or (bent and own.scale == "category") else 12
    if bent and (column.nunique() < 8 or own.scale == "category"):
        points = np.linspace(column.min(), column.max(), count + 1)
        return [f"{each:z.10g}" for each in points]
    if column.nunique() <= count:
        return [level_name(float(each)) for each in sorted(column.unique())]
    unit = round_unit(np.ptp(column) / count) / 2
    unit = max(unit, 1) if (column % 1 == 0).all() else unit
    ends = np.ceil(column.min() / unit), np.floor(column.max() / unit)
    return [f"{each * unit:z.12g}" for each in np.unique(np.linspace(*ends, count).round())]


def _plot(listing: Listing, name: str, by: str | None, analysis: Analysis) -> Plot:
    own, numeric = listing.expectation, not is_factor(listing.expectation, name)
    levels, groups = _grid(own, name) if numeric else listing.levels(name), own.structure.groups[0]
    given = [{by: each} for each in listing.within(by)] if by else [{}]
    series = tuple(listing.within(by)) if by else ("",)
    if own.categories:
        few = len(own.categories) <= _MOST_SERIES + 2
        series = own.categories if few else tuple(map(str, listing.told_categories))
    if numeric:
        averages = Averages(own, analysis.unnumbered.thinned(_CURVE_DRAWS), listing.options)
        draws = np.array([[averages.at({**g, name: at}, groups) for at in levels] for g in given])
        chosen = [own.categories.index(each) for each in series] if own.categories else [0]
        draws = draws[:, :, chosen].swapaxes(1, 2).reshape(-1, 1, draws.shape[-1])
        table = analysis.summarised(
            Draws.of((Key(str(i)) for i in range(len(draws))), draws), False
        )
        places = np.arange(len(draws))
    else:
        known = {
            (e.category or "".join(e.given.values()), e.level): e.name
            for e in analysis.fit.effects.each
            if (e.outcome, e.predictor, e.kind, e.groups) == (own.outcome, name, "mean", groups)
            and list(e.given) == [by] * bool(by)
        }
        table = analysis.table
        places = np.array([table.positions[known[each, at]] for each in series for at in levels])
    ends = [each[places] for each in (table.points, table.summary.lower, table.summary.upper)]
    values = np.array(ends).reshape(3, len(series), -1).swapaxes(0, 1)
    if not np.isfinite(values).all():
        raise KeyError(name)
    rises = np.diff(values[0, 0])
    bends = (own.opaque or name in own.structure.curved) and rises.min(initial=0) < 0 < rises.max(
        initial=0
    )
    return Plot(
        predictor=name,
        levels=tuple(levels),
        numeric=numeric,
        by=own.outcome if own.categories else by,
        series=series,
        values=values,
        turning=bool(numeric and bends and len(series) == 1),
    )


def plots(listing: Listing, told: list[str], analysis: Analysis) -> Iterator[Plot]:
    """An interaction is drawn once, along its numeric predictor or the one with more levels."""
    own, drawn = listing.expectation, set[str]()
    size = {
        n: len(listing.levels(n)) if is_factor(own, n) else 99 for n in own.structure.predictors
    }
    chosen: dict[str, str | None] = {}
    for name in sorted(told, key=lambda name: -size[name]):
        others = [
            each[0] for each in listing.modifiers(name) if len(each) == 1 and not own.categories
        ]
        fitting = (
            n for n in others if len(listing.within(n)) <= _MOST_SERIES and chosen.get(n) != name
        )
        by = next(fitting, None)
        if (by or name not in drawn) and (size[name] <= _MOST_LEVELS or size[name] == 99):
            chosen[name] = by
            drawn |= {by} if by and is_factor(own, by) else set()
    for name in sorted((n for n in told if n in chosen), key=lambda n: not chosen[n])[:MOST_PANELS]:
        # A mean may be undefined at some of the values.
        with suppress(NotDerivable, KeyError):
            yield _plot(listing, name, chosen[name], analysis)


def forest(own: Expectation, analysis: Analysis) -> Forest | None:
    """Only where each row is a study with a known error, and no individual."""
    from scipy.special import ndtri

    regression = analysis.fit.regression
    response = regression.responses[0] if regression and len(regression.responses) == 1 else None
    if (
        not (response and response.errors)
        or len(own.rows) > _MOST_STUDIES
        or own.censoring is not None
    ):
        return None
    groupings = [each.grouping for each in response.predictors["mu"].deviations]
    if any(
        named_like_people(each.name) or each.name in analysis.study.numbering.groupings
        for each in groupings
    ):
        return None
    names = [str(k + 1) for k in range(len(own.rows))]
    column = next((g.name for g in groupings[:1] if g.name in own.rows), "")
    names = list(map(level_name, own.rows[column].tolist())) if column else names
    reach = ndtri((1 + analysis.project.estimates.mass) / 2) * response.errors(own.rows)
    order = np.argsort(own.observed, stable=True)
    values = own.observed + np.outer([0, -1, 1], reach)
    return Forest(column, tuple(names[k] for k in order), values[:, order])
