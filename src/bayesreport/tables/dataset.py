"""A table of data: its typed frame, and the cells as they were spelt."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayesreport.errors import ReportError
from bayesreport.names import suggestion

if TYPE_CHECKING:
    import pandas as pd

_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "nat", ".", "-", "?"))
_ALSO_LEVELS = ("None", "none", "NA")
_TRUTH = {"true": "1", "false": "0"}
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?inf", re.IGNORECASE | re.ASCII)


def simplified(name: str) -> str:
    """A column's name without regard to case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Dataset:
    """The spelling names levels, where 1.1 and 1.10 can differ, and is quoted in errors."""

    source: str
    cells: dict[str, Sequence[str]]
    lines: Sequence[int]
    """Each row's line in the file."""
    decimal: str | None = None
    """The decimal mark, where it is known."""
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The names that the file gives a column's codes."""
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The order that the file gives a column's words."""

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """Numbers as floats, with NaN where one is missing, and any other column as categories."""
        import pandas as pd

        def typed(column: str) -> Any:
            try:
                return self._parsed(column)
            except ReportError:
                return pd.Categorical(list(self.cells[column]))

        return pd.DataFrame({name: typed(name) for name in self.cells}, index=list(self.lines))

    def find(self, name: str) -> str | None:
        """The column that a name means."""
        if name in self.cells:
            return name
        alike = [column for column in self.cells if simplified(column) == simplified(name)]
        if len(alike) > 1:
            raise ReportError(
                f"{self.source}: {name} could mean the column {alike[0]} or {alike[1]}."
            )
        return alike[0] if alike else None

    def require(self, name: str) -> str:
        """The same, or an error that suggests the nearest column."""
        if (column := self.find(name)) is not None:
            return column
        hint = suggestion(name, list(self.cells), f"It has {', '.join(list(self.cells)[:20])}.")
        raise ReportError(f"{self.source} has no column {name}.{hint}")

    def _rows(self, positions: list[int]) -> str:
        more = f" and {len(positions) - 10:,} more" if len(positions) > 10 else ""
        return (
            f"row{'s' * (len(positions) > 1)}"
            f" {', '.join(str(self.lines[i]) for i in positions[:10])}{more}"
        )

    def text(self, column: str) -> Sequence[str]:
        """A column's cells. A missing one is an error."""
        return self._complete(column, self._words(column) * _ALSO_LEVELS)

    def without_missing(self, columns: Iterable[str]) -> "Dataset":
        """The rows that have a value in each of these columns."""
        absent = {c: self._absent(c, self._words(c) * _ALSO_LEVELS) for c in columns}
        kept = [
            i
            for i in range(len(self.lines))
            if not any(self.cells[column][i] in each for column, each in absent.items())
        ]
        if not kept:
            raise ReportError(f"{self.source} has no row without a missing value.")
        cells: dict[str, Sequence[str]] = {k: [v[i] for i in kept] for k, v in self.cells.items()}
        return replace(self, cells=cells, lines=[self.lines[i] for i in kept])

    def _absent(self, column: str, levels: Sequence[str]) -> set[str]:
        cells = set(self.cells[column]) - {*levels, *self.orders.get(column, ())}
        return {cell for cell in cells if cell.casefold() in _MISSING}

    def _words(self, column: str) -> bool:
        """Among words, "None" and "NA" may be levels. Among numbers they are missing."""
        cells = {_TRUTH.get(cell.casefold(), cell) for cell in set(self.cells[column]) - {"NA"}}
        return bool(cells) and not any(NUMBER.fullmatch(c.replace(",", ".")) for c in cells)

    def _complete(self, column: str, levels: Sequence[str] = ()) -> Sequence[str]:
        cells = self.cells[column]
        if absent := self._absent(column, levels):
            where = self._rows([i for i, cell in enumerate(cells) if cell in absent])
            raise ReportError(
                f"{self.source}: {column} is missing in {where}. Fill in or remove them, or set "
                'missing = "drop" under [data].'
            )
        return cells

    def numbers(self, column: str, missing: bool = False) -> NDArray[np.float64]:
        """A column as numbers. With `missing`, an absent value is NaN."""
        values = self.frame[column]
        numeric = values.dtype == float
        if not missing and (not numeric or values.hasnans):
            self._complete(column)
        # A column of another type is parsed again only for the error that names its fault.
        return values.to_numpy(copy=True) if numeric else self._parsed(column)

    def _parsed(self, column: str) -> NDArray[np.float64]:
        cells = self.cells[column]
        odd = [c for c in dict.fromkeys(cells) if self.decimal != "." or not NUMBER.fullmatch(c)]
        plain = {cell: self._plain(cell, column) for cell in odd}
        wrong = {
            c for c, p in plain.items() if not NUMBER.fullmatch(p) and c.casefold() not in _MISSING
        }
        if wrong:
            positions = [i for i, cell in enumerate(cells) if cell in wrong]
            raise ReportError(
                f"{self.source}: {column} should hold numbers, but has {cells[positions[0]]!r} "
                f"({self._rows(positions)})."
            )
        plain |= {cell: "nan" for cell in odd if cell.casefold() in _MISSING}
        return np.array([float(plain.get(cell, cell)) for cell in cells])

    def _plain(self, cell: str, column: str) -> str:
        text = _TRUTH.get(cell.casefold(), cell).replace("−", "-")
        text = re.sub(r"(?<=\d)[\s'’](?=\d{3}(\D|$))", "", text)
        if (
            self.decimal is None
            and ("," in text or "." in text)
            and NUMBER.fullmatch(text.replace(",", "."))
        ):
            raise ReportError(
                f"{self.source}: {cell} in {column}"
                f" ({self._rows([self.cells[column].index(cell)])}) could be a decimal or a"
                ' thousand. Set decimal = "." or "," under [data].'
            )
        whole, mark, fraction = text.partition(self.decimal or ".")
        thousands = "." if self.decimal == "," else ","
        if GROUPED[thousands].fullmatch(whole):
            whole = whole.replace(thousands, "")
        return cell + "?" if thousands in whole else f"{whole}{'.' * bool(mark)}{fraction}"


def dataset_of(frame: Any) -> Dataset:
    """A pandas frame. Rows are numbered from 1."""
    columns: dict[str, Sequence[str]] = {
        str(name): [
            "" if gone else str(cell) for cell, gone in zip(column, column.isna(), strict=True)
        ]
        for name, column in frame.items()
    }
    return Dataset("The data frame", columns, range(1, len(frame) + 1), ".")
