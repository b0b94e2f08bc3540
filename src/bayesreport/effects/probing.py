"""The structure of a model that is known only as code, found by changing its data."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from bayesreport.effects.settings import codes_of, is_factor, values_of
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.expectation import Expectation, Groups
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats

_DRAWS = 3
_MOST_PAIRED = 10
_LINKS: tuple[Callable[[Floats], Floats], ...] = (
    np.asarray,
    np.log,
    logit,
    ndtri,
    np.reciprocal,
    lambda p: np.log(-np.log1p(-p)),
    lambda p: logit(p.cumsum(axis=0)[:-1]),
    lambda p: ndtri(p.cumsum(axis=0)[:-1]),
    lambda p: np.log(p[1:] / p[:1]),
)


def _same(one: Floats, other: Floats) -> bool:
    return bool(np.allclose(one, other, 1e-7, 1e-9 * np.nanmax(np.abs(other)), equal_nan=True))


def _additive(neither: Floats, one: Floats, other: Floats, both: Floats) -> bool:
    """Whether two changes add up under any of the usual links."""
    with np.errstate(all="ignore"):
        for link in _LINKS:
            values = np.array([link(each) for each in (neither, one, other, both)])
            values = values[:, np.isfinite(values).all(axis=0)]
            gap = np.abs(values[0] - values[1] - values[2] + values[3])
            if gap.size > neither.size / 4 and np.quantile(gap, 0.9) <= 1e-7 * np.ptp(values):
                return True
    return False


def _other_values(expectation: Expectation, name: str) -> Any:
    """Each row's next level, or a value further towards the column's largest."""
    column = expectation.rows[name]
    if not is_factor(expectation, name):
        return column + (column.max() - column) * 0.37
    values = list(values_of(column).values())
    moved = [values[(code + 1) % len(values)] for code in codes_of(column)]
    return pd.Series(moved, column.index, column.dtype)


def established(expectation: Expectation, draws: Draws) -> Expectation:
    """Refuses a model in which one row's prediction depends on another row."""
    if not expectation.opaque:
        return expectation
    rows, claimed, few = expectation.rows, expectation.structure, draws.thinned(_DRAWS)
    other = {
        n: _other_values(expectation, n) for n in (*claimed.predictors, *expectation.groupings)
    }

    def at(groups: Groups, *names: str) -> Floats:
        return expectation.by_row(rows.assign(**{n: other[n] for n in names}), few, groups)

    groups = claimed.groups
    if "typical" in groups and not _same(at("typical", *expectation.groupings), at("typical")):
        groups = ("observed",)
    own: Groups = "observed" if "observed" in groups else None
    base, moved = at(own), {name: at(own, name) for name in claimed.predictors}
    predictors = [name for name, values in moved.items() if not _same(values, base)]
    for name in predictors:
        half = np.random.default_rng(0).random(len(rows)) < 0.5
        mixed = rows.assign(**{name: rows[name].where(~half, other[name])})
        if not _same(
            expectation.by_row(mixed, few, own), np.where(half[:, None], moved[name], base)
        ):
            raise NotDerivable(Reason("rows_depend", name))
    pairs = combinations(predictors, 2) if len(predictors) <= _MOST_PAIRED else ()
    typical = at("typical") if "typical" in groups else None
    structure = replace(
        claimed,
        predictors=tuple(predictors),
        groups=groups,
        varying=frozenset(
            name
            for name in predictors
            if typical is not None
            and not _additive(typical, base, at("typical", name), moved[name])
        ),
        interactions=tuple(
            (a, b) for a, b in pairs if not _additive(base, moved[a], moved[b], at(own, a, b))
        ),
    )
    return replace(expectation, structure=structure)
