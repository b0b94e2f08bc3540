"""What, besides its own distribution, bears on a parameter before the data do.

A variable keeps its stated prior if everything below it integrates to a constant. A potential does
not, nor does a density that a transform cuts short, nor one that the author wrote.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pymc.distributions.transforms import _default_transform

from bayesreport.backends.pymc.graph import (
    ancestry,
    arguments,
    is_random,
    kind_of_op,
    operation,
    parents,
    single,
    stored,
    unwrapped,
)
from bayesreport.reasons import Reason

_NORMALISED = frozenset(
    """Normal HalfNormal TruncatedNormal StudentT HalfStudentT SkewStudentT Cauchy HalfCauchy
    Laplace AsymmetricLaplace Logistic LogNormal LogitNormal Exponential Gamma InvGamma Weibull
    WeibullBeta Beta BetaClipped Kumaraswamy Uniform Triangular Pareto Wald Gumbel SkewNormal
    ExGaussian VonMises Rice Moyal Bernoulli Binomial BetaBinomial Poisson NegBinomial Geometric
    HyperGeometric DiscreteUniform DiscreteWeibull Categorical DiracDelta Multinomial Dirichlet
    DirichletMultinomial StickBreakingWeights MvNormal MvStudentT MatrixNormal KroneckerNormal
    ZeroSumNormal LKJCorr LKJCholeskyCov Mixture MarginalMixture Hurdle Censored Truncated
    RandomWalk AutoRegressive GARCH11 EulerMaruyama""".split()
)


@dataclass(frozen=True)
class Restriction:
    """What a transform other than the distribution's own does to a variable."""

    lower: float = -math.inf
    upper: float = math.inf
    ordered: bool = False
    known: bool = True


def _same(transform: Any, default: Any) -> bool:
    """Intervals of one class differ in the function that gives their ends."""
    ends = (getattr(getattr(t, "args_fn", None), "__code__", None) for t in (transform, default))
    places = {code and (code.co_filename, code.co_firstlineno) for code in ends}
    return type(transform) is type(default) and len(places) == 1


def _orders(transform: Any) -> bool:
    return type(transform).__name__ == "Ordered" and getattr(transform, "ascending", True)


def restriction(rv: Any, model: Any) -> Restriction | None:
    """None where the sampler can reach every value that the distribution allows."""
    transform, default = model.rvs_to_transforms.get(rv), _default_transform(rv.owner.op, rv)
    if transform is None or _same(transform, default):
        return None
    name, steps = type(transform).__name__, getattr(transform, "transform_list", [])
    if _orders(transform):
        positive = getattr(transform, "positive", False)
        return Restriction(lower=0.0 if positive else -math.inf, ordered=True)
    if len(steps) == 2 and _same(steps[0], default) and _orders(steps[1]):
        rising = getattr(default, "name", "") in ("log", "logodds")
        plain = rising and not getattr(steps[1], "positive", False)
        return Restriction(ordered=plain, known=plain)
    if name in ("LogTransform", "LogExpM1", "LogOddsTransform"):
        return Restriction(0.0, 1.0 if name == "LogOddsTransform" else math.inf)
    if name == "Interval":
        low, high = (
            side if end is None else single(end) if hasattr(end, "owner") else float(end)
            for end, side in zip(
                transform.args_fn(*rv.owner.inputs), (-math.inf, math.inf), strict=True
            )
        )
        if low is not None and high is not None:
            return Restriction(low, high)
    return Restriction(known=False)


def normalised(rv: Any, model: Any) -> bool:
    """Whether it is built from PyMC's own distributions, which integrate to one."""
    inner = ancestry([rv], (other for other in model.basic_RVs if other is not rv))
    ops = [n.owner.op for n in inner if is_random(n) and (n is rv or n not in model.basic_RVs)]
    ops += [op.base_rv_op for op in ops if hasattr(op, "base_rv_op")]
    return bool(ops) and all(
        kind_of_op(op) in _NORMALISED and type(op).__module__.startswith(("pymc.", "pytensor."))
        for op in ops
    )


def above(variables: Iterable[Any], model: Any) -> set[Any]:
    """The free variables that some values depend on, at any remove."""
    found: set[Any] = set()
    while variables := [rv for rv in parents(variables, model) if rv not in found]:
        found.update(variables)
        variables = [each for rv in variables for each in arguments(rv)]
    return found


def _holds_no_data(potential: Any, model: Any) -> bool:
    for node in ancestry([potential], model.basic_RVs):
        value = stored(node)
        array = isinstance(value, np.ndarray) and value.size > 1
        if array or node in model.observed_RVs or node in model.data_vars:
            return False
    return True


def _only_constrains(potential: Any, model: Any) -> bool:
    """It is 0 where a condition on the parameters holds, and minus infinity elsewhere."""
    choice = unwrapped(potential)
    return (
        operation(choice) == "Switch"
        and {single(each) for each in choice.owner.inputs[1:]} == {0, -math.inf}
        and _holds_no_data(potential, model)
    )


def possible_likelihoods(model: Any) -> list[str]:
    """The potentials that may be a part of the likelihood."""
    return [
        each.name
        for each in model.potentials
        if parents([each], model) and not _only_constrains(each, model)
    ]


@dataclass(frozen=True)
class Influence:
    """A term that bears on some parameters, or may do so."""

    name: str
    reaches: set[Any]
    certain: bool


def influences(model: Any) -> list[Influence]:
    """A potential with data in it may be a likelihood, and so is not said to change a prior."""
    found = [
        Influence(each.name, above([each], model), _holds_no_data(each, model))
        for each in model.potentials
    ]
    for rv in model.basic_RVs:
        cut = restriction(rv, model) if rv in model.free_RVs else None
        if cut or not normalised(rv, model):
            # The share of draws that are in order is the same under any common mean and scale.
            bounded = cut is not None and cut.known and not cut.ordered
            found.append(Influence(rv.name, above(arguments(rv), model), bounded))
    return found


def unsimulable(model: Any) -> Reason | None:
    """Why PyMC's draws from the priors, which follow the distributions alone, would be wrong."""
    for each in model.potentials:
        if parents([each], model):
            return Reason("potential_ignored", each.name)
    for rv in model.free_RVs:
        if restriction(rv, model):
            return Reason("transform_ignored", rv.name)
    return None
