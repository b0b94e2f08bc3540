"""Categories whose names are numbers."""

import re
from collections.abc import Sequence

import numpy as np

from bayesreport.stats.arrays import Floats


def own_numbers(names: Sequence[str]) -> Floats | None:
    """Where the names are rising whole numbers, they can stand for the codes."""
    if not names or not all(re.fullmatch(r"-?\d+", name) for name in names):
        return None
    values = np.array(names, float)
    return values if (np.diff(values) > 0).all() else None


def recoded(codes: Floats, values: Floats | None) -> Floats:
    """Codes from 1 as the categories' own numbers. A code with no category becomes NaN."""
    if values is None:
        return codes
    known = (codes >= 1) & (codes <= len(values))
    return np.where(known, values[np.where(known, codes, 1).astype(int) - 1], np.nan)
