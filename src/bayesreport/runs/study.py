"""Everything that the checks are given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bayesreport.backends.refitter import Simulation
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.provenance import Consistency
from bayesreport.jobs.request import Request
from bayesreport.project.individuals import Numbering
from bayesreport.project.schema import Project
from bayesreport.reasons import Gaps, Reason


@dataclass(frozen=True, kw_only=True)
class Run:
    """A request's fit, or why there is none."""

    request: Request
    fit: Fit | None = None
    method: Literal["sampled", "importance", "supplied"] = "sampled"
    pareto_k: float | None = None
    error: Reason | None = None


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
