"""Columns that cannot be set alone, because the data compute them from each other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from bayesreport.effects.settings import codes_of, is_numeric
from bayesreport.fits.draws import Draws
from bayesreport.fits.expectation import Expectation, Groups
from bayesreport.model.regression import Rows
from bayesreport.stats.arrays import Floats

_MOST_ROWS = 2000
_MOST_PAIRED = 30
"""With more columns than this, only functions of a single column are looked for."""
_LEAST_SPARE_VALUES = 3


def _numbers(rows: Rows, name: str, fitted: Rows) -> Floats:
    """A factor with two levels is 0 or 1."""
    if is_numeric(fitted[name]):
        return np.asarray(rows[name], float)
    return np.asarray(rows[name] != fitted[name].iloc[int(codes_of(fitted[name]).argmin())], float)


def _basis(rows: Rows, sources: tuple[str, ...], fitted: Rows) -> Floats:
    """A cubic and a logarithm in one column, or the product of two."""
    pairs = [(_numbers(rows, name, fitted), _numbers(fitted, name, fitted)) for name in sources]
    a, b = ((values - own.mean()) / own.std() for values, own in (pairs[0], pairs[-1]))
    parts = [np.ones(len(a)), a, a * b, b if sources[1:] else a**3]
    with np.errstate(all="ignore"):
        logged = [np.log(pairs[0][0])] if not sources[1:] and pairs[0][1].min() > 0 else []
    return np.column_stack([*parts, *logged])


@dataclass(frozen=True)
class Tie:
    """A column that is a function of one or two others."""

    column: str
    sources: tuple[str, ...]
    weights: Floats | None = None
    """Of the basis, where the function is exact and is more than a change of units."""


def _is_tie(rows: Rows, column: str, sources: tuple[str, ...]) -> bool:
    """In a crossover, say, the design fixes one factor by the others, and yet it has an effect."""
    if rows[column].nunique() > 3:
        return True
    if not sources[1:]:
        return bool(rows[column].nunique() == rows[sources[0]].nunique())
    one, other = (_numbers(rows, name, rows) for name in sources)
    return bool(np.allclose(_numbers(rows, column, rows), one * other))


def _functions(rows: Rows, names: list[str]) -> Iterator[Tie]:
    table = np.column_stack([_numbers(rows, name, rows) for name in names])
    pairs = combinations(names, 2) if len(names) <= _MOST_PAIRED else ()
    alone: set[tuple[str, str]] = set()
    for sources in [*zip(names, strict=True), *pairs]:
        basis = _basis(rows, sources, rows)
        weights, _, rank, _ = np.linalg.lstsq(basis, table, rcond=None)
        left = (table - basis @ weights).var(axis=0) / table.var(axis=0)
        for k in np.flatnonzero(left < 1e-4) if len(rows) >= rank + _LEAST_SPARE_VALUES else ():
            name, lines = names[k], np.corrcoef(basis[:, 1], table[:, k])[0, 1]
            # A function of one column is also one of any pair that holds it.
            known = name in sources or any((each, name) in alone for each in sources)
            if not known and _is_tie(rows, name, sources):
                alone |= {(sources[0], name)} if not sources[1:] else set()
                spare = len(np.unique(basis, axis=0)) >= rank + _LEAST_SPARE_VALUES
                crossed = bool(sources[1:]) and abs(weights[2, k]) > 1e-8 * table[:, k].std()
                exact = left[k] < 1e-16 and abs(lines) < 1 - 1e-12 and is_numeric(rows[name])
                sure = crossed or (spare and not sources[1:])
                yield Tie(name, sources, weights[:, k] if exact and sure else None)


def ties(rows: Rows, names: Sequence[str]) -> list[Tie]:
    """Those among some columns."""
    found = []
    # An expression that could not be followed is a column of its own, under its text.
    words = {name: set(re.findall(r"[\w.]+", name)) if "(" in name else {name} for name in names}
    for one, other in combinations(names, 2):
        calls = set(re.findall(r"([\w.]+)\(", one + " " + other))
        if any(not word[0].isdigit() for word in (words[one] & words[other]) - calls):
            found.append(Tie(one, (other,)))
    some = rows.iloc[:: 1 + len(rows) // _MOST_ROWS]
    usable = [n for n in names if (k := some[n].nunique()) > 1 and (is_numeric(some[n]) or k == 2)]
    return found + (list(_functions(some, usable)) if usable[1:] else [])


def followers(found: Sequence[Tie]) -> dict[str, Tie]:
    """The columns that can be computed afresh from columns that are not themselves computed."""
    exact = [each for each in found if each.weights is not None]
    computed = {each.column for each in exact}
    return {each.column: each for each in reversed(exact) if not computed & set(each.sources)}


def with_followers(own: Expectation, following: Sequence[Tie]) -> Expectation:
    """Setting `age` then sets the `age2` that the data hold beside it."""
    fitted, structure = own.rows.iloc[:: 1 + len(own.rows) // _MOST_ROWS], own.structure

    def predict(rows: Rows, draws: Draws, groups: Groups) -> Iterator[Floats]:
        made = {
            t.column: _basis(rows, t.sources, fitted) @ np.asarray(t.weights) for t in following
        }
        whole = {n: v.round() for n, v in made.items() if np.allclose(v, v.round(), 0, 1e-7)}
        return own.predict(rows.assign(**made | whole), draws, groups)

    behind = {each.column: each.sources for each in following}

    def sources(names: Sequence[str] | frozenset[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for name in names for each in behind.get(name, (name,))))

    crossed = map(sources, (*structure.interactions, *behind.values()))
    changed = replace(
        structure,
        straight=structure.straight - {name for each in behind.values() for name in each},
        curved=structure.curved | {each[0] for each in behind.values() if not each[1:]},
        varying=frozenset(sources(structure.varying)),
        interactions=tuple({frozenset(each): each for each in crossed if each[1:]}.values()),
    )
    return replace(own, predict=predict, structure=changed) if following else own
