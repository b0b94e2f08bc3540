"""What the extra runs need from a model, whichever software it is written for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.alterations import Alteration, LeftOut
from bayesreport.jobs.job import Job, Sampled
from bayesreport.jobs.request import Request
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model
from bayesreport.project.distributions import Changes
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """Draws from one set of priors, and the outcomes simulated from them."""

    request: Request | None = None
    """None for the priors that were used."""
    draws: Draws | None = None
    outcomes: Mapping[str, Floats] = field(default_factory=dict)
    chains: Fit | None = None
    """The fit behind the draws, where they are not independent."""
    error: Reason | None = None


@dataclass(frozen=True)
class Unconstrained:
    """A fit's draws on the sampler's scale, and the log density there, up to one constant."""

    points: Floats
    """Shaped (chain, draw, parameter)."""
    known: Floats
    """Shaped (chain, draw)."""
    evaluate: Callable[[Floats], Floats]


class Refitter(Protocol):
    """Each method may raise `NotDerivable`."""

    @property
    def model(self) -> Model:
        """The model under its own priors."""

    @property
    def levels(self) -> Mapping[str, tuple[tuple[str, ...] | None, ...]]:
        """The level names of its variables, as in `Fit`."""

    def job(self, changes: Changes, sampling: Sampling) -> Job:
        """A run under other priors."""

    def altered(self, alteration: Alteration, sampling: Sampling) -> Job:
        """A run under the model's own priors, with its density changed."""

    def held_out(self, sampled: Sampled, fold: LeftOut) -> Floats:
        """The log-likelihood of the terms that a run left out, shaped (term, chain, draw)."""

    def unconstrained(self, fit: Fit) -> Unconstrained:
        """With the density of the model as it stands, whichever run gave the draws."""

    def finish(self, sampled: Sampled, predictions: bool = False) -> Fit:
        """A job's result as a fit, with log-likelihood and replicates on request."""

    def log_ratio(self, fit: Fit, changes: Changes) -> Floats:
        """The log of the new prior density over the old at each draw, up to a constant."""

    def simulate(self, changes: Changes, count: int, seed: int) -> Simulation:
        """Draw from the priors, and simulate outcomes."""

    def log_marginal(self, fit: Fit, changes: Changes) -> tuple[float, float]:
        """The log marginal likelihood under the priors that `fit` was made with, and its error."""

    def replicates(self, fit: Fit, count: int) -> dict[str, Floats]:
        """Simulate each outcome from draws that were made elsewhere."""
