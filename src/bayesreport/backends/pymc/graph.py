"""Questions about a PyTensor graph."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bayesreport.stats.arrays import Floats

_RESHAPING = "DimShuffle ViewOp SpecifyShape Identity Cast Squeeze CheckParameterValue".split()
INDEXING = ("Subtensor", "AdvancedSubtensor", "AdvancedSubtensor1")


def operation(variable: Any) -> str:
    """The name of the operation that makes a variable, elementwise or not."""
    op = variable.owner.op if variable.owner else None
    return type(getattr(op, "scalar_op", None) or getattr(op, "core_op", op)).__name__


def ancestry(variables: Iterable[Any], stop: Iterable[Any] = ()) -> Iterator[Any]:
    """The variables and all that they are computed from, as far back as those in `stop`."""
    pending, seen, ends = list(variables), set(), set(stop)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            pending += node.owner.inputs if node.owner and node not in ends else []


def is_random(variable: Any) -> bool:
    """Whether it is a random variable, named or not."""
    return bool(variable.owner and hasattr(variable.owner.op, "ndim_supp")) and hasattr(
        variable, "ndim"
    )


def kind_of(rv: Any) -> str:
    """PyTensor's name for a random variable's distribution."""
    return kind_of_op(rv.owner.op)


def kind_of_op(op: Any) -> str:
    """The same, from the operation alone."""
    return type(op).__name__.removeprefix("_").removesuffix("RV").removeprefix("PyMC")


def arguments(rv: Any) -> list[Any]:
    """A random variable's parameters, in PyTensor's order."""
    try:
        return list(rv.owner.op.dist_params(rv.owner))
    except (AttributeError, ValueError, TypeError):
        # An operation with no signature does not say which inputs are its parameters.
        return [each for each in rv.owner.inputs if hasattr(each, "ndim")]


def parents(variables: Iterable[Any], model: Any) -> list[Any]:
    """The free variables that some values depend on directly."""
    behind = set(ancestry(variables, model.basic_RVs))
    return [rv for rv in model.free_RVs if rv in behind]


def stored(variable: Any) -> Any:
    """What a constant or a data container holds, or None."""
    if variable.owner:
        return None
    if hasattr(variable, "get_value"):
        return variable.get_value(borrow=True)
    return getattr(variable, "data", None)


def constant(variable: Any) -> Floats | None:
    """The value of something that involves no random variable."""
    if any(map(is_random, ancestry([variable]))):
        return None
    value = variable.eval(mode="FAST_COMPILE") if variable.owner else stored(variable)
    return value if isinstance(value, np.ndarray) else np.asarray(value)


def single(variable: Any) -> float | None:
    """The one value that all of a constant's elements have."""
    value = constant(variable)
    if value is None or value.dtype.kind not in "biuf" or len(np.unique(value)) != 1:
        return None
    return float(value.flat[0])


def unwrapped(variable: Any, stop: Iterable[Any] = (), indices: bool = False) -> Any:
    """Past any change of shape or type, and on request past any choice of elements."""
    ends, passed = set(stop), (*_RESHAPING, *INDEXING * indices)
    while variable not in ends and operation(variable) in passed:
        variable = variable.owner.inputs[0]
    return variable


def imputed(model: Any) -> dict[str, Any]:
    """For each partly observed variable, by the author's name, its missing values."""
    free = {rv.name: rv for rv in model.free_RVs}
    names = (rv.name.removesuffix("_observed") for rv in model.observed_RVs)
    return {
        name: free[f"{name}_unobserved"]
        for name in names
        if f"{name}_unobserved" in free and f"{name}_observed" in model.named_vars
    }


def parameters(model: Any) -> list[Any]:
    """The free variables, less missing data."""
    missing = set(imputed(model).values())
    return [rv for rv in model.free_RVs if rv not in missing]
