"""What its regression adds to a brms fit."""

import re
from dataclasses import replace

from bayesreport.backends.brms.regression import describe_regression
from bayesreport.backends.protocol import LoadedFit
from bayesreport.backends.r.stanfit import FitInR
from bayesreport.backends.regressions import completion
from bayesreport.backends.regressions.self_check import by_density
from bayesreport.errors import NotDerivable
from bayesreport.jobs.execution import Runner
from bayesreport.rdata.objects import MALFORMED
from bayesreport.reasons import Reason
from bayesreport.regression.parameters import Parameters

_PARAMETERS = re.compile(r"(b|bs|bsp|bcs|sd|sds|cor|r|simo|s)_(?!\d)")
"""With a number next, it is the program's own copy of a parameter."""


def complete_brms(fit: FitInR, runner: Runner, sampler: str) -> LoadedFit:
    """A model with any parameter that the regression lacks is not put to the test."""
    try:
        regression, differing = describe_regression(fit.stored, fit.posterior)
        known = Parameters(regression).keys
        for key in fit.posterior.keys:
            if _PARAMETERS.match(key.name) and key.name not in known:
                raise NotDerivable(Reason("unknown_term", f"the term behind {key.variable}"))
        found = replace(by_density(regression, fit), stored_differ=differing)
    except NotDerivable as refusal:
        return completion.undescribed(fit, refusal.reason)
    except MALFORMED:
        return completion.undescribed(fit, Reason("unfamiliar_fit"))
    return completion.complete(fit, regression, found, runner, sampler)
