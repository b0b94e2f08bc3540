"""Histograms of the initial and the longer run."""

from bayesreport.checks.longer_run import Repetition
from bayesreport.figures import marks
from bayesreport.figures.sheet import Sheet
from bayesreport.figures.style import FAINT


def longer_histograms(sheet: Sheet, finding: Repetition) -> None:
    """The initial run filled, under the outline of the longer one."""
    panels = sheet.grid([*map(sheet.labels.titled, finding.shown)], height=0.85)
    for panel, name, (short, long) in zip(panels, finding.shown, finding.histograms, strict=True):
        edges = short.edges * sheet.labels.factor(name)
        marks.steps(panel.axes, edges, short.shares, fill=True, color=FAINT)
        marks.steps(panel.axes, edges, long.shares, color=sheet.colour(0), lw=0.9)
        panel.axes.set_ylim(0, 1.05 * max(short.shares.max(), long.shares.max()))
        panel.rows = ()
    sheet.key("Initial run", color=FAINT, lw=7, solid_capstyle="butt")
    sheet.key("Longer run", color=sheet.colour(0), lw=0.9)
