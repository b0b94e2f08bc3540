"""Named scalar quantities over chains and draws."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesreport.stats.arrays import Floats, Ints, spread_out

_INDEXED = re.compile(r"([^\[]+)\[([^\[\]]*)\]", re.DOTALL)


class Key(NamedTuple):
    """A quantity's variable and its place in it, as positions or level names."""

    variable: str
    place: tuple[str, ...] = ()

    @staticmethod
    def parse(name: str) -> "Key":
        """Read `theta[1,2]`. Any other name is a scalar of its own."""
        match = _INDEXED.fullmatch(name)
        return Key(match[1], tuple(match[2].split(","))) if match else Key(name)

    @property
    def name(self) -> str:
        """The name as the software prints it."""
        return f"{self.variable}[{','.join(self.place)}]" if self.place else self.variable


@dataclass(frozen=True)
class Draws:
    """A choice of rows from an array shaped (quantity, chain, draw). Choosing copies nothing."""

    keys: tuple[Key, ...]
    store: Floats
    rows: Ints

    @staticmethod
    def of(keys: Iterable[Key], values: Floats) -> "Draws":
        """All the rows of `values`."""
        return Draws(tuple(keys), values, np.arange(len(values)))

    @staticmethod
    def from_arrays(
        arrays: Mapping[str, Floats], levels: Mapping[str, Sequence[Sequence[str]]] | None = None
    ) -> "Draws":
        """From variables shaped (chain, draw, ...). Axes without level names count from 1."""
        keys = []
        for name, array in arrays.items():
            axes = (levels or {}).get(name) or [
                [str(i + 1) for i in range(n)] for n in array.shape[2:]
            ]
            for index in np.ndindex(array.shape[2:]):
                place = tuple(str(axis[i]) for axis, i in zip(axes, index, strict=True))
                keys.append(Key(name, place))
        blocks = [by_element(array) for array in arrays.values()]
        values = np.empty((len(keys), *blocks[0].shape[1:]))
        return Draws.of(keys, np.concatenate(blocks, out=values))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each quantity's name."""
        return tuple(key.name for key in self.keys)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each name stands."""
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def variables(self) -> dict[str, list[int]]:
        """The positions of each variable's elements."""
        found: dict[str, list[int]] = {}
        for position, key in enumerate(self.keys):
            found.setdefault(key.variable, []).append(position)
        return found

    @property
    def chains(self) -> int:
        """The number of chains."""
        return int(self.store.shape[1])

    @property
    def length(self) -> int:
        """The number of draws in each chain."""
        return int(self.store.shape[2])

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self.store[self.rows[self.positions[name]]])

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    def stack(self, names: Iterable[str]) -> Floats:
        """The named quantities, shaped (quantity, chain, draw)."""
        return self.store[self.rows[[self.positions[name] for name in names]]]

    def expand(self, name: str) -> list[str]:
        """The quantities that a name stands for: itself, or its variable's elements."""
        return [name] if name in self else [self.names[i] for i in self.variables.get(name, ())]

    def axes(self, variable: str) -> list[list[str]]:
        """The levels along each axis of a variable, in order of appearance."""
        places = (self.keys[i].place for i in self.variables[variable])
        return [list(dict.fromkeys(axis)) for axis in zip(*places, strict=False)]

    def array(self, variable: str) -> Floats:
        """A variable in its own shape, followed by (chain, draw). Absent elements are NaN."""
        axes = [{level: i for i, level in enumerate(axis)} for axis in self.axes(variable)]
        positions = self.variables[variable]
        rows = self.rows[positions]
        if len(axes) == 1 and (np.diff(rows) == 1).all():
            return self.store[rows[0] : rows[-1] + 1]
        array = np.full((*map(len, axes), self.chains, self.length), np.nan)
        for position, row in zip(positions, rows, strict=True):
            place = zip(axes, self.keys[position].place, strict=False)
            array[tuple(axis[level] for axis, level in place)] = self.store[row]
        return array

    def without(self, variables: Iterable[str]) -> "Draws":
        """All but the named variables."""
        dropped = set(variables)
        kept = [i for i, key in enumerate(self.keys) if key.variable not in dropped]
        return Draws(tuple(self.keys[i] for i in kept), self.store, self.rows[kept])

    def thinned(self, count: int) -> "Draws":
        """At most so many evenly spaced draws, as one chain."""
        chosen = spread_out(self.chains * self.length, count)
        thin = Draws(self.keys, self.store.reshape(len(self.store), 1, -1)[..., chosen], self.rows)
        vars(thin).update(positions=self.positions, variables=self.variables)
        return thin

    def extended(self, other: "Draws") -> "Draws":
        """These quantities and then the other's."""
        values = np.concatenate([self.store[self.rows], other.store[other.rows]])
        return Draws.of(self.keys + other.keys, values)

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the names and values, whatever file format they came in."""
        digest = hashlib.sha256()
        for name, row in sorted(zip(self.names, self.rows.tolist(), strict=True)):
            digest.update(name.encode() + b"\0")
            digest.update(np.ascontiguousarray(self.store[row], "<f8").data)
        return digest.hexdigest()


def by_element(array: Floats) -> Floats:
    """View (chain, draw, ...) as (element, chain, draw)."""
    return np.moveaxis(array.reshape(*array.shape[:2], int(np.prod(array.shape[2:]))), 2, 0)
