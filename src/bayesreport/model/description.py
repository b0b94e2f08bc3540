"""A model's priors, likelihood and structure."""

import re
from dataclasses import dataclass, field
from typing import Literal

from bayesreport.names import variable_of

Level = Literal["top", "hierarchical", "standardised"]
"""Fixed arguments; arguments that are parameters or each row's data; or the unit-scale part of a
hierarchical prior or a latent variable."""
Role = Literal["effect", "scale", "correlation", "other"]
Origin = Literal["program", "user", "default", "flat", "declared"]
Argument = float | str


@dataclass(frozen=True, kw_only=True)
class Prior:
    """The prior of one variable, or of those of its elements that share it."""

    parameter: str
    family: str
    """Stan's name for the distribution, or `flat`, or `unrecognised`."""
    arguments: dict[str, Argument] = field(default_factory=dict)
    lower: Argument | None = None
    upper: Argument | None = None
    proper: bool | None = True
    level: Level = "top"
    role: Role = "other"
    origin: Origin = "program"
    constraint: str | None = None
    """A joint constraint, such as `ordered` or `sum_to_zero_vector`."""
    size: int | None = None
    """The length of a jointly constrained vector, or the order of a matrix."""
    statement: str | None = None
    """The source's own words, where they could not be classified."""
    centred: bool = False
    """It is the prior of the intercept after the predictors are centred."""
    uncentred_terms: bool = False
    """Monotonic, imputed or category-specific terms were left out of that centring."""
    from_outcome: bool = False
    """Its arguments or bounds were computed from the outcome."""
    covers: tuple[str, ...] = ()
    """The fit's variables or quantities that it is the prior of, where not just `parameter`."""
    exact: bool = False
    """It is shown that nothing else in the model bears on the parameter before the data do, so
    that this density, with its bounds and constraint, is the marginal prior."""
    reshaped_by: tuple[str, ...] = ()
    """The terms or parameters that are known to change it, such as a potential."""
    rotated: bool = False
    """It is the prior of coefficients after a QR rotation, and not of those that are reported."""
    parameter_class: str | None = None
    """Its class, such as `b` or `sd`, under which the author can speak of all of them at once."""
    relative_to: str | None = None
    """It is the prior of the parameter divided by this one."""
    approximated: bool = False
    """The software sampled from an approximation to it."""
    autoscaled: bool = False
    """The software took its scale from the spread of the data."""
    power: float = 1
    """For a scale, the power of the SD that it is: 2 for a variance, -2 for a precision."""

    @property
    def fixed(self) -> bool:
        """Whether it sets the parameter to one value."""
        return (self.statement or "").startswith("constant(")

    @property
    def unevaluated(self) -> bool:
        """Whether an argument is given by a name, and not by its numbers."""
        texts = (each for each in self.arguments.values() if isinstance(each, str))
        return any(re.search(r"(?<![\d.])[^\W\d]", each) for each in texts)

    @property
    def names(self) -> tuple[str, ...]:
        """Those under which the author can speak of it."""
        return (self.parameter, self.variable, *filter(None, [self.parameter_class]))

    @property
    def variable(self) -> str:
        """The parameter's name without an index."""
        return variable_of(self.parameter)


@dataclass(frozen=True)
class Likelihood:
    """How one outcome is modelled. The family is None where it has no single name."""

    outcome: str
    family: str | None
    link: str | None = None
    censored: int | None = 0
    """How many observations are censored. None where some are, but the count is unknown."""
    missing: int = 0
    """How many values are missing, and estimated by the model."""
    reference: str | None = None
    """The category that the others are compared with."""
    success: str | None = None
    """The value of a binary outcome whose probability is modelled, where it is not 1."""
    other_links: dict[str, str] = field(default_factory=dict)
    """The link of each further parameter that has predictors of its own, such as `sigma`."""
    total_weight: float | None = None
    """The sum of the weights that multiply the terms of the log-likelihood."""

    def __post_init__(self) -> None:
        if self.success in ("1", "TRUE", "True"):
            object.__setattr__(self, "success", None)


@dataclass(frozen=True)
class Equation:
    """One line of the model, in LaTeX."""

    part: Literal["likelihood", "definition", "hierarchy", "prior"]
    latex: str


@dataclass(frozen=True)
class Symbol:
    """A symbol in the equations, and what it stands for."""

    text: str
    meaning: str
    """A key that the templates word."""
    subject: str = ""
    outcomes: tuple[int, ...] = ()
    """The outcomes, counted from 1, that it has this meaning for. Empty if it has no other."""


@dataclass(frozen=True)
class GroupEffect:
    """A variable with a value for each group, and the quantity that those values vary around."""

    variable: str
    overall: str | None = None
    deviation: bool = False
    """The values are centred on zero."""
    centres: dict[str, str] = field(default_factory=dict)
    """For each column of deviations, the quantity that turns them into the groups' own values."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """All that is known of the model behind a fit."""

    priors: tuple[Prior, ...] = ()
    likelihoods: tuple[Likelihood, ...] = ()
    joint: str | None = None
    """The family of the outcomes taken together, where their residuals are correlated."""
    equations: tuple[Equation, ...] = ()
    symbols: tuple[Symbol, ...] = ()
    complete: bool = False
    """The equations leave nothing out."""
    groups: tuple[GroupEffect, ...] = ()
    formulas: tuple[str, ...] = ()
    contrasts: dict[str, Literal["sum", "polynomial", "other"]] = field(default_factory=dict)
    """The factors whose coefficients are not differences from a reference level."""
    dropped: int = 0
    """The rows that the software left out for missing values, where it records them."""
    language: str | None = None
    code: str | None = None
    sampled: tuple[str, ...] | None = None
    """The variables that the sampler moves, less those with elements fixed by a constraint."""
    main: tuple[str, ...] = ()
    """The variables that a reader most likely wants, in order."""
    uninformed: tuple[str, ...] = ()
    """The parameters that nothing links to the likelihood."""
    reported_as: dict[str, str] = field(default_factory=dict)
    """The variable that a reader sees in place of each that is only a form for the sampler."""
    unclassified: tuple[str, ...] = ()
    """Terms of the density that are neither a recognised prior nor a likelihood."""

    def prior_of(self, quantity: str) -> Prior | None:
        """The most specific prior that applies to a scalar quantity."""
        for name in (quantity, variable_of(quantity)):
            for prior in self.priors:
                if name in (prior.covers or (prior.parameter,)):
                    return prior
        return None
