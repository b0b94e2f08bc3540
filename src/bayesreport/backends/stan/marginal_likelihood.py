"""A program's marginal likelihood, with every constant that sampling does without."""

import math
from dataclasses import replace

from bayesreport.backends.bridging import log_normaliser
from bayesreport.backends.refitter import Unconstrained
from bayesreport.backends.stan import engine
from bayesreport.backends.stan.derive import Deriver
from bayesreport.backends.stan.exactness import is_distribution, likelihood_bends, prior_bends
from bayesreport.backends.stan.priors import read_priors
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import NotDerivable
from bayesreport.language.printer import show_program
from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES, OWN_CONSTRAINT
from bayesreport.model.marginal import marginal
from bayesreport.model.notation import conventional
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


def _missing_constant(stan: StanModel, prior: Prior) -> float:
    """What must be added to a prior's own log density for it to integrate to 1 within
    its bounds."""
    whole = math.prod(stan.constants.shape(stan.flow.parameters[prior.variable]) or ())
    count = whole if prior.parameter == prior.variable else len(prior.covers) or 1
    form, (title, _, cut) = marginal(replace(prior, constraint=None)), conventional(prior)
    if prior.constraint and OWN_CONSTRAINT.get(prior.family) == prior.constraint:
        return 0
    if prior.constraint == "simplex" and prior.family == "flat" and prior.size:
        return count / prior.size * math.lgamma(prior.size)
    if (
        prior.constraint
        and "ordered" in prior.constraint
        and form
        and prior.size
        and count == whole
    ):
        return count / prior.size * math.lgamma(prior.size + 1) - count * math.log(form.mass)
    if not prior.constraint and form:
        return -count * math.log(form.upper - form.lower if prior.family == "flat" else form.mass)
    truncated = any(t.density and t.density.truncation for t in stan.priors_of(prior.variable))
    if not prior.constraint and prior.family in FAMILIES and not cut and not truncated:
        return count * math.log(2) * title.startswith("Half-")
    raise NotDerivable(Reason("not_normalisable", prior.parameter))


def log_marginal_likelihood(deriver: Deriver, chains: int) -> tuple[float, float]:
    """By bridge sampling, with its Monte Carlo error."""
    stan = deriver.stan
    priors = read_priors(stan)
    if improper := [prior.parameter for prior in priors if prior.proper is False]:
        raise NotDerivable(Reason("improper", improper[0]))
    # Whether each outcome's own density is normalised is tested below.
    bends = [*prior_bends(stan, priors), *likelihood_bends(stan, priors, stan.outcomes)]
    if bent := [name for bend in bends for name in bend.parameters]:
        raise NotDerivable(Reason("not_normalisable", bent[0]))
    # The mass that a censored value's bounds admit is its likelihood.
    constant = sum(
        _missing_constant(stan, prior) for prior in priors if prior.variable not in stan.latent
    )
    for outcome, terms in stan.outcomes.items():
        if stan.forms[outcome].weighted:
            raise NotDerivable(Reason("weighted_likelihood"))
        if not is_distribution(stan, outcome):
            if any(term.kind != "likelihood" for term in terms):
                raise NotDerivable(Reason("unnormalised_likelihood", outcome))
            deriver.support(outcome, trust_rng=False)  # Refuses what is not shown to sum to 1.
    constant += deriver.dropped_constant()
    value, error = log_normaliser(unconstrained(deriver, chains))
    if not math.isfinite(constant):
        raise NotDerivable(Reason("bridge_unsettled"))
    return value + constant, error


def unconstrained(deriver: Deriver, chains: int) -> Unconstrained:
    """The density is the engine's, which lacks the constants that sampling does without."""
    code, workers = (
        show_program(replace(deriver.stan.program, generated_quantities=())),
        deriver.workers,
    )
    found = workers.evaluate(engine.evaluate, code, deriver.data, deriver.values).result()

    def evaluate(points: Floats) -> Floats:
        return workers.evaluate(engine.constrain, code, deriver.data, points).result()[1]

    points = found.points.reshape(chains, -1, found.points.shape[1])
    return Unconstrained(points, found.log_density.reshape(chains, -1), evaluate)
