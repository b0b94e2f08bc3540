"""How each extra fit was made, and whether its own chains can be trusted."""

from dataclasses import dataclass

import numpy as np

from bayesreport.checks import convergence
from bayesreport.checks.effective_sample_size import shortfalls
from bayesreport.checks.finding import Finding, Status, not_run, verdict, worst
from bayesreport.checks.sampler import judge_divergences
from bayesreport.fits.fit import Settings
from bayesreport.jobs.request import Request
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis


@dataclass(frozen=True, kw_only=True)
class Health:
    """One fit's diagnostics in brief."""

    status: Status
    rhat: float
    ess: float
    divergences: int | None


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """One extra run. It has an error, or the rest."""

    request: Request
    method: str
    error: Reason | None = None
    pareto_k: float | None = None
    settings: Settings | None = None
    chains: int = 0
    length: int = 0
    health: Health | None = None
    retried: bool = False

    @property
    def usable(self) -> bool:
        """Whether its estimates may be compared with anything."""
        return self.health is not None and self.health.status != Status.FAIL


def health(analysis: Analysis) -> Health:
    """The rules of `convergence`, `sampler` and `effective_sample_size`, without their figures."""
    fit = analysis.fit
    if fit.settings.kind != "mcmc":
        return Health(status=Status.CAUTION, rhat=np.nan, ess=np.nan, divergences=None)
    mixing, divergent = convergence.mixing(analysis), fit.transitions.divergent
    least, low, very_low = shortfalls(analysis)
    ess = float(np.fmin.reduce(least))
    statuses = [mixing.status, verdict(fail=np.isnan(ess) or very_low.any(), caution=low.any())]
    if divergent is not None:
        statuses.append(judge_divergences(divergent > 0, analysis.limits))
    return Health(
        status=worst(statuses),
        rhat=mixing.largest.rhat if mixing.largest else np.nan,
        ess=ess,
        divergences=None if divergent is None else int((divergent > 0).sum()),
    )


def records(analysis: Analysis) -> dict[str, RunRecord]:
    """Every extra fit, by its key."""
    found = {}
    for run in analysis.study.runs:
        key, other = run.request.key, analysis.others.get(run.request.key)
        found[key] = RunRecord(
            request=run.request,
            method=run.method,
            error=run.error,
            pareto_k=run.pareto_k,
            retried=run.retried,
            settings=other.fit.settings if other else None,
            chains=other.fit.posterior.chains if other else 0,
            length=other.fit.posterior.length if other else 0,
            health=health(other) if other else None,
        )
    return found


def no_runs(analysis: Analysis) -> Finding:
    """The finding of a check that was given no extra fit."""
    return not_run("no_runs", analysis.study.gaps.get("runs"))
