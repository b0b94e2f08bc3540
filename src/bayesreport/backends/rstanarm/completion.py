"""What its regression adds to an rstanarm fit."""

from contextlib import suppress
from dataclasses import replace

from bayesreport.backends.protocol import LoadedFit
from bayesreport.backends.r.frames import columns_of, conditions
from bayesreport.backends.r.stanfit import FitInR, read_draws
from bayesreport.backends.regressions import completion
from bayesreport.backends.regressions.self_check import by_density
from bayesreport.backends.rstanarm.names import brackets, key_of, plain
from bayesreport.backends.rstanarm.reader import model_frame
from bayesreport.backends.rstanarm.regression import describe_regression, stored_agree
from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Outcome
from bayesreport.fits.provenance import Consistency
from bayesreport.jobs.execution import Runner
from bayesreport.rdata.objects import MALFORMED
from bayesreport.reasons import Reason

_UNSHIFTED = {"identity": ("gaussian",), "log": ("gaussian", "poisson", "negbinomial", "gamma")}
_UNSHIFTED |= dict.fromkeys(("logit", "probit", "cloglog", "cauchit"), ("binomial", "bernoulli"))
"""Under any other link, rstanarm shifts the intercept to keep every mean in range."""


def _without_new_levels(fit: FitInR) -> FitInR:
    """rstanarm samples a deviation for one unseen level of each grouping, and counts it."""
    terms, density = brackets(fit.stored), fit.transitions.log_density
    if not terms or density is None:
        return fit
    draws = read_draws(fit.stored["stanfit"], "", lambda name: key_of(name, list(fit.groupings)))
    for term in terms:
        for coef, sd in zip(term.coefs, term.sds, strict=True):
            if (name := f"r_{term.group}[_NEW_{term.group},{plain(coef)}]") in draws:
                density = density + (draws[name] / fit.posterior[sd]) ** 2 / 2
    return replace(fit, transitions=replace(fit.transitions, log_density=density))


def complete_rstanarm(fit: FitInR, runner: Runner, sampler: str) -> LoadedFit:
    """The stored fitted values are always compared, and the log density where it can be rebuilt."""
    try:
        regression, differing = describe_regression(fit.stored, fit.posterior)
        (response,) = regression.responses
        if response.family not in _UNSHIFTED.get(link := response.predictors["mu"].link, ()):
            raise NotDerivable(Reason("unknown_link", f"{link} as rstanarm has it in this family"))
        agree = stored_agree(fit.stored, regression, fit.posterior)
    except NotDerivable as refusal:
        return completion.undescribed(fit, refusal.reason)
    except MALFORMED:
        return completion.undescribed(fit, Reason("unfamiliar_fit"))
    found = Consistency(in_fit=True)
    # A Laplace prior is sampled as a mixture, whose weights are not stored.
    if fit.model and all(prior.family != "double_exponential" for prior in fit.model.priors):
        with suppress(NotDerivable):
            found = by_density(regression, _without_new_levels(fit))
    differ = (*differing, *(name for name, same in agree.items() if not same))
    columns = dict(list(columns_of(model_frame(fit.stored)).items())[1:])
    columns = {name: each for name, each in columns.items() if not name.startswith("(")}
    outcome = Outcome(name=response.name, factors=conditions(columns, list(fit.groupings)))
    return completion.complete(
        replace(fit, outcomes=(outcome,)),
        regression,
        replace(found, stored=tuple(agree), stored_differ=differ),
        runner,
        sampler,
    )
