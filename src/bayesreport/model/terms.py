"""What each parameter of a regression is, in the names of the data's columns."""

from dataclasses import dataclass
from typing import Literal

Form = Literal[
    "plain",
    "factor",
    "log",
    "square",
    "scaled",
    "polynomial",
    "spline",
    "smooth",
    "monotonic",
    "other",
]
Role = Literal[
    "intercept",
    "centred",
    "coefficient",
    "unpenalised",
    "threshold",
    "thresholds",
    "smooth_sd",
    "sd",
    "correlation",
    "deviations",
    "totals",
    "auxiliary",
    "residual_correlation",
]


@dataclass(frozen=True, kw_only=True)
class Mention:
    """How a formula uses a column."""

    form: Form
    text: str
    """As the formula has it."""
    columns: tuple[str, ...]
    size: int = 1
    """How many coefficients it takes."""
    levels: tuple[str, ...] = ()
    coding: Literal["treatment", "cells", "sum", "polynomial", "other"] | None = None
    reference: str | None = None
    by: str = ""
    """The column that a smooth is multiplied by, or has a curve for each level of."""


@dataclass(frozen=True)
class Part:
    """One factor of a term."""

    mention: Mention
    position: int = 0
    level: str | None = None


@dataclass(frozen=True, kw_only=True)
class Owner:
    """The parameter of the likelihood that a linear predictor is for."""

    outcome: str
    meaning: str = ""
    """A key of `terms.toml`. It is empty for the mean, or whatever the main formula is for."""
    category: str | None = None
    reference: str | None = None
    link: str = "identity"


@dataclass(frozen=True, kw_only=True)
class Term:
    """A quantity of the fit, a set of them, or the subject of a prior."""

    name: str
    role: Role
    owner: Owner
    parts: tuple[Part, ...] = ()
    """With none, it is of the intercept."""
    grouping: str = ""
    pair: tuple[str, ...] = ()
    """The categories about a threshold, the SDs of a correlation, or two correlated outcomes."""
    ratio: Literal["odds", "rate", "time", "mean"] | None = None
    """What its exponential is a ratio of."""


@dataclass(frozen=True)
class Varying:
    """The coefficients that vary by one grouping."""

    grouping: str
    terms: tuple[tuple[Mention, ...], ...]
    correlated: bool
    several: bool
    """A row belongs to several groups."""


@dataclass(frozen=True, kw_only=True)
class Outline:
    """One linear predictor, for the sentence that describes it."""

    owner: Owner
    intercept: bool
    terms: tuple[tuple[Mention, ...], ...]
    varying: tuple[Varying, ...]
    offset: str
    additions: dict[str, str]
    """How the author wrote the trials, weights, known errors, bounds or subset."""
