"""Observed against replicated data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesreport.checks.posterior_predictive import Calibration, Grouping, OutcomeFit
from bayesreport.checks.predictive_display import Bars, Crossed
from bayesreport.figures import marks
from bayesreport.figures.sheet import Panel, Sheet
from bayesreport.figures.style import DASHES, FAINT, INK, MUTED
from bayesreport.results.loo import Loo
from bayesreport.stats.arrays import Floats

OBSERVED: dict[str, Any] = {
    "color": INK,
    "marker": "x",
    "ms": 4.5,
    "mew": 1.1,
    "ls": "none",
    "zorder": 4,
}


def bar_panels(sheet: Sheet, panels: Sequence[Panel], bars: Sequence[tuple[Floats, Bars]]) -> None:
    """Observed shares as bars, under the replicates' medians and intervals."""
    top = 105 * max(max(each.observed.max(), each.predicted.max()) for _, each in bars)
    for panel, (edges, each) in zip(panels, bars, strict=True):
        middles = (edges[1:] + edges[:-1]) / 2
        panel.axes.bar(middles, 100 * each.observed, 0.85 * np.diff(edges), color=FAINT)
        marks.intervals(panel.axes, middles, 100 * each.predicted, False, ms=2.8, **sheet.mark(0))
        panel.axes.set_ylim(0, top)
        panel.whole = True
        if len(middles) <= 8 and edges[1] - edges[0] == 1:
            panel.categories = [(middle, f"{middle:.0f}") for middle in middles]
    sheet.key("Observed", color=FAINT, lw=7, solid_capstyle="butt")
    sheet.key("Replicated", **sheet.mark(0) | {"linestyle": "-"})


def predictive(sheet: Sheet, outcome: OutcomeFit) -> None:
    """In the form that suits the outcome."""
    shown, name = outcome.display, sheet.labels.titled(outcome.name)
    columns, condition = sheet.labels.columns, shown.condition or ""
    if outcome.kind == "count" and shown.form == "bars" and not columns.unit(outcome.name):
        name += " (count)" * ("count" not in name.lower())
    if shown.form == "bars":
        titles = [
            columns.key(condition, b.level) if b.level else "All observations" for b in shown.bars
        ]
        panels = sheet.grid(titles if titles[1:] else [""], 3, 1.4, x=name, y="Share (%)")
        bar_panels(sheet, panels, [(shown.edges, bars) for bars in shown.bars])
        for panel in panels:
            own = panel.categories and [
                (at, columns.level(outcome.name, text, False)) for at, text in panel.categories
            ]
            panel.categories = own or panel.categories
        for panel in panels if outcome.categories else ():
            panel.categories = [
                (i + 1.0, columns.level(outcome.name, each))
                for i, each in enumerate(outcome.categories)
            ]
    elif shown.form == "points":
        (panel,) = sheet.grid([name], height=1.6, x="Observations, in increasing order")
        at = np.arange(1, outcome.observations + 1)
        marks.intervals(panel.axes, at, shown.bars[0].predicted, False, **sheet.mark(0))
        panel.axes.plot(at, shown.bars[0].observed, **OBSERVED)
        panel.categories = [(float(i), str(i)) for i in at]
        sheet.key("Observed", **OBSERVED)
        sheet.key("Replicated", **sheet.mark(0) | {"linestyle": "-"})
    else:
        lasting = shown.form == "survival"
        (panel,) = sheet.grid([""], height=1.6, x=name, y="Survival probability" * lasting)
        for curve in shown.curves[1:]:
            panel.axes.plot(curve.x, curve.y, color=sheet.colour(3), lw=0.5, alpha=0.6)
        panel.axes.plot(shown.curves[0].x, shown.curves[0].y, color=INK, lw=1.5)
        if lasting:
            panel.axes.set(xlim=tuple(shown.edges), ylim=(0, 1.02))
        else:
            marks.density_axes(panel, *shown.curves)
        sheet.key("Observed", color=INK, lw=1.5)
        sheet.key("Replicated", color=sheet.colour(3), lw=0.8)


def predictive_groups(sheet: Sheet, outcome: str, grouping: Grouping) -> None:
    """Each group's observed mean beside its replicated mean."""
    means = sorted(grouping.means, key=lambda mean: mean.predicted.point)
    (panel,) = sheet.grid([""], height=0.5, x=f"Mean of {sheet.labels.titled(outcome)}")
    panel.rows, at = (
        [sheet.labels.columns.level(grouping.name, str(mean.level)) for mean in means],
        np.arange(len(means)),
    )
    predicted = np.array([[m.predicted.point, m.predicted.lower, m.predicted.upper] for m in means])
    marks.intervals(panel.axes, at, predicted.T, **sheet.mark(0))
    panel.axes.plot([mean.observed for mean in means], at, **OBSERVED)
    sheet.key("Observed", **OBSERVED)
    sheet.key("Replicated", **sheet.mark(0) | {"linestyle": "-"})


def observed_means(sheet: Sheet, outcome: str, crossed: Crossed) -> None:
    """The data alone, by group and condition."""
    (panel,) = sheet.grid([""], height=0.5, x=f"Observed mean of {sheet.labels.titled(outcome)}")
    order = np.argsort(np.nansum(crossed.means, axis=1), stable=True)
    panel.rows, at, means = (
        [crossed.groups[i] for i in order],
        range(len(order)),
        crossed.means[order],
    )
    panel.axes.hlines(at, np.fmin.reduce(means, 1), np.fmax.reduce(means, 1), color=FAINT, zorder=1)
    for series, condition in enumerate(crossed.conditions):
        panel.axes.plot(means[:, series], at, **sheet.mark(series))
        sheet.key(sheet.labels.columns.key(crossed.condition, condition), **sheet.mark(series))


def loo_pit(sheet: Sheet, calibration: Calibration) -> None:
    """The distribution function of the transforms, less that of a uniform distribution."""
    x = "Leave-one-out probability integral transform"
    (panel,) = sheet.grid([""], height=1.4, x=x, y="Difference")
    panel.axes.axhspan(-calibration.limit, calibration.limit, color=FAINT, alpha=0.6, lw=0)
    panel.axes.axhline(0, color=MUTED, lw=0.6)
    panel.axes.plot(calibration.grid, calibration.difference, color=sheet.colour(0))
    reach = 1.15 * max(calibration.limit, calibration.distance)
    panel.axes.set(xlim=(0, 1), ylim=(-reach, reach))


def pareto_k(sheet: Sheet, loo: Loo) -> None:
    """Each observation's Pareto k."""
    (panel,) = sheet.grid([""], height=1.4, x="Observation", y="Pareto k")
    at, high, panel.whole = np.arange(1, len(loo.k) + 1), loo.k > loo.k_limit, True
    size = 3 if len(at) < 300 else 1.8
    panel.axes.plot(at[~high], loo.k[~high], ms=size, mew=0, rasterized=size < 3, **sheet.mark(0))
    panel.axes.plot(at[high], loo.k[high], "x", color=sheet.colour(6), rasterized=size < 3)
    panel.axes.axhline(loo.k_limit, color=INK, lw=0.7, ls=DASHES[1])
