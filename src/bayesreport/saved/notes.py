"""What a saved fit holds that ArviZ has no place for. It is JSON in one attribute."""

import numpy as np
from pydantic import BaseModel

from bayesreport.fits.effects import Effect, Share
from bayesreport.fits.fit import Factor, Settings, Unlike
from bayesreport.model.description import Model

FORMAT = 1
ATTRIBUTE = "bayesreport"
STATISTICS = {
    "log_density": "lp",
    "log_proposal": "log_proposal",
    "divergent": "diverging",
    "tree_depth": "tree_depth",
    "at_max_depth": "reached_max_treedepth",
    "energy": "energy",
    "step_size": "step_size",
}
"""ArviZ's name for each of the sampler's columns."""
SIMULATED = {"posterior_predictive": "replicated", "prior_predictive": "prior_replicated"}


class Variable(BaseModel):
    """One variable of the posterior or the prior."""

    name: str
    stored: str
    """Its name in the file, which can hold no slash and cannot be that of a dimension."""
    axes: list[list[str]]
    absent: list[int]
    """The elements that only fill out its shape."""


class Column(BaseModel):
    """A factor."""

    levels: tuple[str, ...]
    codes: list[int]

    @property
    def factor(self) -> Factor:
        """As a fit holds it."""
        return Factor(self.levels, np.array(self.codes, np.intp))


class OutcomeNotes(BaseModel):
    """The fields of an `Outcome` that are not arrays."""

    name: str
    derived: bool
    own_log_lik: bool
    in_data_order: bool
    conditional: bool
    unlike: Unlike | None
    recensored: bool
    categories: tuple[str, ...]
    joint: tuple[str, ...]


class FitNotes(BaseModel):
    """The fields of a `Fit` that are not arrays."""

    settings: Settings
    model: Model | None
    labels: dict[str, str]
    phrases: dict[str, str]
    levels: dict[str, tuple[tuple[str, ...] | None, ...]]
    dimensions: dict[str, tuple[str, ...]]
    known_errors: bool


class EffectNotes(BaseModel):
    """The fields of `Effects` that need no model."""

    each: tuple[Effect, ...] = ()
    shares: tuple[Share, ...] = ()
    reported: tuple[str, ...] = ()
    probabilities: tuple[str, ...] = ()


class Notes(BaseModel):
    """The whole attribute."""

    format: int = FORMAT
    fit: FitNotes
    effects: EffectNotes = EffectNotes()
    posterior: list[Variable]
    prior: list[Variable]
    formulas: list[str]
    """The variables that the project's formulas added."""
    set_aside: list[str]
    """The variables of the source that are replicates, and so no quantities."""
    log_prior: dict[str, str]
    """By their names in the file, as are the outcomes."""
    outcomes: dict[str, tuple[OutcomeNotes, dict[str, Column]]]
    groupings: dict[str, Column]
    factors: dict[str, Column]
