"""Everything that the checks are given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.project.distributions import Changes
from bayesreport.project.schema import Project
from bayesreport.stan.provenance import Comparison
from bayesreport.stats.arrays import Floats

Purpose = Literal["longer", "variance", "effect", "model", "candidate"]
Recipe = Literal[
    "listed", "longer", "halved", "doubled", "diffuse", "family", "on_sd", "peaked", "proper"
]


@dataclass(frozen=True, kw_only=True)
class Request:
    """One extra run that is wanted. It holds no label, so that a label can change freely."""

    key: str
    purpose: Purpose
    recipe: Recipe = "listed"
    position: int = 0
    """Where a listed run stands in its list, or how many times longer a longer run is."""
    changes: Changes = ()


@dataclass(frozen=True, kw_only=True)
class Run:
    """A request's fit, or why there is none."""

    request: Request
    fit: Fit | None = None
    method: Literal["sampled", "importance", "supplied"] = "sampled"
    pareto_k: float | None = None
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """Draws from one set of priors, and the outcomes simulated from them."""

    request: Request | None = None
    """None for the priors that were used."""
    draws: Draws | None = None
    outcomes: Mapping[str, Floats] = field(default_factory=dict)
    chains: Fit | None = None
    """The fit behind the draws, where they are not independent."""
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Study:
    """The author's project, the main fit, and the extra fits."""

    project: Project
    fit: Fit
    provenance: Comparison | None = None
    gaps: Mapping[str, str] = field(default_factory=dict)
    """Why the `program`, `log_lik`, `loo`, `replicates` or `runs` could not be had."""
    refitted: bool = False
    """The standard runs were asked for, and the model could make them."""
    fingerprint: str | None = None
    """Of the draws as they came, whatever program or project is given with them."""
    numbered: tuple[str, ...] = ()
    """The groupings whose levels go by number, because they may be people."""
    runs: tuple[Run, ...] = ()
    simulations: tuple[Simulation, ...] = ()
    marginals: Mapping[str | None, tuple[float, float] | str] = field(default_factory=dict)
    """Log marginal likelihoods with their errors, or why there is none. None is the main fit."""
