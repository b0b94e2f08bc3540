"""Tables as people save them: any usual separator, decimal commas, titles and empty rows."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesreport.errors import ReportError
from bayesreport.files import read_text
from bayesreport.names import suggestion

_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "nat", ".", "-", "?"))
_SUMMARY = frozenset(
    "total totals grandtotal sum totaal summe gesamt mean means grandmean average averages avg "
    "median stdev stddev gemiddelde mittelwert durchschnitt moyenne promedio".split()
)
_TRUTH = {"true": "1", "false": "0"}
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?inf", re.IGNORECASE | re.ASCII)


def simplified(name: str) -> str:
    """A column's name without regard to case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    """Columns of text, and each row's line in the file."""

    source: str
    columns: dict[str, Sequence[str]]
    lines: Sequence[int]
    decimal: str | None = None
    """The decimal mark, where it is known."""

    def find(self, name: str) -> str | None:
        """The column that a name means."""
        if name in self.columns:
            return name
        alike = [column for column in self.columns if simplified(column) == simplified(name)]
        if len(alike) > 1:
            raise ReportError(
                f"{self.source}: {name} could mean the column {alike[0]} or {alike[1]}."
            )
        return alike[0] if alike else None

    def require(self, name: str) -> str:
        """The same, or an error that suggests the nearest column."""
        if (column := self.find(name)) is not None:
            return column
        hint = suggestion(name, list(self.columns), f"It has {', '.join(list(self.columns)[:20])}.")
        raise ReportError(f"{self.source} has no column {name}.{hint}")

    def _rows(self, positions: list[int]) -> str:
        more = f" and {len(positions) - 10:,} more" if len(positions) > 10 else ""
        return (
            f"row{'s' * (len(positions) > 1)}"
            f" {', '.join(str(self.lines[i]) for i in positions[:10])}{more}"
        )

    def text(self, column: str) -> Sequence[str]:
        """A column's cells. No row is ever dropped for a missing value."""
        return self._complete(column, self._words(column) * ("None", "none", "NA"))

    def _words(self, column: str) -> bool:
        """Among words, "None" and "NA" may be levels. Among numbers they are missing."""
        cells = {_TRUTH.get(cell.casefold(), cell) for cell in set(self.columns[column]) - {"NA"}}
        return bool(cells) and not any(_NUMBER.fullmatch(c.replace(",", ".")) for c in cells)

    def _complete(self, column: str, levels: Sequence[str] = ()) -> Sequence[str]:
        cells = self.columns[column]
        absent = {cell for cell in set(cells) if cell.casefold() in _MISSING} - set(levels)
        if absent:
            where = self._rows([i for i, cell in enumerate(cells) if cell in absent])
            raise ReportError(
                f"{self.source}: {column} is missing in {where}. Fill in or remove them."
            )
        return cells

    def numbers(self, column: str, missing: bool = False) -> NDArray[np.float64]:
        """A column as numbers. With `missing`, an absent value is NaN."""
        cells = self.columns[column] if missing else self._complete(column)
        plain = {cell: self._plain(cell, column) for cell in dict.fromkeys(cells)}
        wrong = {
            c for c, p in plain.items() if not _NUMBER.fullmatch(p) and c.casefold() not in _MISSING
        }
        if wrong:
            positions = [i for i, cell in enumerate(cells) if cell in wrong]
            raise ReportError(
                f"{self.source}: {column} should hold numbers, but has {cells[positions[0]]!r} "
                f"({self._rows(positions)})."
            )
        values = {
            cell: np.nan if cell.casefold() in _MISSING else float(p) for cell, p in plain.items()
        }
        return np.array([values[cell] for cell in cells])

    def _plain(self, cell: str, column: str) -> str:
        text = _TRUTH.get(cell.casefold(), cell).replace("−", "-")
        text = re.sub(r"(?<=\d)[\s'’](?=\d{3}(\D|$))", "", text)
        if (
            self.decimal is None
            and ("," in text or "." in text)
            and _NUMBER.fullmatch(text.replace(",", "."))
        ):
            raise ReportError(
                f"{self.source}: {cell} in {column}"
                f" ({self._rows([self.columns[column].index(cell)])}) could be a decimal or a"
                ' thousand. Set decimal = "." or "," under [data].'
            )
        whole, mark, fraction = text.partition(self.decimal or ".")
        thousands = "." if self.decimal == "," else ","
        if _GROUPED[thousands].fullmatch(whole):
            whole = whole.replace(thousands, "")
        return cell + "?" if thousands in whole else f"{whole}{'.' * bool(mark)}{fraction}"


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
        and not _GROUPED[mark].fullmatch(cell.lstrip("−"))
    }
    if len(sure) == 1:
        return sure.pop()
    return (
        "."
        if separator != ";" and not any(map(_GROUPED[","].fullmatch, cells)) and not sure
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
        return len(cells) == len(row) <= held + 1 and any(map(_NUMBER.fullmatch, cells))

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


def read_table(path: Path, decimal: str | None = None) -> Table:
    """Read a delimited text file."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".sav", ".dta", ".r", ".rdata"):
        raise ReportError(f"{path} cannot be read. Save the data as CSV (UTF-8), or as Stan JSON.")
    text = unicodedata.normalize("NFC", read_text(path))
    try:
        separator = separator_of(text)
    except csv.Error as error:
        raise ReportError(f"{path} cannot be read as a table: {error}.") from None
    rows = [(line, row) for line, row in _split(text, separator, path) if any(row)]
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
    if not body or all(_NUMBER.fullmatch(name.replace(",", ".")) for name in header if name):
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
    columns = {n: _without_bare_na(c, text) for n, c in zip(header, cells, strict=False) if n}
    _refuse_summaries(columns, [line for line, _ in body], path)
    sample = {cell for column in columns.values() for cell in column[: 1 + 200_000 // len(columns)]}
    return Table(
        str(path), columns, [line for line, _ in body], decimal or _decimal_mark(sample, separator)
    )


def table_from_frame(frame: Any) -> Table:
    """A pandas frame. Rows are numbered from 1."""
    columns: dict[str, Sequence[str]] = {
        str(name): [
            "" if gone else str(cell) for cell, gone in zip(column, column.isna(), strict=True)
        ]
        for name, column in frame.items()
    }
    return Table("The data frame", columns, range(1, len(frame) + 1), ".")
