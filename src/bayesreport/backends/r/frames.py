"""R's data frames, and their columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesreport.fits.fit import Factor
from bayesreport.model.regression import Rows
from bayesreport.rdata.objects import NA_INTEGER, R
from bayesreport.stats.arrays import Floats


def is_factor(column: R) -> bool:
    """Whether R would give the column's levels a coefficient each."""
    return bool(column.attribute("levels").value) or column.kind == "strings" or column.logical


def numbers_of(column: R) -> Floats | None:
    """A column of one number for each row, with NaN where it is missing. A factor gives codes."""
    if column.kind != "numbers" or np.prod(column.attribute("dim").value[1:]) != 1:
        return None
    return np.where(column.value == NA_INTEGER, np.nan, column.value.astype(float))


def levels_of(column: R) -> list[str]:
    """In the order that R gives them."""
    if levels := column.attribute("levels").cells():
        return levels
    if column.kind == "numbers":
        return R("numbers", np.unique(column.value), logical=column.logical).cells()
    return sorted(set(column.cells()), key=lambda cell: (cell.casefold(), cell.swapcase()))


def as_factor(cells: Sequence[str], levels: Sequence[str]) -> Factor:
    places = {level: place for place, level in enumerate(dict.fromkeys((*levels, *cells)))}
    return Factor(tuple(places), np.array([places[cell] for cell in cells], int))


def row_count(data: R) -> int:
    first = data.value[0]
    return int(first.attribute("dim").first or len(first.value))


def matrix_of(value: R) -> Floats:
    """A vector is one column."""
    rows = int(value.attribute("dim").first or len(value.value))
    return np.asarray(value.value.astype(float).reshape(-1, rows).T)


def _series(column: R) -> Any:
    import pandas as pd

    if column.logical:
        return column.value == 1
    if is_factor(column):
        ordered = "ordered" in column.attribute("class").value
        return pd.Categorical(column.cells(), list(dict.fromkeys(levels_of(column))), ordered)
    numbers = numbers_of(column)
    return list(matrix_of(column)) if numbers is None else numbers


def frame_of(columns: dict[str, R]) -> Rows:
    """Factors and text as categories, and each row of a matrix as an array."""
    import pandas as pd

    kept = {name: each for name, each in columns.items() if each.kind in ("numbers", "strings")}
    return pd.DataFrame({name: _series(each) for name, each in kept.items()})


def columns_of(frame: R) -> dict[str, R]:
    """By name."""
    return dict(zip(frame.names, frame.value, strict=True))


def conditions(
    columns: dict[str, R], groupings: list[str], used: Any = slice(None)
) -> dict[str, Factor]:
    """The first few columns that predictions can be compared by, in the rows that are `used`."""
    found = {}
    for name, column in columns.items():
        if np.prod(column.attribute("dim").value[1:]) == 1 and len(column.value):
            levels, codes = np.unique(np.array(column.cells())[used], return_inverse=True)
            if 1 < len(levels) <= (8 if is_factor(column) else 2) or name in groupings:
                found[name] = Factor(tuple(levels.tolist()), codes)
    return dict(list(found.items())[:4])
