"""The values that a column can be set to, under the names that R prints for them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesreport.errors import ReportError
from bayesreport.fits.expectation import Expectation
from bayesreport.model.regression import Rows
from bayesreport.names import level_name
from bayesreport.stats.arrays import Ints


def is_numeric(column: pd.Series) -> bool:
    """Whether a number can be added to it."""
    return column.dtype.kind in "fiu"


def values_of(column: pd.Series) -> dict[str, Any]:
    """Those that occur, by name: a factor's in its own order, and any others sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        found = column.cat.remove_unused_categories().cat.categories.tolist()
    else:
        found = sorted(column.unique().tolist())
    return {level_name(value): value for value in found}


def is_factor(expectation: Expectation, name: str) -> bool:
    """A number with two values counts as one."""
    column = expectation.rows[name]
    # A step along a curve through few values would carry many rows beyond the last of them.
    most = 4 if name in expectation.structure.curved and not expectation.opaque else 2
    return (
        not is_numeric(column) or name in expectation.structure.discrete or column.nunique() <= most
    )


def round_unit(spread: float) -> float:
    """The power of ten at or below a spread."""
    return float(10.0 ** math.floor(math.log10(spread)))


def usual_values(column: pd.Series) -> list[str]:
    """A numeric column's quartiles, to a tenth of its SD or finer. Or all, if it has few."""
    if column.nunique() <= 4:
        return list(values_of(column))
    unit = round_unit(column.std()) / 10
    quartiles = np.round(np.quantile(column, [0.25, 0.5, 0.75]) / unit) * unit + 0.0
    return list(dict.fromkeys(f"{value:.12g}" for value in quartiles))


def level_named(expectation: Expectation, name: str, typed: object) -> str:
    """The level that the author means, or any number for a numeric column."""
    column, text = expectation.rows[name], level_name(typed)
    if is_numeric(column) and name not in expectation.structure.discrete:
        try:
            if math.isfinite(float(text)):
                return level_name(float(text))
        except ValueError:
            pass
        raise ReportError(f"[effects] sets {name} to {text}, which is not a number.")
    levels = values_of(column)
    if found := [each for each in (text, text.upper()) if each in levels]:
        return found[0]
    raise ReportError(
        f"[effects] sets {name} to {text}, but its levels are {', '.join(list(levels)[:20])}."
    )


def with_levels(rows: Rows, levels: Mapping[str, str]) -> Rows:
    """Every row at the named levels. A factor keeps all of its categories."""
    changed: dict[str, Any] = {}
    for name, level in levels.items():
        column = rows[name]
        known = {} if column.dtype.kind == "f" and column.nunique() > 100 else values_of(column)
        value = known[level] if level in known else float(level)
        own = column.dtype if level in known else float
        changed[name] = pd.Series(value, rows.index, own)
    return rows.assign(**changed)


def codes_of(column: pd.Series) -> Ints:
    """Each row's position among `values_of`."""
    return np.asarray(pd.Index(list(values_of(column).values())).get_indexer(pd.Index(column)))
