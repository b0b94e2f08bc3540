"""The author's data, from a file or an object, and the levels of its columns."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.files import read_text
from bayesreport.fits.fit import Factor
from bayesreport.project.schema import DataTable
from bayesreport.rdata.dump import read_dump
from bayesreport.tables import software
from bayesreport.tables.dataset import Dataset, dataset_of
from bayesreport.tables.delimited import read_table


def read_json(path: Path) -> dict[str, Any]:
    """A file of variables by name."""
    try:
        data = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ReportError(f"{path}, line {error.lineno}, is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise ReportError(f"{path} is nested too deeply.") from None
    if not isinstance(data, dict):
        raise ReportError(f"{path} should hold an object with one entry for each variable.")
    return data


Source = Dataset | Mapping[str, Any]


def _read(path: Path, options: DataTable) -> Source:
    match path.suffix.lower():
        case ".json":
            return read_json(path)
        case ".r" | ".rdump":
            return read_dump(path)
        case ".rds" | ".rda" | ".rdata":
            return software.read_r_data(path)
        case ".xlsx" | ".xlsm" | ".ods":
            return software.read_workbook(path, options.sheet)
        case ".sav" | ".zsav" | ".dta":
            return software.read_labelled(path)
        case ".xls":
            raise ReportError(f"{path} is in Excel's old format. Save it as .xlsx or CSV.")
    return read_table(path, options.decimal)


def load_data(data: Any, options: DataTable | None = None) -> Source:
    """The path of a file of data, a dictionary, or a pandas frame."""
    if isinstance(data, str | os.PathLike):
        return _read(Path(data), options or DataTable())
    if hasattr(data, "columns") and hasattr(data, "isna"):
        return dataset_of(data)
    if isinstance(data, Mapping):
        return data
    raise ReportError(f"Cannot read data from a {type(data).__name__}.")


def whole_number(cell: str) -> str | None:
    """`1.0` as `1`. Three zeros could be a thousand."""
    match = re.fullmatch(r"(-?[1-9]\d*|0)(?:[.,](?!000$)0+)?", cell)
    return match[1] if match else None


def merged(cells: Sequence[str], order: Sequence[str]) -> list[str]:
    """One spelling for each whole number, unless the author lists more."""
    spelling: dict[str, str] = {}
    for cell in (*order, *sorted(set(cells), key=len)):
        spelling.setdefault(whole_number(cell) or cell, cell)
    chosen = {
        cell: cell if cell in order else spelling[whole_number(cell) or cell] for cell in set(cells)
    }
    return [chosen[cell] for cell in cells]


def _sense(level: str) -> str | Decimal:
    """What two spellings of one level would share. As codes, 1.1 and 1.10 can still differ."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", level):
        return Decimal(level.replace(",", "."))
    return " ".join(level.casefold().split())


def factor_of(cells: Sequence[str], order: Sequence[str] = (), where: str = "") -> Factor:
    """Levels in the given order, or else alphabetical, with numbers in numerical order."""

    def key(level: str) -> tuple[float, str, str]:
        number = (
            float(level.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", level) else np.inf
        )
        return number, re.sub(r"\d+", lambda m: m[0].zfill(12), level.casefold()), level

    cells = merged(cells, order)
    levels = tuple(order) or tuple(sorted(set(cells), key=key))
    if unlisted := sorted(set(cells) - set(levels)):
        raise ReportError(
            f"[data.levels] {where} does not list {unlisted[0]}, which is in the data."
        )
    folded: dict[str | Decimal, str] = {}
    for level in () if order else levels:
        if (twin := folded.setdefault(_sense(level), level)) != level:
            raise ReportError(
                f"The column {where} has both {twin!r} and {level!r}. Spell them alike, "
                "or list the levels under [data.levels] if they are different."
            )
    places = {level: place for place, level in enumerate(levels)}
    return Factor(levels, np.array([places[cell] for cell in cells]))
