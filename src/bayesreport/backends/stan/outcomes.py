"""The outcomes of a Stan fit: the program's own arrays where they are right, or derived ones."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from bayesreport.backends.stan import stored
from bayesreport.backends.stan.binding import BoundProgram
from bayesreport.backends.stan.derive import Deriver
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import NotDerivable
from bayesreport.fits.columns import flattened
from bayesreport.fits.fit import Fit, Outcome
from bayesreport.language import syntax as s
from bayesreport.reasons import Gaps, Reason, lacking
from bayesreport.stats.arrays import Floats
from bayesreport.stats.predictive import replicate_count

_PARTIAL = Reason("partial_likelihood")


def adopt_own(fit: Fit, stan: StanModel) -> Fit:
    """Take the program's own replicates, under any outcome's name, out of the quantities."""
    outcomes, taken = list(fit.outcomes), []
    for name in stan.outcomes:
        for variable in _named_as_replicates(stan, name):
            if variable in fit.posterior.variables and stored.may_replicate(stan, variable, name):
                values = flattened(fit.posterior, variable)
                outcomes.append(Outcome(name=name, replicated=values.reshape(len(values), -1)))
                taken.append(variable)
    return replace(fit, posterior=fit.posterior.without(taken), outcomes=tuple(outcomes))


def _named_as_replicates(stan: StanModel, outcome: str) -> list[str]:
    pattern = rf"{re.escape(outcome)}_?(rep|ppc)|rep_{re.escape(outcome)}"
    generated = s.declared(stan.program.generated_quantities)
    return [name for name in generated if re.fullmatch(pattern, name, re.I)]


def _replicates(stan: StanModel, own: Outcome, outcome: str) -> bool:
    """Whether the variable that an outcome's stored replicates came from can be that."""
    names = _named_as_replicates(stan, own.name)
    return bool(names) and all(stored.may_replicate(stan, name, outcome) for name in names)


def _unlike(stan: StanModel, name: str) -> Literal["censored", "weighted"] | None:
    form = stan.forms[name]
    return (
        "censored" if form.censored != 0 or form.partial else "weighted" if form.weighted else None
    )


def require_alike(stan: StanModel) -> None:
    """Refuse to simulate data that could not be compared with those observed."""
    for name in stan.outcomes:
        if why := _unlike(stan, name):
            raise NotDerivable(Reason("simulation_unlike", name, why))


def _observed(stan: StanModel, name: str) -> Floats | None:
    values = stan.constants.value(s.name(name))
    return None if values is None else np.ravel(values).astype(float)


def _own(fit: Fit, stan: StanModel, name: str) -> list[Outcome]:
    alone = len(stan.outcomes) == 1
    return [o for o in fit.outcomes if o.name == name or (alone and o.name not in stan.data)]


def derive(fit: Fit, bound: BoundProgram, deriver: Deriver, seed: int, gaps: Gaps) -> Fit:
    """Give each outcome its likelihood and replicates, and note in `gaps` what cannot be had."""
    stan, shape = bound.stan, (fit.posterior.chains, fit.posterior.length)
    try:
        if any(form.partial for form in stan.forms.values()) or any(
            each.bounded and each.count != 0 for each in stan.latent.values()
        ):
            raise NotDerivable(_PARTIAL)
        terms = deriver.terms()
    except NotDerivable as refusal:
        gaps |= lacking(refusal.reason, "log_lik", "replicates")
        return as_stored(fit, stan, deriver)
    outcomes = []
    for name, log_lik in terms.log_lik.items():
        own = _own(fit, stan, name)
        right = [
            o.log_lik
            for o in own
            if o.log_lik is not None
            and stored.same_likelihood(stan, o.log_lik.reshape(len(o.log_lik), -1), log_lik)
        ]
        outcome = Outcome(
            name=name,
            log_lik=right[0] if right else log_lik.reshape(-1, *shape),
            conditional=stan.conditional(name),
            own_log_lik=bool(right),
            unlike=_unlike(stan, name),
        )
        if not outcome.unlike:
            outcome = _with_replicates(outcome, own, deriver, seed, gaps)
        whole = np.ravel(stan.data.get(name, outcome.observed))
        in_order = outcome.observed is not None and np.array_equal(outcome.observed, whole)
        factors = {k: f for k, f in bound.factors.items() if len(f.codes) == len(log_lik)}
        outcomes.append(
            replace(
                outcome,
                factors=factors if in_order else {},
                in_data_order=in_order and np.ndim(stan.data.get(name, 0)) == 1,
            )
        )
    log_prior = {
        name: values.reshape(shape)
        for name, values in terms.log_prior.items()
        if name not in stan.latent
    }
    return replace(fit, outcomes=tuple(outcomes), log_prior=log_prior)


