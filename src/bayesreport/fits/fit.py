"""A fit: its draws, and whatever else its source recorded. None means not recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bayesreport.fits.draws import Draws
from bayesreport.fits.effects import Effects
from bayesreport.fits.expectation import Expectation
from bayesreport.model.description import Model
from bayesreport.model.regression import Regression
from bayesreport.reasons import Reason
from bayesreport.roles import Stated
from bayesreport.stats.arrays import Bools, Floats, Ints
from bayesreport.stats.psis import PointwiseLoo

Unlike = Literal["censored", "truncated", "weighted", "imputed"]


@dataclass(frozen=True)
class Software:
    """A program that took part in making a fit."""

    name: str
    version: str | None = None


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How the draws were made."""

    kind: Literal["mcmc", "fixed_parameters", "approximation", "particles", "walkers"] = "mcmc"
    """Only `mcmc` means independent Markov chains."""
    algorithm: str | None = None
    steps: tuple[str, ...] = ()
    """The samplers of a `compound` algorithm."""
    imputations: int = 1
    """The chains are this many equal blocks, each fitted to another imputed data set."""
    software: tuple[Software, ...] = ()
    """The sampler first, then the interfaces to it."""
    warmup: int | None = None
    thin: int | None = None
    seed: int | tuple[int, ...] | None = None
    adapted: bool | None = None
    target_accept: float | None = None
    max_depth: int | None = None
    metric: str | None = None
    seconds: Stated[float | None] = None
    declared: Stated[tuple[str, ...]] = ()
    """The settings that come from the author and not from the fit."""
    inferred: tuple[str, ...] = ()
    """The settings that the fit suggests and does not record. A declaration overrules them."""

    @property
    def programs(self) -> tuple[str, ...]:
        """The software's names."""
        return tuple(each.name for each in self.software)


@dataclass(frozen=True, kw_only=True)
class Transitions:
    """The sampler's own columns, each shaped (chain, draw)."""

    log_density: Floats | None = None
    log_proposal: Floats | None = None
    """The density of an approximation at its own draws."""
    divergent: Floats | None = None
    tree_depth: Floats | None = None
    at_max_depth: Floats | None = None
    energy: Floats | None = None
    step_size: Floats | None = None


@dataclass(frozen=True)
class Factor:
    """A grouping of the observations."""

    levels: tuple[str, ...]
    codes: Ints
    """Each observation's level, from 0."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One response variable and what the model makes of it."""

    name: str
    observed: Floats | None = None
    log_lik: Floats | None = None
    """Shaped (observation, chain, draw)."""
    replicated: Floats | None = None
    """Shaped (observation, replicate). The replicates come from evenly spaced draws."""
    prior_replicated: Floats | None = None
    stored_loo: PointwiseLoo | None = None
    factors: Mapping[str, Factor] = field(default_factory=dict)
    derived: bool = False
    """The replicates were worked out from the model, and not stored with the fit."""
    own_log_lik: bool = True
    in_data_order: bool = True
    conditional: bool = False
    """Each observation's distribution depends on other observed values, as in a time series."""
    unlike: Unlike | None = None
    """What was done to the data and cannot be done to replicates, so that none are compared."""
    recensored: bool = False
    """The replicates are censored, at limits that were estimated where the data lack them."""
    survival: tuple[Bools, Floats] | None = None
    """Under right-censoring, which values are exact, and a few replicates before censoring."""
    categories: tuple[str, ...] = ()
    """The names that the values 1, 2, … stand for, where they are not numbers themselves."""
    joint: tuple[str, ...] = ()
    """The outcomes whose joint log-likelihood this holds. It then has no values of its own."""

    @property
    def aligned(self) -> bool:
        """Whether each observation has a log-likelihood and replicates from the same draws."""
        if self.log_lik is None or self.replicated is None:
            return False
        same_draws = self.derived or self.replicated.shape[1] == self.log_lik[0].size
        # Derived terms follow the program's loops, and stored arrays their own indices.
        same_order = self.derived != self.own_log_lik or self.in_data_order
        return same_draws and same_order and len(self.log_lik) == len(self.replicated)


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Retained draws only: no reader lets warmup through."""

    posterior: Draws
    settings: Settings = field(default_factory=Settings)
    transitions: Transitions = field(default_factory=Transitions)
    outcomes: tuple[Outcome, ...] = ()
    prior: Draws | None = None
    log_prior: Mapping[str, Floats] = field(default_factory=dict)
    """Each parameter's log prior density, shaped (chain, draw)."""
    prior_only: bool = False
    """The likelihood was switched off."""
    model: Model | None = None
    regression: Regression | None = None
    """Only one that was checked against the draws, and under their names as they were read."""
    expectations: tuple[Expectation, ...] | Reason = ()
    """One for each outcome, or why a model that may have predictors gives none."""
    effects: Effects = field(default_factory=Effects)
    labels: Mapping[str, str] = field(default_factory=dict)
    """Readable names for quantities, where the source implies them."""
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What the file of data calls the codes of a numerical column."""
    phrases: Mapping[str, str] = field(default_factory=dict)
    """The same as noun phrases with their article, which can stand in a sentence."""
    levels: Mapping[str, tuple[tuple[str, ...] | None, ...]] = field(default_factory=dict)
    """Names for the positions along each axis of a variable, where its indices are numbers."""
    groupings: Mapping[str, Factor] = field(default_factory=dict)
    """Each column that puts rows into groups with parameters of their own, with its levels spelt
    as in the names of quantities."""
    factors: Mapping[str, Factor] = field(default_factory=dict)
    """The same for each column whose levels are written into the names of coefficients."""
    dimensions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The name of each axis of a variable, where the source has one."""
    known_errors: bool = False
    """Each row is an estimate with a known standard error, as in a meta-analysis."""
