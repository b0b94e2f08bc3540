"""Marks that several figures use."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesreport.figures.sheet import Panel
from bayesreport.figures.style import MUTED
from bayesreport.stats.arrays import Floats
from bayesreport.stats.shape import Curve


def intervals(axes: Axes, at: Any, values: Floats, across: bool = True, **mark: Any) -> None:
    """Points with intervals. `values` has rows of points, lower limits and upper limits."""
    ends = np.stack([values[1], values[2], np.full(len(values[0]), np.nan)], axis=1).ravel()
    width = mark.pop("linewidth", 1)
    bars, points = (ends, np.repeat(at, 3)), (values[0], at)
    order = slice(None, None, 1 if across else -1)
    axes.plot(*bars[order], color=mark["color"], linewidth=width, solid_capstyle="butt")
    axes.plot(*points[order], **mark)


def zero_line(axes: Axes, across: bool = True) -> None:
    """A dashed line at zero."""
    (axes.axvline if across else axes.axhline)(0, color=MUTED, linewidth=0.7, linestyle=(0, (3, 2)))


def density_axes(panel: Panel, *curves: Curve) -> None:
    """No y axis, and a height that a spike at a boundary cannot run away with."""
    panel.rows = ()
    heights = (curve.y[np.isfinite(curve.y)] for curve in curves)
    tops = [float(np.quantile(each, 0.995)) for each in heights if each.size]
    panel.axes.set_ylim(0, 1.08 * max(tops, default=0) or 1)


def steps(axes: Axes, edges: Floats, heights: Floats, fill: bool = False, **line: Any) -> None:
    """A histogram as one outline, or as one filled shape."""
    x, y = np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])
    if fill:
        axes.fill(x, y, linewidth=0, **line)
    else:
        axes.plot(x, y, **line)
