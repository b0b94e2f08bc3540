"""Power or assurance, by the size of the study."""

from collections.abc import Sequence

import numpy as np

from bayesreport.checks.sample_size import SampleSize
from bayesreport.figures import marks
from bayesreport.figures.sheet import Sheet


def power_curves(sheet: Sheet, found: SampleSize, hypothesis: int, names: Sequence[str]) -> None:
    """A line for each true effect, with two Monte Carlo errors on each side."""
    (panel,) = sheet.grid([""], height=1.9, x="Observations", y="Supported (%)", widest=4)
    effects = dict.fromkeys(each.effect for each in found.cells)
    for series, (effect, name) in enumerate(zip(effects, names, strict=True)):
        cells = [each for each in found.cells if each.effect == effect]
        sizes, rates = [c.size for c in cells], [c.supported(hypothesis) for c in cells]
        shares, errors = 100 * np.array([(each.share, each.error) for each in rates]).T
        values = np.clip([shares, shares - 2 * errors, shares + 2 * errors], 0, 100)
        panel.axes.plot(sizes, shares, **sheet.line(series))
        marks.intervals(panel.axes, np.array(sizes), values, False, ms=4, **sheet.mark(series))
        if name:
            sheet.key(name, **sheet.mark(series) | sheet.line(series))
    panel.axes.set_ylim(-3, 103)
    panel.whole = True
