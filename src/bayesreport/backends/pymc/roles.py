"""Which parameters are scales, and which are the unit-scale part of something else."""

from collections.abc import Iterator
from typing import Any

from bayesreport.backends.pymc.graph import (
    ancestry,
    arguments,
    is_random,
    kind_of,
    operation,
    parameters,
    parents,
    single,
    unwrapped,
)

_SPREAD = dict.fromkeys(
    "Normal StudentT Cauchy Laplace Logistic LogNormal HalfNormal HalfStudentT HalfCauchy".split(),
    -1,
) | {"TruncatedNormal": 1, "SkewNormal": 1, "ZeroSumNormal": 0, "AutoRegressive": 1}
_EXPONENTS = {"Sqrt": 0.5, "Sqr": 2.0, "Reciprocal": -1.0, "Abs": 1.0, "Add": 1.0, "Mul": 1.0}
_POWERS = {1.0: 1.0, 0.5: 2.0, -0.5: -2.0}
_LEAST_LATENT = 10


def _exponents(variable: Any, exponent: float = 1) -> Iterator[tuple[Any, float]]:
    """The random variables that an SD grows or shrinks with, each with its exponent."""
    variable = unwrapped(variable, indices=True)
    kind, inputs = operation(variable), variable.owner.inputs if variable.owner else []
    if is_random(variable):
        yield variable, exponent
    elif kind in _EXPONENTS:
        for each in inputs:
            yield from _exponents(each, exponent * _EXPONENTS[kind])
    elif kind in ("Alloc", "AllocDiag"):
        yield from _exponents(inputs[0], exponent)
    elif kind == "TrueDiv":
        yield from _exponents(inputs[0], exponent)
        yield from _exponents(inputs[1], -exponent)
    elif kind == "Pow" and (power := single(inputs[1])):
        yield from _exponents(inputs[0], exponent * power)
    elif kind != "Sign":
        # What bears on an SD in any other way, as a length scale does, is no power of it.
        shapes = [node for node in ancestry([variable]) if operation(node).startswith("Shape")]
        yield from ((node, 0) for node in ancestry([variable], shapes) if is_random(node))


def _factors(product: Any) -> Iterator[Any]:
    for each in product.owner.inputs:
        each = unwrapped(each, indices=True)
        yield from _factors(each) if operation(each) == "Mul" else [each]


class Roles:
    """`positive` holds the parameters that cannot be negative, and `units` the size of each array
    of standard normal ones."""

    def __init__(self, model: Any, positive: set[Any], units: dict[Any, int]) -> None:
        self.model, self.positive = model, positive
        self.standardised: set[Any] = set()
        spreads, estimated = [], set(parameters(model))
        for node in ancestry(model.basic_RVs):
            if is_random(node) and kind_of(node) in _SPREAD:
                spreads.append((arguments(node)[_SPREAD[kind_of(node)]], 1.0))
            elif is_random(node) and kind_of(node) in ("MvNormal", "MvStudentT"):
                spreads.append((arguments(node)[-1], 0.5))
            elif operation(node) in ("Mul", "Dot", "MatMul"):
                factors = list(_factors(node))
                for factor in factors:
                    others = [f for f in factors if f is not factor]
                    others = [f for f in others if estimated.intersection(parents([f], model))]
                    scales = [other for other in others if self._is_scale(other)]
                    if factor in units and scales:
                        self.standardised.add(factor)
                        spreads += [(scale, 1.0) for scale in scales]
                    elif others:
                        # A latent variable, which a loading multiplies and its prior identifies.
                        shifted = operation(factor) in ("Add", "Sub")
                        parts = factor.owner.inputs if shifted else [factor]
                        latent = (unwrapped(part, indices=True) for part in parts)
                        self.standardised |= {z for z in latent if units.get(z, 0) >= _LEAST_LATENT}
        exponents: dict[Any, set[float]] = {}
        for rv, exponent in (pair for spread in spreads for pair in _exponents(*spread)):
            exponents.setdefault(rv, set()).add(exponent)
        self.powers = {
            rv: power
            for rv, seen in exponents.items()
            if rv in positive and len(seen) == 1 and (power := _POWERS.get(min(seen)))
        }

    def _is_scale(self, factor: Any) -> bool:
        behind = parents([factor], self.model)
        covariance = any("LKJ" in kind_of(rv) for rv in behind)
        return covariance or operation(factor) == "Exp" or self.positive.issuperset(behind)
