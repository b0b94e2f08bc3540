"""Data as Excel, SPSS, Stata and R save them."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bayesreport import limits
from bayesreport.errors import ReportError
from bayesreport.rdata.objects import MALFORMED, NA_INTEGER, R
from bayesreport.rdata.rds import read_objects
from bayesreport.tables.dataset import Dataset
from bayesreport.tables.delimited import tabulated


def _spelt(cell: Any) -> str:
    """These files keep whole numbers as floats."""
    if cell is None or cell != cell:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def read_workbook(path: Path, sheet: str | None) -> Dataset:
    """The sheet that is named, or the only one that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > limits.TABLE_BYTES:
                raise ReportError(f"{path} expands past {limits.TABLE_BYTES / 1e9:.0f} GB.")
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            sheets = (book.get_sheet_by_name(name) for name in names if sheet in (None, name))
            filled = [each for each in sheets if each.height]
            if len(filled) != 1:
                raise ReportError(
                    f"{path} has the sheets {', '.join(names)}. Name the one that holds the data "
                    "as sheet under [data]."
                )
            first, rows = (filled[0].start or (0,))[0] + 1, filled[0].to_python()
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise ReportError(f"{path} cannot be read as a workbook: {error}.") from None
    return tabulated([(line, list(map(_spelt, row))) for line, row in enumerate(rows, first)], path)


def read_labelled(path: Path) -> Dataset:
    """SPSS or Stata. Codes that the file declares as missing are missing."""
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        columns, about = read(str(path), output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ReportError(f"{path} cannot be read: {error}.") from None
    labels = {
        name: {_spelt(code): label.strip() for code, label in each.items()}
        for name, each in about.variable_value_labels.items()
    }
    return _dataset(path, {name: list(map(_spelt, each)) for name, each in columns.items()}, labels)


def _dataset(
    path: Path, cells: Mapping[str, list[str]], labels: dict[str, dict[str, str]]
) -> Dataset:
    if len(lengths := set(map(len, cells.values()))) != 1 or not max(lengths):
        raise ReportError(f"{path} has no rows of data.")
    return Dataset(str(path), dict(cells), range(1, max(lengths) + 1), ".", labels)


def _array(value: R) -> Any:
    """A factor gives its codes, as it does when R hands it to Stan."""
    numbers = np.where(value.value == NA_INTEGER, np.nan, value.value.astype(float))
    shape = value.attribute("dim").value
    return numbers.reshape(shape, order="F") if len(shape) else numbers.squeeze()


def _frame(path: Path, frame: R) -> Dataset:
    cells, labels, orders = {}, {}, {}
    for name, column in zip(frame.names, frame.value, strict=True):
        if column.kind == "strings" or column.attribute("levels").value:
            cells[name], orders[name] = column.cells(), column.attribute("levels").cells()
        elif column.kind == "numbers" and np.prod(column.attribute("dim").value[1:]) == 1:
            cells[name] = list(map(_spelt, np.ravel(_array(column)).tolist()))
            # Those of the package haven.
            if (codes := column.attribute("labels")).kind == "numbers":
                labels[name] = dict(zip(codes.cells(), codes.names, strict=False))
    return replace(_dataset(path, cells, labels), orders=orders)


def read_r_data(path: Path) -> Dataset | dict[str, Any]:
    """One data frame, one list of variables, or the variables of a workspace."""
    objects = read_objects(path)
    try:
        lists = [each for each in objects.values() if each.kind == "list"]
        if len(lists) == 1 and "data.frame" in lists[0].attribute("class").cells():
            return _frame(path, lists[0])
        if len(lists) == 1:
            objects = dict(zip(lists[0].names, lists[0].value, strict=True))
        found = {k: _array(each) for k, each in objects.items() if k and each.kind == "numbers"}
    except MALFORMED:
        found = {}
    if not found or lists[1:]:
        raise ReportError(f"{path} should hold one data frame, or one named list of the data.")
    return found
