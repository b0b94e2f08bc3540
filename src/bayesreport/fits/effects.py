"""What each of a fit's effects is. Their draws are among its quantities."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from bayesreport.fits.expectation import Expectation, Groups
from bayesreport.reasons import Reason

Kind = Literal[
    "mean",
    "difference",
    "ratio",
    "odds_ratio",
    "step",
    "step_ratio",
    "interaction",
    "interaction_ratio",
]
EFFECT_NAME = re.compile(
    rf"\b(\w+_)?(({'|'.join(get_args(Kind))})_\w+|overall_mean\w*|R2_*|ICC_*)\b"
)
"""What the variable of an effect could be called."""


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A mean outcome, or a comparison of such means."""

    name: str = ""
    """Its name as a quantity."""
    outcome: str
    predictor: str | None = None
    """None for the mean of the rows as they were observed."""
    kind: Kind = "mean"
    level: str | None = None
    reference: str | None = None
    step: float | None = None
    given: Mapping[str, str] = field(default_factory=dict)
    given_reference: str | None = None
    """An interaction compares the effect at `given` with that at this level."""
    groups: Groups = None
    category: str | None = None

    @property
    def place(self) -> tuple[str, ...]:
        """The indices in its name."""
        parts = (self.level, *self.given.values(), self.category)
        return tuple(each for each in parts if each is not None)

    @property
    def null(self) -> int:
        """Its value where what is compared is equal."""
        return int(self.kind.endswith("ratio"))


@dataclass(frozen=True)
class Share:
    """A share of an outcome's variance."""

    name: str
    kind: Literal["r2", "icc", "latent_icc"]
    outcome: str


@dataclass(frozen=True)
class NoEffect:
    """Why a column has none, or with no column, why the model has none."""

    predictor: str | None
    why: Reason


@dataclass(frozen=True)
class Effects:
    """All that was derived from the expected outcomes."""

    each: tuple[Effect, ...] = ()
    shares: tuple[Share, ...] = ()
    reported: tuple[str, ...] = ()
    """The names of those that the prose leads with, and the sensitivity analyses judge."""
    withheld: tuple[NoEffect, ...] = ()
    expectations: tuple[Expectation, ...] = ()
    """With the structure that was established, and only the predictors that have effects."""
    probabilities: tuple[str, ...] = ()
    """The outcomes whose means are probabilities."""

    @property
    def names(self) -> frozenset[str]:
        """Of all the quantities that were added."""
        return frozenset((*(e.name for e in self.each), *(s.name for s in self.shares)))

    @property
    def units(self) -> dict[str, str | None]:
        """By name. Probabilities are printed in percent."""
        return {
            each.name: None
            if each.null or each.outcome not in self.probabilities
            else "percent"
            if each.kind == "mean"
            else "percentage points"
            for each in self.each
        }
