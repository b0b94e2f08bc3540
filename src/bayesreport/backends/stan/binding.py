"""Bind data to a program's data block: columns by name, and sizes and group indices derived."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesreport.backends.stan.data import conform
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.structure import lookups
from bayesreport.errors import ReportError
from bayesreport.fits.fit import Factor
from bayesreport.language import syntax as s
from bayesreport.project.data import Source, factor_of, whole_number
from bayesreport.project.schema import DataTable
from bayesreport.tables.dataset import Dataset

_MOST_POSITIONS = 100_000
_FILLERS = ("rep_vector", "rep_row_vector", "rep_array", "rep_matrix")
_POSITIONAL = frozenset(
    "cumulative_sum head tail segment block sub_col sub_row reverse append_row append_col "
    "append_array".split()
)


@dataclass(frozen=True)
class BoundProgram:
    """A program with its data, the groupings of its cases, and the level names for each size."""

    stan: StanModel
    factors: dict[str, Factor] = field(default_factory=dict)
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns of the table that each array of the data came from."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    dropped: int = 0
    """The rows that were left out for a missing value."""


def index_sizes(bare: StanModel) -> dict[str, str | None]:
    """The data that index parameters, and the size of the axis that each indexes."""
    sizes: dict[str, str | None] = {}
    for base, indices in lookups(bare):
        shape = (
            bare.flow.types[base.text].shape
            if base.op == "name" and base.text in bare.flow.types
            else ()
        )
        for axis, name in indices.items():
            size = shape[axis] if axis < len(shape) else bare.flow.data[name].bound("upper")
            if name not in bare.outcome_data:
                sizes[name] = sizes.get(name) or (size.text if size and size.op == "name" else None)
    return sizes


def _computations(bare: StanModel) -> Iterator[tuple[s.Expr, tuple[s.Guard, ...]]]:
    """Each expression that the program computes with or tests, and what encloses it."""
    program = bare.program
    blocks = (program.transformed_data, program.transformed_parameters, program.model)
    for statement, guards in s.leaves(sum((*blocks, program.generated_quantities), ())):
        tests = (guard for guard in guards if isinstance(guard, s.Expr))
        yield from ((expr, guards) for expr in (*s.expressions(statement), *tests))


def _as_number(name: str, expr: s.Expr) -> bool:
    """Whether a variable's value enters an expression, other than as a position or a length."""
    pending = [expr]
    while pending:
        node = pending.pop()
        if node.op == "name" and node.text == name:
            return True
        if node.op == "index":
            pending += [node.args[0], *(at for at in node.args[1:] if s.base_of(at) != name)]
        else:
            pending += node.args[:1] if node.op == "call" and node.text in _FILLERS else node.args
    return False


def _exchangeable(bare: StanModel, size: str) -> bool:
    """Whether the positions along a size are mere labels, so that any numbering is one model."""
    sized = {
        name: type
        for name, type in bare.flow.types.items()
        if any(size in each.names for each in type.shape)
    }
    if any(
        "ordered" in type.base
        or any(size in each.names and each.op != "name" for each in type.shape)
        for type in sized.values()
    ):
        return False
    for expr, guards in _computations(bare):
        loops = [g for g in guards if isinstance(g, s.For) and size in g.over.names]
        if any(
            [each.text for each in loop.over.args] != ["1", size] or _as_number(loop.variable, expr)
            for loop in loops
        ):
            return False
        for node in expr.walk():
            if node.op == "call" and node.text in _POSITIONAL and node.names & set(sized):
                return False
            if node.op == "index" and node.args[0].op == "name" and node.args[0].text in sized:
                for length, at in zip(sized[node.args[0].text].shape, node.args[1:], strict=False):
                    whole = at.op in ("none", "slice") and all(each == s.NONE for each in at.args)
                    by = s.base_of(at)
                    each_one = by in {loop.variable for loop in loops} or (
                        by in bare.flow.data and bare.flow.data[by].shape
                    )
                    if length.text == size and not (whole or each_one):
                        return False
    # A function of the author's could do anything with the positions.
    own = {function.name for function in bare.program.functions}
    calls = (node for expr, _ in _computations(bare) for node in expr.walk() if node.op == "call")
    return not any(call.text in own and call.names & set(sized) for call in calls)


