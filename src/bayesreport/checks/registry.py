"""The checks, in the order of the checklist. A new check is registered here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bayesreport.checks import (
    approximation,
    convergence,
    effect_priors,
    effective_sample_size,
    histograms,
    longer_run,
    model_sensitivity,
    plausibility,
    posterior_predictive,
    prior_predictive,
    provenance,
    sampler,
    variance_priors,
)
from bayesreport.checks.finding import Finding
from bayesreport.jobs.request import Request
from bayesreport.results.analysis import Analysis


@dataclass(frozen=True)
class Check:
    """Its wording, and the figures that it draws, are in the template `checks/ID.md.j2`."""

    id: str
    section: Literal["model", "computation", "fit", "sensitivity", "results", "reporting"]
    """The part of the appendix that reports it."""
    run: Callable[[Analysis], Finding | None] | None = None
    """None for a check of what the author wrote. Those run last, and compute no statistic."""
    follow_up: Callable[[Analysis], Sequence[Request]] = lambda _: ()
    """The further runs that it needs, once it has seen the planned ones."""


CHECKS = [
    Check("provenance", "model", provenance.check),
    Check("priors", "model"),
    Check("prior_predictive", "model", prior_predictive.check),
    Check("convergence", "computation", convergence.check),
    Check("sampler", "computation", sampler.check),
    Check("approximation", "computation", approximation.check),
    Check("longer_run", "computation", longer_run.check, longer_run.follow_up),
    Check("histograms", "computation", histograms.check),
    Check("effective_sample_size", "computation", effective_sample_size.check),
    Check("plausibility", "results", plausibility.check),
    Check("posterior_predictive", "fit", posterior_predictive.check),
    Check("variance_priors", "sensitivity", variance_priors.check),
    Check("effect_priors", "sensitivity", effect_priors.check),
    Check("model_sensitivity", "sensitivity", model_sensitivity.check),
    Check("reporting", "reporting"),
]


def check_ids(section: str | None = None) -> list[str]:
    """All of them, or those of one section."""
    return [check.id for check in CHECKS if section in (None, check.section)]


def follow_up_runs(analysis: Analysis) -> list[Request]:
    """What any check still needs."""
    return [request for check in CHECKS for request in check.follow_up(analysis)]
