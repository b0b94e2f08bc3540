"""A `brmsfit`, with no R."""

from dataclasses import replace

from bayesreport.backends.brms import data as brms_data
from bayesreport.backends.brms.formula import brms_key, responses
from bayesreport.backends.brms.labels import labels
from bayesreport.backends.brms.model import describe
from bayesreport.backends.r.stanfit import number, read_draws, read_settings, software
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.fit import Fit, Software
from bayesreport.rdata.objects import R


def _software(fit: R) -> tuple[Software, ...]:
    versions = fit["version"]
    brms = software("brms", versions["brms"])
    if fit["backend"].first != "cmdstanr":
        return software("RStan", versions["rstan"]), brms
    return software("Stan", versions["cmdstan"]), brms, software("CmdStanR", versions["cmdstanr"])


def read_brms(fit: R, source: str) -> Fit:
    """Only the draws, settings, model and data are looked at."""
    draws = read_draws(fit["fit"], source, brms_key)
    imputations = _imputations(fit, draws.chains)
    settings = read_settings(fit["fit"], _software(fit), fit["algorithm"].first)
    read = fit_from_columns(draws, replace(settings, imputations=imputations or 1), source)
    each = responses(fit)
    return replace(
        read,
        model=describe(fit, read.posterior),
        phrases=labels(fit, read.posterior),
        outcomes=tuple(brms_data.outcome(fit, response, imputations != 1) for response in each),
        groupings=brms_data.groupings(fit),
        factors=brms_data.factors(fit, read.posterior),
        known_errors=any("se" in response.additions for response in each),
        prior_only=fit["prior"].attribute("sample_prior").first == "only",
    )


def _imputations(fit: R, chains: int) -> int | None:
    """`brm_multiple` numbers each data set's chains afresh. None where the numbers do not tell."""
    if "brmsfit_multiple" not in fit.attribute("class").value:
        return 1
    runs = fit["fit"].attribute("stan_args").value
    numbers = [number(run["chain_id"]) or number(run["id"]) for run in runs]
    own = list(dict.fromkeys(numbers))
    count = len(fit["rhats"].value[0].value) if fit["rhats"].value else 0
    if not count and own and None not in own and numbers == own * (chains // len(own)):
        count = chains // len(own)
    return count if count and chains % count == 0 else None
