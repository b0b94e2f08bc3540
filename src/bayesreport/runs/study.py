"""Everything that the checks are given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bayesreport.backends.refitter import Refitter, Simulation
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.provenance import Consistency
from bayesreport.jobs.request import Request
from bayesreport.project.individuals import Numbering
from bayesreport.project.schema import Project
from bayesreport.reasons import Gaps, Reason


@dataclass(frozen=True)
class FirstTry:
    """The diagnostics of a main fit that failed them, and was sampled again."""

    rhat: float
    ess: float
    divergences: int | None


Tails = Mapping[tuple[str, float], tuple[float, float]]
"""By quantity and value: a log posterior density beyond the draws, and its error."""


@dataclass(frozen=True, kw_only=True)
class Folds:
    """Terms of cross-validation that come from refits."""

    method: Literal["loo", "kfold", "group"]
    elpd: Mapping[int, float]
    """By the term's position. Those of a fold that failed are absent."""
    count: int
    """How many fits were asked for."""
    group: str | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    """A request's fit, or why there is none."""

    request: Request
    fit: Fit | None = None
    method: Literal["sampled", "importance", "supplied"] = "sampled"
    pareto_k: float | None = None
    error: Reason | None = None
    refitter: Refitter | None = None
    """That of another model."""
    folds: Folds | Reason | None = None
    retried: bool = False
    """A first try failed its diagnostics."""
    tails: Tails = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Study:
    """The author's project, the main fit, and the extra fits."""

    project: Project
    fit: Fit
    provenance: Consistency | None = None
    gaps: Gaps = field(default_factory=dict)
    lasting: bool = True
    """The gaps would be the same on another try."""
    refitted: bool = False
    """The standard runs were asked for, and the model could make them."""
    fingerprint: str | None = None
    """Of the draws as they came, whatever program or project is given with them."""
    numbering: Numbering = field(default_factory=Numbering)
    unnumbered: Draws | None = None
    """The posterior under the names that the fit's regression uses."""
    runs: tuple[Run, ...] = ()
    simulations: tuple[Simulation, ...] = ()
    marginals: Mapping[str | None, tuple[float, float] | Reason] = field(default_factory=dict)
    """Log marginal likelihoods with their errors, or why there is none. None is the main fit."""
    folds: Folds | Reason | None = None
    tails: Tails = field(default_factory=dict)
    first_try: FirstTry | None = None