def _category_count(bare: StanModel, size: str, data: Mapping[str, Any]) -> int | None:
    """The top category, where the size only sets the length of parameters and none is empty."""
    flow, parameters = bare.flow, s.declared(bare.program.parameters).values()
    bounded = [n for n, type in flow.data.items() if type.bound("upper") == s.name(size)]
    if (
        not any(size in length.names for type in parameters for length in type.shape)
        or len(bounded) != 1
        or bounded[0] not in data
        or flow.data[bounded[0]].base != "int"
        or any(_as_number(size, expr) for expr, _ in _computations(bare))
    ):
        return None
    seen, lowest = np.unique(data[bounded[0]]), flow.data[bounded[0]].bound("lower")
    # Counts start at zero, and nothing in them shows how high they could have gone.
    from_one = lowest is not None and lowest.text == "1"
    return len(seen) if from_one and np.array_equal(seen, np.arange(len(seen)) + 1) else None


def bind(
    bare: StanModel, source: Source, options: DataTable, name: str, outcomes: bool = True
) -> BoundProgram:
    """With `outcomes` false, the outcome is never read, and need not be there."""
    flow, indices = bare.flow, index_sizes(bare)
    skipped = set() if outcomes else bare.outcome_data
    if unknown := [key for key in (*options.columns, *options.constants) if key not in flow.data]:
        raise ReportError(
            f"[data] names {unknown[0]}, but the program's data are {', '.join(flow.data)}."
        )
    if isinstance(source, Dataset):
        return _Binder(bare, source, options, indices, skipped).bind()
    given = {
        key: value for key, value in {**source, **options.constants}.items() if key not in skipped
    }
    data = conform(given, flow, name, skipped)
    found = BoundProgram(StanModel(bare.program, bare.code, data))
    for index, size in indices.items():
        if data[index].ndim == 1 and data[index].size and data[index].min() > 0:
            numbers = range(1, int(data[size] if size in data else data[index].max()) + 1)
            levels = (
                options.levels.get(index)
                or options.levels.get(size or "")
                or tuple(map(str, numbers))
            )
            found.factors[index] = Factor(levels, data[index] - 1)
    for key, levels in options.levels.items():
        size = indices.get(key) or key
        if size not in data or np.ndim(data[size]) or data[size] != len(levels):
            raise ReportError(
                f"[data.levels] {key} should be a size or an index with {len(levels)} levels."
            )
        found.levels[size] = levels
    for condition in options.conditions:
        if np.ndim(data.get(condition, 0)) != 1:
            raise ReportError(
                f"[data] conditions names {condition}, which is no vector of the data."
            )
        found.factors.setdefault(condition, factor_of([f"{value:g}" for value in data[condition]]))
    return found


