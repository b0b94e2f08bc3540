"""How each outcome of a PyMC model is distributed, and what can be computed for it."""

from typing import Any, Literal

import numpy as np

from bayesreport.backends.pymc.distributions import KNOWN
from bayesreport.backends.pymc.graph import (
    arguments,
    constant,
    imputed,
    kind_of,
    kind_of_op,
    operation,
    single,
    unwrapped,
)
from bayesreport.backends.pymc.reshaping import possible_likelihoods
from bayesreport.model.description import Likelihood
from bayesreport.reasons import Reason

_FAMILIES = {kind: family for kind, (family, _) in KNOWN.items() if not kind.startswith("Half")}
_FAMILIES |= {
    "TruncatedNormal": "truncated normal",
    "HalfNormal": "half-normal",
    "SkewNormal": "skew_normal",
    "ExGaussian": "exp_mod_normal",
    "Gumbel": "gumbel",
    "VonMises": "von_mises",
    "Pareto": "pareto",
    "Wald": "inverse Gaussian",
    "Bernoulli": "bernoulli",
    "Binomial": "binomial",
    "BetaBinomial": "beta_binomial",
    "Poisson": "poisson",
    "NegBinomial": "neg_binomial",
    "Geometric": "geometric",
    "Categorical": "categorical",
    "Multinomial": "multinomial",
    "Dirichlet": "dirichlet",
    "MvNormal": "multi_normal",
    "MvStudentT": "multi_student_t",
}
# Which parameter is the mean, for those distributions that store it.
_MEANS = {"Normal": 0, "StudentT": 1, "Bernoulli": 0, "Binomial": 1, "Poisson": 0}
_BY_ROW = ("MvNormal", "MvStudentT", "Multinomial", "DirichletMultinomial", "Dirichlet")


def outcome_name(rv: Any, model: Any) -> str:
    """PyMC splits a variable with missing values in two, and renames the halves."""
    whole = rv.name.removesuffix("_observed")
    return str(whole if whole in imputed(model) else rv.name)


def observations(rv: Any, model: Any) -> Any:
    """The data, or None where they are not fixed."""
    return constant(model.rvs_to_values[rv])


def _family(rv: Any) -> str | None:
    kind, given = kind_of(rv), arguments(rv)
    if kind == "Censored":
        return (inner := _family(given[0])) and f"censored {inner}"
    if kind == "Truncated":
        return (inner := _FAMILIES.get(kind_of_op(rv.owner.op.base_rv_op))) and f"truncated {inner}"
    if kind not in ("Mixture", "MarginalMixture", "Hurdle"):
        return _FAMILIES.get(kind)
    parts = [_family(each) if each.owner else None for each in given[1:]]
    zero = kind_of(given[1]) == "DiracDelta" and single(arguments(given[1])[0]) == 0
    if zero and len(parts) == 2 and parts[1]:
        hurdle = kind == "Hurdle" or parts[1].startswith("truncated")
        named = f"{'hurdle' if hurdle else 'zero-inflated'} {parts[1].removeprefix('truncated ')}"
        return named if kind == "Hurdle" or not hurdle else None
    return "normal mixture" if set(parts) == {"normal"} else "mixture"


def _link(rv: Any) -> str | None:
    if kind_of(rv) not in _MEANS:
        return None
    mean = unwrapped(arguments(rv)[_MEANS[kind_of(rv)]], indices=True)
    return {"Sigmoid": "logit", "Exp": "log"}.get(operation(mean))


def _censored(rv: Any, model: Any) -> int | None:
    if kind_of(rv) != "Censored":
        return 0
    seen, (low, high) = observations(rv, model), map(constant, arguments(rv)[1:])
    if seen is None or low is None or high is None:
        return None
    return int(np.sum((seen <= low) | (seen >= high)))


def read_likelihood(rv: Any, model: Any, missing: int) -> Likelihood:
    """The family and link, where they have a name."""
    return Likelihood(
        outcome_name(rv, model),
        _family(rv),
        _link(rv),
        censored=_censored(rv, model),
        missing=missing,
    )


def unlike(rv: Any) -> Literal["censored", "weighted"] | None:
    """Limits that differ by row are mostly set from the outcome, with none for an event."""
    # This is how Bambi names the density that it writes for a weighted outcome.
    if kind_of(rv).startswith("Weighted"):
        return "weighted"
    varied = kind_of(rv) == "Censored" and None in map(single, arguments(rv)[1:])
    return "censored" if varied else None


def has_known_errors(rv: Any) -> bool:
    """Whether each row has a standard deviation of its own that is not estimated."""
    sd = constant(arguments(rv)[1]) if kind_of(rv) == "Normal" else None
    return sd is not None and len(np.unique(sd)) > 1


def why_partial(model: Any) -> Reason | None:
    """Why the observed variables may not be all of the likelihood."""
    if names := possible_likelihoods(model):
        return Reason("potential_likelihood", names[0])
    return None if model.observed_RVs else Reason("nothing_observed")


def why_not_pointwise(model: Any) -> Reason | None:
    """Why the likelihood cannot be had as one term for each observation."""
    for rv in model.observed_RVs:
        joint, name = getattr(rv.owner.op, "ndim_supp", None), outcome_name(rv, model)
        if joint is None or observations(rv, model) is None:
            return Reason("no_pointwise_terms", name)
        core = arguments(rv)[-1] if "Mixture" in kind_of(rv) else rv
        rows = np.prod(observations(rv, model).shape[: rv.ndim - joint])
        if joint and not (kind_of(core) in _BY_ROW and rows > 1):
            return Reason("joint_density", name)
    return why_partial(model)
