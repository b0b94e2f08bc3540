"""What the command shows: progress on standard error, and results on standard output."""

import shutil
import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from bayesreport.progress import Progress

if TYPE_CHECKING:
    from bayesreport.api import Written
    from bayesreport.documents.verdicts import Verdict
    from bayesreport.evidence.verification import Verification

_COLOURS = {"pass": "green", "caution": "yellow", "fail": "red"}
_QUIET_SECONDS = 3


class _Bar(Progress):
    def __init__(self, display: Any) -> None:
        self._display, self._task = display, display.add_task("Starting", total=None)

    def stage(self, description: str, steps: int | None = None) -> None:
        self._display.remove_task(self._task)
        self._stage, self._task = description, self._display.add_task(description, total=steps)

    def within(self, note: str) -> None:
        self._display.update(self._task, description=f"{self._stage}: {note}")

    def advance(self, note: str | None = None) -> None:
        self._display.advance(self._task)


class _Log(Progress):
    """For a log file: a line now and then, and none from a quick run."""

    def __init__(self) -> None:
        self._last, self._stage, self._done, self._steps = time.monotonic(), "", 0, 0

    def stage(self, description: str, steps: int | None = None) -> None:
        self._stage, self._done, self._steps = description, 0, steps or 0

    def advance(self, note: str | None = None) -> None:
        self._done += 1
        self.within(f"{self._done} of {self._steps}")

    def within(self, note: str) -> None:
        if time.monotonic() - self._last > _QUIET_SECONDS:
            self._last = time.monotonic()
            print(f"{self._stage}: {note}", file=sys.stderr, flush=True)


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar in a terminal, and plain lines elsewhere."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import console
    from rich import progress as bars

    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn())
    display = bars.Progress(
        *columns, bars.TimeElapsedColumn(), console=console.Console(stderr=True), transient=True
    )
    with display:
        yield _Bar(display)


def _wrapped(text: str, indent: int) -> str:
    width = max(60, min(shutil.get_terminal_size().columns, 120)) - indent
    lines = textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False)
    return ("\n" + " " * indent).join(lines)


def show_verdicts(verdicts: Sequence["Verdict"]) -> None:
    """Each check's status and finding, and what to do about a problem."""
    for verdict in verdicts:
        status = typer.style(f"{verdict.status:<15}", fg=_COLOURS.get(verdict.status))
        typer.echo(f"{status}{verdict.id:<23}{_wrapped(f'{verdict.finding} {verdict.advice}', 38)}")


def show_written(written: "Written") -> None:
    """The documents, and what is left to do."""
    folder = min((path.parent for path in written.files), key=lambda path: len(path.parts))
    names = ", ".join(sorted(path.name for path in written.files if path.parent == folder))
    typer.echo(_wrapped(f"Wrote to {folder}: {names}, with figures and tables.", 0))
    if written.placeholders:
        typer.echo('\nLeft for you, marked "[AUTHOR:" in the documents:')
        for placeholder in written.placeholders:
            typer.echo(f"  - {_wrapped(placeholder, 4)}")
    for note in written.notes:
        typer.echo(f"\n{note}", err=True)


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """Columns in line, with the last one wrapped."""
    widths = [max(len(row[i]) for row in rows) + 2 for i in range(len(rows[0]) - 1)]
    for row in rows:
        start = "".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        typer.echo(start + _wrapped(row[-1], min(len(start), 50)))


def show_verification(verified: "Verification") -> None:
    """Each difference from a published report, and what could not be compared."""
    for each in verified.differences:
        typer.echo(f"{each.name}: published {each.published}, recomputed {each.recomputed}")
    count = len(verified.differences)
    outcome = f"{count:,} differ{'s' * (count == 1)}" if count else "all agree"
    typer.echo(f"Compared {verified.compared:,} values with the published ones: {outcome}.")
    if verified.not_recomputed:
        typer.echo(
            _wrapped(f"Not recomputed from these inputs: {', '.join(verified.not_recomputed)}.", 0)
        )
