"""Group-level effects in increasing order."""

from collections.abc import Sequence

import numpy as np

from bayesreport.figures import marks
from bayesreport.figures.sheet import Sheet
from bayesreport.figures.style import FAINT, INK
from bayesreport.results.estimates import Series

MOST_NAMED = 40


def groups(sheet: Sheet, effects: Sequence[Series]) -> None:
    """Each group's estimate, over a band for the overall mean. Many groups go unnamed."""
    named = all(series.size <= MOST_NAMED for series in effects)
    titles = [sheet.labels.titled(series.name) for series in effects]
    panels = sheet.grid(titles, 2, 0.9 if named else 2.6)
    for panel, series in zip(panels, effects, strict=True):
        factor, axes = sheet.labels.factor(series.name), panel.axes
        if overall := series.overall:
            axes.axvspan(
                overall.lower * factor, overall.upper * factor, color=FAINT, alpha=0.7, lw=0
            )
            axes.axvline(overall.point * factor, color=INK, lw=0.8)
        if series.signed:
            marks.zero_line(axes)
        at, values = np.arange(series.size), series.values * factor
        if named:
            marks.intervals(axes, at, values, **sheet.mark(0))
        else:
            thin = min(0.8, 150 / series.size)
            marks.intervals(
                axes, at, values, ls="none", linewidth=thin, ms=0, color=sheet.colour(3)
            )
            axes.lines[-2].set_rasterized(True)
            axes.plot(values[0], at, color=sheet.colour(0), lw=1.3)
            axes.invert_yaxis()
        panel.rows = series.levels.tolist() if named else ()
