"""Does a regression, with its priors, give the log density that the sampler recorded?"""

import numpy as np

from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit
from bayesreport.fits.provenance import COMPARED_DRAWS, SHAKES, Consistency, with_densities
from bayesreport.model.regression import Regression
from bayesreport.reasons import Reason
from bayesreport.regression.density import log_density
from bayesreport.regression.design import Sample
from bayesreport.regression.parameters import Parameters
from bayesreport.stats.arrays import spread_out
from bayesreport.stats.rounding import shaken, stored_digits


def by_density(regression: Regression, fit: Fit) -> Consistency:
    """Of several imputations, only the first has its data stored."""
    parameters, draws, recorded = Parameters(regression), fit.posterior, fit.transitions.log_density
    if recorded is None or fit.settings.kind != "mcmc" or fit.model is None:
        raise NotDerivable(Reason("no_log_density"))
    if absent := [name for name in parameters.keys if name not in draws]:
        raise NotDerivable(Reason("not_stored", Key.parse(absent[0]).variable))
    chosen = spread_out(recorded.size // fit.settings.imputations, COMPARED_DRAWS)
    values, rng = Sample(draws, chosen)(list(parameters.keys)), np.random.default_rng(0)
    digits = max(map(stored_digits, values[:5]))
    copies = np.stack([values, *(shaken(values, digits, rng) for _ in range(SHAKES))], axis=1)
    batch = Draws.of((draws.keys[draws.positions[name]] for name in parameters.keys), copies)
    computed = log_density(parameters, fit.model, Sample.of(batch), fit.prior_only)
    computed = computed.reshape(1 + SHAKES, -1)
    found = with_densities(
        Consistency(draws=len(chosen), in_fit=True), computed, recorded.ravel()[chosen], digits
    )
    if found.untested:
        raise NotDerivable(found.untested)
    return found