@dataclass
class _Binder:
    bare: StanModel
    table: Dataset
    options: DataTable
    indices: dict[str, str | None]
    skipped: set[str]

    def bind(self) -> BoundProgram:
        flow, rows_given = self.bare.flow, len(self.table.lines)
        data: dict[str, Any] = dict(self.options.constants)
        factors: dict[str, Factor] = {}
        levels: dict[str, tuple[str, ...]] = {}
        labels: dict[str, str] = {}
        groups: dict[str, Factor] = {}
        arrays = {name: type for name, type in flow.data.items() if type.shape and name not in data}
        origins = {name: tuple(self._columns(name)) for name in arrays if name not in self.skipped}
        used = [column for each in origins.values() for column in each]
        if self.options.missing == "drop":
            self.table = self.table.without_missing(used)
        table = self.table
        for name in (name for name in arrays if name in self.indices):
            column = self._columns(name)[0]
            factor = factors[column] = self._named(self._index(name, column), column)
            data[name] = factor.codes + 1
            if size := self.indices[name]:
                if levels.setdefault(size, factor.levels) != factor.levels:
                    raise ReportError(f"Two columns with different levels both index {size}.")
                groups[size] = factor
                data.setdefault(size, len(factor.levels))
        for name, type in arrays.items():
            rows = type.shape[0].text
            if name not in data and name not in self.skipped:
                columns = self._columns(name)
                if len(columns) > 1 and len(type.shape) == 1:
                    raise ReportError(f"[data.columns] gives several columns for {name}, a vector.")
                values = np.column_stack([table.numbers(column) for column in columns])
                values = self._by_group(values, groups[rows], name) if rows in groups else values
                data[name] = values[:, 0] if len(type.shape) == 1 else values
                if len(type.shape) == 2 and type.shape[1].op == "name":
                    data.setdefault(type.shape[1].text, len(columns))
                    levels.setdefault(type.shape[1].text, tuple(columns))
                elif name in self.bare.outcome_data and table.find(name) is None:
                    labels[name] = columns[0]
            if type.shape[0].op == "name":
                data.setdefault(rows, len(table.lines))
        for name in [name for name in flow.data if name not in data and name not in self.skipped]:
            value = self._scalar(name)
            if value is None and (value := _category_count(self.bare, name, data)) is None:
                raise ReportError(
                    f"The program needs {name}, which the table cannot give. Set it under"
                    " [data.constants]."
                )
            data[name] = value
        for condition in map(table.require, self.options.conditions):
            factors.setdefault(condition, self._named(self._factor(condition), condition))
        data = conform(data, flow, table.source, self.skipped)
        coded = {c: dict(table.labels[c]) for c in used if c in table.labels and c not in factors}
        stan = StanModel(self.bare.program, self.bare.code, data)
        return BoundProgram(
            stan, factors, levels, labels, origins, coded, rows_given - len(table.lines)
        )

    def _columns(self, name: str) -> list[str]:
        if name not in self.options.columns and self.table.find(name) is None:
            raise ReportError(
                f"{self.table.source} has no column for the program's {name}. Name one under "
                f"[data.columns]. The columns are {', '.join(list(self.table.cells)[:20])}."
            )
        return [self.table.require(column) for column in self.options.columns.get(name, (name,))]

    def _order(self, column: str) -> Sequence[str]:
        listed = self.options.levels.items()
        stated = next((levels for key, levels in listed if self.table.find(key) == column), ())
        codes = {label: code for code, label in self.table.labels.get(column, {}).items()}
        if not stated and column in self.table.orders and self.table.frame[column].dtype != float:
            present = set(self.table.cells[column])
            return [level for level in self.table.orders[column] if level in present]
        return [codes.get(level, level) for level in stated]

    def _named(self, factor: Factor, column: str) -> Factor:
        """Codes keep their positions, and take the file's labels if those tell them apart."""
        names = tuple(self.table.labels.get(column, {}).get(code) or code for code in factor.levels)
        return Factor(names, factor.codes) if len(set(names)) == len(names) else factor

    def _factor(self, column: str) -> Factor:
        return factor_of(self.table.text(column), self._order(column), column)

    def _given_size(self, index: str) -> int | None:
        if size := self.indices[index]:
            # Names are matched in any case, so the column t may be no value of T.
            column = self.table.find(next(iter(self.options.columns.get(size, ())), size))
            stated = column is not None and len(set(self.table.cells[column])) == 1
            given = self.options.constants.get(size, self._scalar(size) if stated else None)
            return int(given) if isinstance(given, int | float) else None
        upper = self.bare.flow.data[index].bound("upper")
        return int(upper.text) if upper and upper.text.isdigit() else None

    def _index(self, name: str, column: str) -> Factor:
        """Whole numbers keep their values, unless they are shown to be labels."""
        factor, size, given = self._factor(column), self.indices[name], self._given_size(name)
        numbers = [int(text) for text in map(whole_number, factor.levels) if text is not None]
        if self._order(column) or len(numbers) < len(factor.levels):
            return factor
        low, high = min(numbers), max(numbers)
        counted = any(_as_number(name, expr) for expr, _ in _computations(self.bare))
        labels = not counted and bool(size) and _exchangeable(self.bare, str(size))
        if given is None and labels:
            return factor
        if low > 0 and high <= (given or (_MOST_POSITIONS if low == 1 else 0)):
            spelt = dict(zip(numbers, factor.levels, strict=True))
            levels = tuple(spelt.get(at, str(at)) for at in range(1, (given or high) + 1))
            return Factor(levels, np.array(numbers)[factor.codes] - 1)
        # Years that follow on from each other, say, keep their spacing and name the positions.
        if not counted and len(numbers) == (given or high - low + 1):
            return factor
        raise ReportError(
            f"{self.table.source}: {column} runs from {low} to {high}, and it is not clear which "
            f"position of {size or 'the parameter'} each value means. Number them from 1 and set "
            "the size under [data.constants], or list the values in order under [data.levels]."
        )

    def _scalar(self, name: str) -> float | None:
        """A column with one value throughout."""
        if name not in self.options.columns and self.table.find(name) is None:
            return None
        values = self.table.numbers(self._columns(name)[0])
        return float(values[0]) if (values == values[0]).all() else None

    def _by_group(self, values: Any, group: Factor, name: str) -> Any:
        first = np.full((len(group.levels), values.shape[1]), np.nan)
        first[group.codes] = values
        if (first[group.codes] != values).any() or np.isnan(first).any():
            raise ReportError(f"The program has one {name} for each group, but the table does not.")
        return first


def variable_levels(found: BoundProgram) -> dict[str, tuple[tuple[str, ...] | None, ...]]:
    """Level names along each axis of each variable that has any."""
    program = found.stan.program
    stored = s.declared(
        (*program.parameters, *program.transformed_parameters, *program.generated_quantities)
    )
    axes = {
        name: tuple(found.levels.get(size.text) for size in type.shape)
        for name, type in stored.items()
    }
    return {name: each for name, each in axes.items() if any(each)}
