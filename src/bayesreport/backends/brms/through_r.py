"""Complete a brms fit through the user's own R. Only on request: loading can run code."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from bayesreport.backends.brms.data import category_values
from bayesreport.backends.brms.formula import Response, responses
from bayesreport.backends.brms.refitter import BrmsRefitter, InProgram
from bayesreport.backends.r.calls import argument, deparse, head
from bayesreport.backends.r.stanfit import FitInR
from bayesreport.backends.stan.binding import BoundProgram
from bayesreport.backends.stan.data import conform
from bayesreport.backends.stan.flow import Flow
from bayesreport.backends.stan.refitter import StanRefitter
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.categories import recoded
from bayesreport.fits.fit import Fit, Outcome
from bayesreport.fits.log_prior import marginal_log_prior
from bayesreport.jobs.execution import Runner
from bayesreport.language.parser import parse_program
from bayesreport.rdata.objects import R
from bayesreport.rdata.rds import read_rds
from bayesreport.reasons import Gaps, Reason
from bayesreport.stats.arrays import Floats
from bayesreport.stats.predictive import REPLICATES

_INVERTED = ("gaussian", "student", "lognormal", "gamma", "weibull", "exponential", "beta")


def _ask_r(path: Path, member: str) -> R:
    if (program := shutil.which("Rscript")) is None:
        raise NotDerivable(Reason("no_r"))
    with tempfile.TemporaryDirectory() as scratch:
        result, script = Path(scratch, "result.rds"), Path(__file__).with_name("bridge.R")
        line = [program, str(script), str(path.resolve()), str(result), str(REPLICATES), member]
        done = subprocess.run(line, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        if done.returncode or not result.exists():
            absent = b"no package called" in done.stderr
            raise NotDerivable(Reason("no_brms") if absent else Reason("brms_failed"))
        return read_rds(result)


def _array(value: R) -> Floats | None:
    shape = [int(size) for size in value.attribute("dim").value] or [-1]
    return value.value.astype(float).reshape(shape, order="F") if value.kind == "numbers" else None


def _log_lik(given: R, response: Response, fit: Fit) -> Floats | Reason:
    """Shaped (observation, chain, draw), or the reason that there is none."""
    # In other structures each term is given all the rest, and their sum is not the likelihood.
    sequential = not response.old_autocorrelation and all(
        head(term) in ("ar", "ma", "arma", "car")
        and deparse(argument(term, "cov")) in ("NULL", "FALSE")
        for term in response.autocorrelations
    )
    if not sequential:
        return Reason("correlated_observations")
    if response.measured_with_error:
        return Reason("true_values")
    if (values := _array(given)) is None:
        return Reason("brms_no_log_lik")
    return values.T.reshape(-1, fit.posterior.chains, fit.posterior.length)


def _truncated_alike(replicated: Floats, response: Response, data: R, suffix: str) -> bool:
    """brms inverts the distribution function of these families, and only approximates the rest."""
    low, high = (_array(data[side + suffix]) for side in ("lb", "ub"))
    return (
        response.kind in _INVERTED
        and bool((replicated >= (-np.inf if low is None else low)).all())
        and bool((replicated <= (np.inf if high is None else high)).all())
    )


def _outcome(outcome: Outcome, given: R, source: InProgram, data: R) -> Outcome:
    """With brms's replicates, where they are like the data."""
    observed, replicated = _array(given["observed"]), _array(given["replicated"])
    if observed is None:
        return replace(outcome, derived=True)
    unlike, response = outcome.unlike, source.response
    if replicated is not None and replicated.shape[1:] != observed.shape:
        replicated = None
    if unlike == "truncated" and replicated is not None:
        unlike = None if _truncated_alike(replicated, response, data, source.suffix) else unlike
    if unlike or response.measured_with_error:
        replicated = None
    return replace(
        outcome,
        observed=recoded(np.where(np.isfinite(observed), observed, np.nan), source.categories),
        replicated=None
        if replicated is None
        else np.ascontiguousarray(recoded(replicated, source.categories).T),
        factors={
            name: each for name, each in outcome.factors.items() if len(each.codes) == len(observed)
        },
        derived=True,
        unlike=unlike,
    )


def _outcomes(
    fit: Fit, given: R, sources: Mapping[str, InProgram], gaps: Gaps
) -> Iterator[Outcome]:
    joint = bool(fit.model and fit.model.joint)
    for own, each in zip(fit.outcomes, given["outcomes"].value, strict=True):
        response = sources[own.name].response
        outcome = _outcome(own, each, sources[own.name], given["data"])
        if outcome.replicated is None and not outcome.unlike:
            gaps["replicates"] = Reason("brms_no_replicates")
        if joint:
            yield outcome
        elif isinstance(terms := _log_lik(each["log_lik"], response, fit), Reason):
            gaps["log_lik"] = terms
            yield outcome
        else:
            if "mi" in response.additions and outcome.observed is not None:
                terms = terms[~np.isnan(outcome.observed)]
            yield replace(outcome, log_lik=terms, own_log_lik=not outcome.conditional)
    if not joint:
        return
    each_response = [source.response for source in sources.values()]
    terms = _log_lik(given["joint"], each_response[0], fit)
    if any("mi" in response.additions or response.autocorrelated for response in each_response):
        gaps["log_lik"] = Reason("incomplete_rows")
    elif isinstance(terms, Reason):
        gaps["log_lik"] = terms
    else:
        unlike = next((own.unlike for own in fit.outcomes if own.unlike), None)
        yield Outcome(name=" and ".join(sources), log_lik=terms, joint=(*sources,), unlike=unlike)


def _sources(stored: R) -> dict[str, InProgram]:
    every = responses(stored)
    return {
        each.name: InProgram(
            each,
            f"_{each.form['resp'].first}" * (len(every) > 1),
            category_values(stored["data"], each),
        )
        for each in every
    }


def complete_in_r(
    fit: FitInR, runner: Runner, sampler: str, gaps: Gaps
) -> tuple[Fit, BrmsRefitter | Reason]:
    """The fit with its log-likelihood and replicates, and a refitter or the reason for none.

    What else cannot be had is noted in `gaps`.
    """
    if any(outcome.unlike == "imputed" for outcome in fit.outcomes):
        raise NotDerivable(Reason("first_imputation"))
    runner.progress.stage("Asking brms for predictions")
    given, sources = _ask_r(fit.path, fit.member), _sources(fit.stored)
    fit = replace(
        fit,
        outcomes=tuple(_outcomes(fit, given, sources, gaps)),
        log_prior={name: each for name, each in marginal_log_prior(fit).items() if np.ptp(each)},
    )
    if not given["names"].value:
        return fit, Reason("brms_no_names")
    try:
        code = given["code"].first
        program = parse_program(code)
        data = conform(
            {name: _array(given["data"][name]) for name in given["data"].names},
            Flow(program),
            "brms",
        )
    except ReportError:
        return fit, Reason("brms_unread")
    inner = StanRefitter(BoundProgram(StanModel(program, code, data)), runner, sampler)
    return fit, BrmsRefitter(
        inner,
        fit,
        dict(zip(given["names"]["brms"].value, given["names"]["stan"].value, strict=True)),
        sources,
    )
