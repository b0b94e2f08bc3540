"""Draws that are not saved as one named column for each quantity."""

import re
from pathlib import Path

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.stats.arrays import Floats
from bayesreport.tables.dataset import Dataset, simplified

_NAMES = ("variable", "parameter", "term", "name")
_POSITIONS = ("chain", "iteration", "iter", "draw")
_MPLUS = re.compile(rb" +1 +1( +-?\d?\.\d+E[-+]\d+)+\s*")


def widened(table: Dataset) -> dict[str, Floats] | None:
    """From a row for each draw of each quantity. Any further columns index the quantity."""
    import pandas as pd

    roles = {simplified(column): column for column in table.cells}
    name = next((roles[each] for each in _NAMES if each in roles), None)
    if name is None or "value" not in roles or table.frame[name].dtype == float:
        return None
    positions = [roles[each] for each in _POSITIONS if each in roles]
    further = [table.cells[c] for c in table.cells if c not in (*positions, name, roles["value"])]
    indices = (
        ",".join(i for i in each[1:] if i not in ("", "NA"))
        for each in zip(table.lines, *further, strict=True)
    )
    names = [f"{n}[{i}]" if i else n for n, i in zip(table.text(name), indices, strict=True)]
    index = pd.MultiIndex.from_arrays([*map(table.numbers, positions), names])
    values = pd.Series(table.numbers(roles["value"], missing=True), index)
    counts = pd.Series(names).value_counts()
    if not positions or index.has_duplicates or counts.min() != len(index.droplevel(-1).unique()):
        raise ReportError(
            f"{table.source} is in long form, so it needs one row for each chain, iteration and "
            f"{name}. {counts.idxmin()} has {counts.min():,} rows, of {len(names):,} in all."
        )
    wide = values.unstack()
    found = {each: wide.index.get_level_values(i).to_numpy() for i, each in enumerate(positions)}
    return found | {each: wide[each].to_numpy() for each in dict.fromkeys(names)}


def is_mplus(path: Path) -> bool:
    """The file of `BPARAMETERS` starts with chain 1 and iteration 1, and has no names."""
    with path.open("rb") as handle:
        return bool(_MPLUS.fullmatch(handle.readline(1 << 20)))


def mplus_columns(path: Path) -> dict[str, Floats]:
    """Mplus saves every iteration, and itself takes the first half of each chain as warmup."""
    try:
        chain, iteration, *values = np.loadtxt(path, ndmin=2).T
    except ValueError:
        raise ReportError(f"{path} starts as Mplus's draws do, but is cut off or edited.") from None
    _, places, counts = np.unique(chain, return_inverse=True, return_counts=True)
    early = np.zeros(len(chain))
    for place, count in enumerate(counts):
        early[np.flatnonzero(places == place)[: count // 2]] = 1
    named = {f"parameter[{i}]": each for i, each in enumerate(values, 1)}
    return {".chain": chain, ".iteration": iteration, ".warmup": early} | named
