"""A program as a `Model`."""

import re
from collections.abc import Collection
from dataclasses import replace

from bayesreport.backends.stan.equations import link_of, write_equations
from bayesreport.backends.stan.exactness import rejections, with_exactness
from bayesreport.backends.stan.flow import RANDOM
from bayesreport.backends.stan.forms import read_form
from bayesreport.backends.stan.latent import Latent
from bayesreport.backends.stan.priors import read_priors
from bayesreport.backends.stan.ranges import Ranges
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.structure import group_effects
from bayesreport.backends.stan.terms import accumulators
from bayesreport.language import syntax as s
from bayesreport.model.description import Likelihood, Model, Prior
from bayesreport.model.families import FAMILIES

_WITH_FIXED_ELEMENTS = ("corr_matrix", "cholesky_factor_corr", "cholesky_factor_cov")


def _likelihood(stan: StanModel, outcome: str) -> Likelihood:
    form = stan.forms[outcome]
    found = Likelihood(outcome, None, censored=form.censored, missing=form.missing)
    if not form.densities:
        return found
    family = form.densities[0].family
    if family not in FAMILIES and family.startswith(("zero_", "hurdle_")):
        # brms names its own densities after the family and then the links of their arguments.
        family = re.sub(r"(_b?logit|_log|_merged)+$", "", family)
    links = {link_of(stan, each) for each in form.densities}
    title = "weighted " * form.weighted + "truncated " * form.truncated + family
    return replace(found, family=title, link=links.pop() if len(links) == 1 else None)


def _likelihoods(stan: StanModel) -> tuple[Likelihood, ...]:
    """None are named while a term is not understood, since it may belong to any of them."""
    apart: dict[str, list[Latent]] = {}
    for each in stan.latent.values():
        if each.outcome not in stan.outcomes:
            apart.setdefault(each.outcome, []).append(each)
    joined = [each.density for values in apart.values() for each in values]
    if any(term.density not in joined for term in stan.unclassified):
        return ()
    found = [_likelihood(stan, outcome) for outcome in stan.outcomes]
    for outcome, values in apart.items():
        form, density = read_form(stan.flow, stan.constants, [], values), values[0].density
        link = link_of(stan, density)
        found.append(Likelihood(outcome, density.family, link, form.censored, form.missing))
    return tuple(found)


def _main(stan: StanModel, priors: tuple[Prior, ...]) -> tuple[str, ...]:
    flow, program = stan.flow, stan.program
    top = [prior for prior in priors if prior.level == "top" and prior.role != "correlation"]
    order = {"effect": 0, "other": 1, "scale": 2}
    main = [prior.variable for prior in sorted(top, key=lambda prior: order[prior.role])]
    sums = accumulators(flow) | {t.value.text for t in stan.terms if t.value.op == "name"}
    computed = s.declared((*program.transformed_parameters, *program.generated_quantities))
    for name, type in computed.items():
        roots = flow.roots(s.name(name))
        small = not type.shape or name.startswith(("b_", "cor_"))
        fixed = RANDOM not in roots and roots & set(flow.parameters)
        if small and fixed and name not in flow.shadowed | sums:
            main.append(name)
    return tuple(dict.fromkeys(main))


def _uninformed(stan: StanModel) -> tuple[str, ...]:
    flow, reached = stan.flow, set[str]()
    links = [
        {name, *flow.parameters_of(*(value for _, value in type.bounds))}
        for name, type in flow.parameters.items()
    ]
    for term in stan.terms:
        own = (
            (term.density.subject, *term.density.args, *term.density.truncation)
            if term.density
            else ()
        )
        links.append(set(flow.parameters_of(term.value, *own, *term.conditions)))
        # Whatever is not a plain prior of fixed numbers may bring in the data.
        if term.kind != "prior" or flow.data_of(*own, *term.conditions):
            reached |= links[-1]
    while more := [each for each in links if each & reached and each - reached]:
        reached.update(*more)
    plain = reached and "reject" not in stan.code and "jacobian" not in stan.code
    return tuple(name for name in flow.parameters if plain and name not in reached)


def describe(stan: StanModel, normalised: Collection[str] = ()) -> Model:
    """Priors, likelihood, equations and structure. `normalised` is as for `with_exactness`."""
    flow, every = stan.flow, with_exactness(stan, read_priors(stan), normalised)
    priors = tuple(prior for prior in every if prior.variable not in stan.latent)
    equations, complete = write_equations(stan, priors)
    checks = rejections(stan, Ranges(stan, priors))
    return Model(
        priors=priors,
        likelihoods=_likelihoods(stan),
        equations=equations,
        complete=complete and not any(bend.parameters for bend in checks),
        groups=group_effects(stan, priors),
        language="Stan",
        code=stan.code,
        sampled=tuple(
            name
            for name, type in flow.parameters.items()
            if type.base not in _WITH_FIXED_ELEMENTS and stan.constants.shape(type) != (1,)
        ),
        main=_main(stan, priors),
        uninformed=_uninformed(stan),
        unclassified=tuple(dict.fromkeys(term.text for term in stan.unclassified)),
    )
