"""Tables as people save them: any usual separator, decimal commas, titles and empty rows."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bayesreport.errors import ReportError
from bayesreport.files import decoded, read_bytes
from bayesreport.tables.dataset import GROUPED, NUMBER, Dataset, simplified

_SUMMARY = frozenset(
    "total totals grandtotal sum totaal summe gesamt mean means grandmean average averages avg "
    "median stdev stddev gemiddelde mittelwert durchschnitt moyenne promedio".split()
)


def separator_of(text: str) -> str:
    """The separator that parts the most lines into equally many cells."""
    lines = [line for line in text[:1_000_000].splitlines()[:60] if line.strip(" \t,;|")]

    def regularity(separator: str) -> int:
        # Line by line, so that one open quote does not swallow the rest.
        rows = (next(csv.reader([line], delimiter=separator)) for line in lines)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0)

    best = max("\t;,|", key=regularity)
    # One column of decimal commas has a header without any.
    return (
        best
        if 2 * regularity(best) > len(lines)
        and any(best in line and re.search(r"[^\W\deE]", line) for line in lines)
        else "\t"
    )


def _decimal_mark(cells: set[str], separator: str) -> str | None:
    """The mark in numbers that cannot be thousands, if only one kind has such numbers."""
    sure = {
        mark
        for mark, other in (".,", ",.")
        for cell in cells
        if re.fullmatch(rf"[-+−]?[\d\s'\{other}]*\{mark}\d+([eE][-+]?\d+)?", cell)
        and not GROUPED[mark].fullmatch(cell.lstrip("−"))
    }
    if len(sure) == 1:
        return sure.pop()
    return (
        "."
        if separator != ";" and not any(map(GROUPED[","].fullmatch, cells)) and not sure
        else None
    )


def _split(text: str, separator: str, path: Path) -> list[tuple[int, list[str]]]:
    """Each row with the line that it starts on. A quoted cell may span lines, but not rows."""
    lines = [*io.StringIO(text), "\n"]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, done = [], 0

    def like_a_row(line: str, row: list[str]) -> bool:
        cells = [cell.strip().replace(",", ".") for cell in line.split(separator)]
        held = sum(cell.count(separator) for cell in row if "\n" in cell)
        return len(cells) == len(row) <= held + 1 and any(map(NUMBER.fullmatch, cells))

    # Only a quote that is open takes in the added last line, or outgrows the limit for a cell.
    with suppress(csv.Error):
        for row in reader:
            further = lines[done + 1 : reader.line_num]
            if further and (
                reader.line_num == len(lines) or any(like_a_row(each, row) for each in further)
            ):
                break
            rows.append((done + 1, [cell.strip("\0").strip() for cell in row]))
            done = reader.line_num
    if done < len(lines):
        raise ReportError(
            f'{path}, row {done + 1}, opens a quote (") that is not closed in that row, or has a '
            "cell that is too long. Close the quote or remove it."
        )
    return rows


def _refuse_summaries(columns: dict[str, Sequence[str]], lines: list[int], path: Path) -> None:
    for column in columns.values():
        for cell, line in zip(column[-3:], lines[-3:], strict=True):
            if simplified(cell) in _SUMMARY and column.count(cell) == 1:
                raise ReportError(
                    f"{path}, row {line}, is labelled {cell!r} and looks like a summary of the "
                    "other rows. Remove it, or rename it if it is an observation."
                )


def _without_bare_na(cells: Sequence[str], text: str) -> Sequence[str]:
    """R quotes every level, so that among quoted words a bare NA is a missing value."""
    if "NA" not in cells:
        return cells
    other = next((cell for cell in cells if cell != "NA" and not set(cell) & set(",;|")), "")
    if not other or f'"{other}"' not in text or '"NA"' in text:
        return cells
    return ["" if cell == "NA" else cell for cell in cells]


def read_table(path: Path, decimal: str | None = None) -> Dataset:
    """Read a delimited text file."""
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", decoded(read_bytes(path))))
    try:
        separator = separator_of(text)
    except csv.Error as error:
        raise ReportError(f"{path} cannot be read as a table: {error}.") from None
    table = tabulated(_split(text, separator, path), path)
    columns = {name: _without_bare_na(cells, text) for name, cells in table.cells.items()}
    sample = {cell for column in columns.values() for cell in column[: 1 + 200_000 // len(columns)]}
    return replace(table, cells=columns, decimal=decimal or _decimal_mark(sample, separator))


def tabulated(rows: list[tuple[int, list[str]]], path: Path) -> Dataset:
    """From numbered rows of cells, among which is a header."""
    rows = [(line, row) for line, row in rows if any(row)]
    filled = [sum(map(bool, row)) for _, row in rows]
    usual = Counter(filled).most_common(1)[0][0] if rows else 0
    # The header is the first row that is about as full as the rest. R leaves one name out.
    start = next((i for i, count in enumerate(filled) if count >= max(usual - 1, min(2, usual))), 0)
    if len(rows) < start + 2:
        raise ReportError(f"{path} has no rows of data.")
    header, body = (
        rows[start][1],
        [(line, row) for line, row in rows[start + 1 :] if row != rows[start][1]],
    )
    if not body or all(NUMBER.fullmatch(name.replace(",", ".")) for name in header if name):
        raise ReportError(f"{path} needs a row of column names, and then rows of data.")
    if all(len(row) == len(header) + 1 and row[-1] for _, row in body):
        header = ["", *header]
    for line, row in body:
        if any(row[len(header) :]):
            raise ReportError(f"{path}, row {line}, has more cells than the header has names.")
        row += [""] * (len(header) - len(row))
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise ReportError(f"{path} has more than one column named {repeated[0]}.")
    cells = zip(*(row for _, row in body), strict=False)
    columns: dict[str, Sequence[str]] = {n: c for n, c in zip(header, cells, strict=False) if n}
    _refuse_summaries(columns, [line for line, _ in body], path)
    return Dataset(str(path), columns, [line for line, _ in body], ".")