def _with_replicates(
    outcome: Outcome, own: list[Outcome], deriver: Deriver, seed: int, gaps: Gaps
) -> Outcome:
    stan, name = deriver.stan, outcome.name
    whole = _observed(stan, name)
    theirs = next(
        (o.replicated for o in own if o.replicated is not None and _replicates(stan, o, name)),
        None,
    )
    if whole is None or (theirs is not None and len(theirs) != len(whole)):
        theirs = None
    try:
        deriver.support(name)
        observed = deriver.observed(name)
        in_order = whole is not None and np.array_equal(observed, whole)
        if theirs is not None and in_order and stored.same_predictions(deriver, name, theirs):
            return replace(outcome, observed=whole, replicated=theirs)
        count = replicate_count(len(observed))
        ours = deriver.replicates(name, count, seed)
        return replace(outcome, observed=observed, replicated=ours, derived=True)
    except NotDerivable as refusal:
        why = refusal.reason if theirs is None else _doubt(stan, name)
        if why is None:
            return replace(outcome, observed=whole, replicated=theirs)
        gaps["replicates"] = why
        return replace(outcome, unlike="truncated" if stan.forms[name].truncated else None)


def _doubt(stan: StanModel, outcome: str) -> Reason | None:
    """Why stored replicates, with no derived ones to test them on, may be unlike the data."""
    terms = [*stan.outcomes.get(outcome, ()), *stan.unclassified]
    flow = stan.flow
    values = [value for term in terms for value in term.inputs]
    values += [
        step.value for name in flow.roots(*values) for step in flow.definitions.get(name, ())
    ]
    called = {node.text for value in values for node in value.walk()} & set(flow.functions)
    bodies = (each for name in called for each, _ in s.leaves(flow.functions[name].body or ()))
    values += [value for each in bodies for value in s.expressions(each)]
    tails = any(node.text.endswith("cdf") for value in values for node in value.walk())
    families = {t.density.family for t in stan.outcomes.get(outcome, ()) if t.density}
    unseen = any(t.density and t.density.family in families for t in stan.unclassified)
    if tails or unseen or any(t.density and t.density.truncation for t in terms):
        return Reason("maybe_censored")
    if any(stan.flow.data_of(*term.conditions) - {outcome} for term in terms):
        return Reason("maybe_left_out")
    return None


def as_stored(fit: Fit, stan: StanModel, deriver: Deriver | None) -> Fit:
    """Where nothing can be derived, keep the stored arrays that belong to the modelled data."""
    likelihoods = [o.log_lik for o in fit.outcomes if o.log_lik is not None]
    flat = [each.reshape(len(each), -1) for each in likelihoods]
    hidden = any(each.bounded and each.count != 0 for each in stan.latent.values())
    tracks = [None if deriver is None else stored.tracks_density(deriver, each) for each in flat]
    if deriver and len(flat) > 1 and not any(tracks):
        tracks = [stored.tracks_density(deriver, np.concatenate(flat))] * len(flat)
    if None in tracks:
        program = stan.program
        computed = s.declared((*program.transformed_parameters, *program.generated_quantities))
        names = [name for name in computed if re.search("log_?lik", name, re.I)]
        tracks = [bool(names) and all(stored.of_modelled_data(stan, n) for n in names)] * len(flat)
    right = [each for each, good in zip(likelihoods, tracks, strict=True) if good and not hidden]
    unlike = {name: why for name in stan.outcomes if (why := _unlike(stan, name))}
    unlike |= {each.outcome: "censored" for each in stan.latent.values() if each.censored}
    outcomes = []
    for own in fit.outcomes:
        spelt = [name for name in stan.flow.data if name.lower() == own.name.lower()]
        sole = list(stan.outcomes) if len(stan.outcomes) == 1 else []
        name = next(iter([*spelt, *sole]), own.name)
        usable = name not in unlike and _replicates(stan, own, name)
        replicated = own.replicated if usable and not _doubt(stan, name) else None
        outcome = replace(
            own,
            name=name,
            log_lik=own.log_lik if any(own.log_lik is each for each in right) else None,
            replicated=replicated,
            observed=None if replicated is None else _observed(stan, name),
            conditional=stan.conditional(name),
            unlike=unlike.get(name),
        )
        if outcome.log_lik is not None or outcome.replicated is not None:
            outcomes.append(outcome)
    named = {outcome.name for outcome in outcomes}
    outcomes += [Outcome(name=n, unlike=why) for n, why in unlike.items() if n not in named]
    return replace(fit, outcomes=tuple(outcomes))
