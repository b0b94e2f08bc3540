"""The findings: means, curves, ratios, and the studies of a meta-analysis."""

import math
from collections.abc import Sequence

import numpy as np

from bayesreport.figures import marks
from bayesreport.figures.sheet import Panel, Sheet
from bayesreport.figures.style import FAINT, INK
from bayesreport.results.effect_plots import Forest, Plot
from bayesreport.results.quantities import Estimate
from bayesreport.stats.arrays import Floats

_ROUND = ((1, 1.2, 1.5, 2, 3, 5, 7, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


def _logarithmic(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Round values between two logarithms."""
    powers = range(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1)
    fine = [1 + k * 10.0 ** math.floor(math.log10((high - low) / 2)) for k in range(-20, 21)]
    choices = [fine, fine[::2], fine[::5]] if high - low < 0.7 else []
    choices += [[m * 10.0**p for p in powers for m in each] for each in _ROUND]
    choices += [[10.0**p for p in powers if p % (1 + len(powers) // 5) == 0]]
    inside = ([v for v in each if v > 0 and low <= math.log(v) <= high] for each in choices)
    ticks = next(each for each in inside if len(each) <= most)
    return [(math.log(value), f"{value:,.6g}") for value in ticks]


def _means(sheet: Sheet, panel: Panel, plot: Plot, drawn: Floats) -> None:
    count, names = len(plot.series), sheet.labels.columns
    at = np.array(plot.levels, float) if plot.numeric else np.arange(len(plot.levels), dtype=float)
    for series, values in enumerate(drawn):
        if plot.numeric:
            panel.axes.fill_between(at, *values[1:], color=sheet.colour(series), alpha=0.18, lw=0)
            panel.axes.plot(at, values[0], **sheet.line(series))
        else:
            aside = (series - (count - 1) / 2) * min(0.16, 0.6 / count)
            marks.intervals(panel.axes, at + aside, values, False, ms=4, **sheet.mark(series))
    if plot.numeric:
        panel.axes.set_xlim(at[0], at[-1])
    else:
        panel.axes.set_xlim(-0.5, len(at) - 0.5)
        texts = (names.level_heading(plot.predictor, each, False) for each in plot.levels)
        panel.categories = list(zip(at.tolist(), texts, strict=True))
    panel.below = names.titled(plot.predictor)


def effect_means(sheet: Sheet, plots: Sequence[Plot], axis: str, percent: bool, log: bool) -> None:
    """A panel for each predictor, on one scale. The plots share their series."""
    first, factor = plots[0], 100 if percent else 1
    columns = 2 if len(plots) == 4 else 3
    panels = sheet.grid(
        [""] * len(plots), columns, 1.65 if len(plots) <= 3 else 1.3, y=axis, widest=3.6
    )
    for panel, plot in zip(panels, plots, strict=True):
        _means(sheet, panel, plot, np.log(plot.values) if log else plot.values * factor)
    limits = np.array([panel.axes.get_ylim() for panel in panels])
    low, high = limits.min(), limits.max()
    for panel in panels:
        panel.axes.set_ylim((max(low, -2), min(high, 102)) if percent else (low, high))
        panel.marks = _logarithmic(low, high, 6) if log else None
    kinds = {plot.numeric for plot in plots}
    for series, level in enumerate(first.series if first.by else ()):
        look = sheet.mark(series) if False in kinds else {}
        look |= sheet.line(series) if True in kinds else {}
        sheet.key(sheet.labels.columns.key(str(first.by), level), **look)


def _limits(estimates: Sequence[Estimate]) -> np.ndarray:
    return np.array([[each.point, each.lower, each.upper] for each in estimates]).T


def effect_ratios(
    sheet: Sheet, ratios: Sequence[Estimate], names: Sequence[str], axis: str
) -> None:
    """On a logarithmic axis, with a line at 1."""
    (panel,) = sheet.grid([""], height=0.22 * len(ratios) / 1.25, x=axis)
    panel.rows, values = names, np.log(_limits(ratios))
    marks.zero_line(panel.axes)
    marks.intervals(panel.axes, np.arange(len(ratios)), values, ms=4, **sheet.mark(0))
    low, high = min(values.min(), 0), max(values.max(), 0)
    low, high = low - (high - low) / 20, high + (high - low) / 20
    panel.axes.set_xlim(low, high)
    panel.categories = _logarithmic(low, high, 7)


def forest(
    sheet: Sheet, studies: Forest, model: Sequence[Estimate], names: Sequence[str], axis: str
) -> None:
    """The observed estimates, and under them the model's."""
    (panel,) = sheet.grid([""], height=0.5, x=axis)
    own = [sheet.labels.columns.level_heading(studies.grouping, each) for each in studies.names]
    count, panel.rows = len(own), [*own, *names]
    panel.axes.axvspan(model[0].lower, model[0].upper, color=FAINT, alpha=0.6, lw=0)
    marks.zero_line(panel.axes)
    marks.intervals(
        panel.axes, np.arange(count), studies.values, color=INK, marker="s", ls="none", ms=3
    )
    places = count + np.arange(len(model))
    marks.intervals(
        panel.axes,
        places,
        _limits(model),
        linewidth=1.8,
        color=sheet.colour(0),
        marker="D",
        ls="none",
        ms=4.5,
    )
