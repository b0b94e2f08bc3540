"""A grid of panels, laid out from measured text so that nothing overlaps or is clipped.

Matplotlib's own layout engines draw a figure several times over; this draws it once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bayesreport.evidence.labels import Labels
from bayesreport.figures import lettering, style
from bayesreport.figures.fonts import spelt_out

_EDGE, _GAP, _SLANTED = 0.04, 0.19, 1.1


@dataclass
class Panel:
    """One set of axes, and the text that the layout must make room for."""

    axes: Axes
    title: str
    rows: Sequence[str] | None = None
    """Labels for the positions 0, 1, ... of the y axis, from the top. Empty for no y axis."""
    categories: Sequence[tuple[float, str]] | None = None
    marks: Sequence[tuple[float, str]] | None = None
    """Labels for chosen positions of the y axis."""
    whole: bool = False
    """The x axis takes whole numbers only."""
    below: str = ""
    """The name of its own x axis."""


class Sheet:
    """The canvas that a figure function draws on."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.output = labels.project.output
        self.figure = Figure()
        self.colours = style.GREYS if self.output.greyscale else style.COLOURS
        self._width = self.output.figure_width / 25.4
        self.lettered: list[str] = []
        self._panels: list[Panel] = []
        self._keys: list[tuple[str, dict[str, Any]]] = []
        self._columns, self._height, self._shared_rows = 1, 1.0, False
        self._x_label = self._y_label = ""
        self._widest = math.inf

    def line(self, series: int) -> dict[str, Any]:
        """The colour and dashes of the nth line."""
        return {"color": self.colour(series), "linestyle": style.DASHES[series % len(style.DASHES)]}

    def mark(self, series: int) -> dict[str, Any]:
        """The colour and marker of the nth set of points."""
        marker = style.MARKERS[series % len(style.MARKERS)]
        return {"color": self.colour(series), "marker": marker, "linestyle": "none"}

    def colour(self, series: int) -> str:
        """The nth colour."""
        return self.colours[series % len(self.colours)]

    def grid(
        self,
        titles: Sequence[str],
        columns: int = 4,
        height: float = 0.95,
        x: str = "",
        y: str = "",
        shared_rows: bool = False,
        widest: float = math.inf,
    ) -> list[Panel]:
        """A panel for each title, `height` inches tall. Shared rows are named once a line."""
        self._shared_rows, self._widest = shared_rows, widest
        columns = min(columns, int(self._width / 2)) if shared_rows else columns
        columns = max(1, min(columns, len(titles), int(self._width / 1.5)))
        rows = -(-len(titles) // columns)
        self._columns = -(-len(titles) // rows)
        self._height = height * (1.25 if self._columns <= 2 and rows == 1 and height < 1.3 else 1)
        self._height *= 0.85 if rows > 2 else 1  # So that two such figures can share a page.
        self._x_label, self._y_label = x, y
        self._panels = [Panel(self.figure.add_axes((0, 0, 1, 1)), title) for title in titles]
        return self._panels

    def key(self, label: str, **appearance: Any) -> None:
        """Add an entry to the legend above the panels."""
        self._keys.append((label, appearance))

    def finish(self) -> Figure:
        """Place the ticks, panels, titles and legend."""
        columns, panels = self._columns, self._panels
        tall = -(-len(panels) // columns) * (self._height + 0.3)
        y_label = self._wrap(self._y_label, tall)
        left = _EDGE + (lettering.height(y_label) + 0.04 if y_label else 0)
        margins = [self._label_y(panel, index % columns) for index, panel in enumerate(panels)]
        before = [max(margins[column::columns]) for column in range(columns)]
        width = (self._width - left - sum(before) - _GAP * columns) / columns
        spare = max(0.0, width - self._widest) * columns / 2
        left, width = left + spare, min(width, self._widest)
        titles = [self._wrap(panel.title, width + _GAP / 2) for panel in panels]
        above = [
            max(map(lettering.height, titles[start : start + columns])) + 0.08
            for start in range(0, len(panels), columns)
        ]
        ticks = [self._label_x(panel, width) for panel in panels]
        names = [self._wrap(panel.below, width + _GAP / 2) for panel in panels]
        below = max(ticks) + 0.1 + max(map(lettering.height, names))
        x_label = self._wrap(self._x_label, self._width - left - before[0] - _GAP)
        legend, foot = self._legend(), lettering.height(x_label) + _EDGE
        total = legend + sum(above) + len(above) * (self._height + below) + foot
        self.figure.set_size_inches(self._width, total)
        for index, (panel, title) in enumerate(zip(panels, titles, strict=True)):
            row, column = divmod(index, columns)
            x = left + sum(before[: column + 1]) + column * (width + _GAP)
            y = total - legend - sum(above[: row + 1]) - row * (self._height + below) - self._height
            panel.axes.set_position(
                (x / self._width, y / total, width / self._width, self._height / total)
            )
            panel.axes.set_title(title, loc="left")
            if names[index]:
                place = ((x + width / 2) / self._width, (y - ticks[index] - 0.09) / total)
                self.figure.text(*place, names[index], ha="center", va="top")
        middle = (left + before[0] + self._width - spare - _GAP) / 2 / self._width
        self.figure.text(middle, _EDGE / total, x_label, ha="center", va="bottom")
        centre = (foot + below + total - legend - above[0]) / 2 / total
        edge = (_EDGE + spare) / self._width
        self.figure.text(edge, centre, y_label, rotation=90, va="center", ma="center")
        return self.figure

    def _wrap(self, text: str, room: float) -> str:
        self.lettered.append(text)
        return lettering.wrap(spelt_out(text), room)

    def _label_y(self, panel: Panel, column: int) -> float:
        """Label the y axis, and return the room that it takes."""
        axes = panel.axes
        axes.yaxis.set_label_coords(0, 0)  # A fixed place spares Matplotlib measuring the ticks.
        if panel.rows is None:
            limits = axes.get_ylim()
            values, labels = lettering.ticks(
                limits, 3 if self._height < 1.2 else 5 if self._height < 1.5 else 6, False
            )
            if panel.marks is not None:
                values, labels = [at for at, _ in panel.marks], [text for _, text in panel.marks]
            axes.set_yticks(values, labels)
            axes.set_ylim(limits)
        else:
            room = self._width * 0.42 / (1 if self._shared_rows else self._columns)
            hidden = self._shared_rows and column > 0
            labels = ["" if hidden else self._wrap(row, room) for row in panel.rows]
            axes.set_yticks(*(([], []) if hidden else (range(len(labels)), labels)))
            axes.tick_params(axis="y", length=0)
            axes.spines["left"].set_visible(False)
            if labels:
                axes.set_ylim(len(labels) - 0.4, -0.6)
                needed = len(labels) * (max(map(lettering.height, labels)) + 0.015)
                self._height = max(self._height, needed)
        return max(map(lettering.width, labels), default=0.04) + 0.08

    def _label_x(self, panel: Panel, width: float) -> float:
        """Label the x axis with as many ticks as fit, and return the height of the labels."""
        axes, limits = panel.axes, panel.axes.get_xlim()
        axes.xaxis.set_label_coords(0, 0)
        if panel.categories is not None:
            values = [value for value, _ in panel.categories]
            room, texts = width / len(values) - 0.03, [text for _, text in panel.categories]
            if any(lettering.width(word) > room for text in texts for word in text.split(" ")):
                return self._slant(axes, values, texts)
            labels = [self._wrap(text, room) for text in texts]
        else:
            for most in range(min(7, int(width * 3.2)), 0, -1):
                values, labels = lettering.ticks(limits, most, panel.whole)
                step = (values[1] - values[0]) / (limits[1] - limits[0]) if values[1:] else 1
                if max(map(lettering.width, labels), default=0) + 0.08 < step * width:
                    break
            else:
                values, labels = values[::2], labels[::2]
            # A label at either end must not reach into the next panel or off the sheet.
            places = [(value - limits[0]) / (limits[1] - limits[0]) * width for value in values]
            labels = [
                label if lettering.width(label) / 2 < min(at, width - at) + _GAP - 0.01 else ""
                for label, at in zip(labels, places, strict=True)
            ]
        axes.set_xticks(values, labels)
        axes.set_xlim(limits)
        return max(map(lettering.height, labels), default=0)

    def _slant(self, axes: Axes, values: list[float], texts: list[str]) -> float:
        """For labels that would have to be broken within a word. Returns their height."""
        labels, limits = [self._wrap(text, _SLANTED) for text in texts], axes.get_xlim()
        axes.set_xticks(
            values, labels, rotation=50, ha="right", va="center", rotation_mode="anchor"
        )
        axes.set_xlim(limits)
        return max(0.77 * lettering.width(each) + 0.33 * lettering.height(each) for each in labels)

    def _legend(self) -> float:
        """Draw the legend, and return its height."""
        if not self._keys:
            return _EDGE
        labels = [self._wrap(label, self._width - 0.6) for label, _ in self._keys]
        widths = [lettering.width(label) + 0.52 for label in labels]
        columns = (
            len(labels) if sum(widths) < self._width else max(1, int(self._width / max(widths)))
        )
        self.figure.legend(
            [Line2D([], [], **appearance) for _, appearance in self._keys],
            labels,
            loc="upper center",
            ncols=columns,
            borderaxespad=0.2,
            borderpad=0,
            columnspacing=1.4,
            handletextpad=0.5,
            handlelength=2.2,
            labelspacing=0.3,
        )
        rows = -(-len(labels) // columns)
        return rows * (max(map(lettering.height, labels)) + 0.02) + 0.1
