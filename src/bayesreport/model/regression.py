"""A regression, in no software's terms. The `regression` package evaluates and prints it.

Text names a quantity of the fit. A function takes any rows of data, and gives a value for each.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from bayesreport.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

ORDINAL = ("cumulative", "sratio", "cratio", "acat")
Rows: TypeAlias = "pd.DataFrame"
ByRow: TypeAlias = Callable[[Rows], Floats]


@dataclass(frozen=True, eq=False)
class Variable:
    """A column of the data or an expression in some, as the columns that it gives a design."""

    label: str
    uses: tuple[str, ...]
    columns: ByRow
    """Shaped (row, column)."""
    suffixes: tuple[str, ...] = ("",)
    levels: tuple[str, ...] = ()
    """Those of a factor."""
    indicators: bool = False
    """Each column marks the level that its suffix names."""


@dataclass(frozen=True, eq=False)
class Column:
    """A product of variables' columns. With none, it is the intercept's."""

    parts: tuple[tuple[Variable, int], ...] = ()

    @property
    def name(self) -> str:
        """As R writes it."""
        names = (variable.label + variable.suffixes[i] for variable, i in self.parts)
        return ":".join(names) or "(Intercept)"


@dataclass(frozen=True, eq=False)
class Monotonic:
    """An ordered predictor whose steps share out its whole effect."""

    label: str
    uses: tuple[str, ...]
    shares: tuple[str, ...]
    steps: Callable[[Rows], Ints]
    """How many steps each row is above the lowest level."""


@dataclass(frozen=True, eq=False)
class Coefficient:
    """A population-level coefficient, and what it multiplies."""

    quantity: str
    column: Column
    monotonic: tuple[Monotonic, ...] = ()


@dataclass(frozen=True, eq=False)
class Smooth:
    """A penalised spline. Its basis has the unpenalised columns first."""

    label: str
    uses: tuple[str, ...]
    basis: ByRow
    unpenalised: tuple[str, ...]
    penalised: Mapping[str, tuple[str, ...]]
    """The weights that share each SD."""
    by: tuple[str, str] = ("", "")
    """The column that multiplies it, or the factor and the level that it belongs to."""

    @property
    def quantities(self) -> tuple[str, ...]:
        """One for each column of the basis."""
        return (*self.unpenalised, *(each for names in self.penalised.values() for each in names))


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups that rows belong to. Under multiple membership, a row has several."""

    name: str
    uses: tuple[str, ...]
    levels: tuple[str, ...]
    members: Callable[[Rows], Ints]
    """Positions among the levels, shaped (row, membership)."""
    weights: ByRow | None = None


@dataclass(frozen=True, eq=False)
class Deviation:
    """A coefficient that varies by group, about zero."""

    grouping: Grouping
    column: Column
    quantities: tuple[str, ...]
    """One for each level."""
    sd: str
    by_member: Variable | None = None
    """In place of `column`, a predictor with a value for each of a row's memberships."""


@dataclass(frozen=True, eq=False)
class Block:
    """Deviations of one grouping that are jointly normal."""

    deviations: tuple[Deviation, ...]
    correlations: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """By the positions of the pair, the lower first. Empty where they are independent."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    """The linear predictor of one parameter."""

    link: str
    coefficients: tuple[Coefficient, ...]
    offset: ByRow | None = None
    offset_label: str = ""
    smooths: tuple[Smooth, ...] = ()
    deviations: tuple[Deviation, ...] = ()
    centred: str | None = None
    """Where the prior is of the intercept with the predictors centred, that prior's name."""

    @property
    def intercept(self) -> str | None:
        """Its quantity."""
        plain = (c for c in self.coefficients if not c.column.parts and not c.monotonic)
        return next((each.quantity for each in plain), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Response:
    """One outcome and its likelihood."""

    name: str
    family: str
    """A key of `regression.families`."""
    parameters: Mapping[str, Predictor | str | float]
    observed: ByRow
    """A category is its position, from 1."""
    complements: tuple[str, ...] = ()
    """The parameters that the fit holds as one less the probability."""
    thresholds: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    """Of unordered categories, the `parameters` are in this order, with 0 for the reference."""
    trials: ByRow | None = None
    weights: ByRow | None = None
    errors: ByRow | None = None
    """Known standard errors, which add to `sigma` in quadrature."""
    censoring: ByRow | None = None
    """-1 for left, 0 for none, 1 for right and 2 for an interval."""
    until: ByRow | None = None
    """The upper end of an interval."""
    lower: ByRow | None = None
    upper: ByRow | None = None
    """The bounds of truncation, both included."""
    subset: ByRow | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    """How the author wrote each of those."""

    @property
    def predictors(self) -> dict[str, Predictor]:
        """The parameters that have one."""
        return {k: each for k, each in self.parameters.items() if isinstance(each, Predictor)}

    def own(self, rows: Rows) -> Rows:
        """The rows that it is modelled in."""
        return rows if self.subset is None else rows[self.subset(rows) != 0]


@dataclass(frozen=True, eq=False)
class Regression:
    """The outcomes, what ties them and their groups together, and the rows that were fitted."""

    responses: tuple[Response, ...]
    blocks: tuple[Block, ...]
    data: Rows
    residual_correlations: Mapping[tuple[int, int], str] = field(default_factory=dict)

    def predictors(self) -> Iterator[tuple[Response, str, Predictor]]:
        """Each, with its outcome and the name of its parameter."""
        for response in self.responses:
            yield from ((response, name, each) for name, each in response.predictors.items())
