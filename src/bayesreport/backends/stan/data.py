"""Stan JSON, checked against a program's data block."""

import json
from typing import Any

import numpy as np

from bayesreport.backends.stan.constants import Constants, Data
from bayesreport.backends.stan.flow import Flow
from bayesreport.errors import ReportError


def conform(
    data: Data, flow: Flow, source: str, optional: set[str] | None = None
) -> dict[str, Any]:
    """The variables that the program declares, as arrays of the declared type, shape and range."""
    found: dict[str, Any] = {}
    for name, type in flow.data.items():
        constants = Constants(flow, found)
        shape = constants.shape(type)
        if name not in data and not (shape and 0 in shape):
            if name in (optional or ()):
                continue
            raise ReportError(f"{source} has no {name}, which the program's data block declares.")
        if type.base == "tuple" or "complex" in type.base:
            found[name] = data[name]
            continue
        try:
            values = np.asarray(data.get(name, [])).astype(float)
            if np.isnan(values).any() and not flow.tests_for_nan:
                raise ReportError(f"{source}: {name} has missing values, which Stan cannot take.")
        except (ValueError, TypeError):
            raise ReportError(f"{source}: {name} is not a rectangular array of numbers.") from None
        if shape is not None and values.shape != shape:
            if values.size != np.prod(shape) or values.size > 1:
                raise ReportError(
                    f"{source}: {name} has size {list(values.shape)}, but the program declares"
                    f" {list(shape)}."
                )
            values = values.reshape(shape)
        if (
            type.base == "int"
            and not ((values == np.round(values)) & (np.abs(values) < 2**31)).all()
        ):
            raise ReportError(f"{source}: {name} should hold whole numbers.")
        for side, beyond in (("lower", np.less), ("upper", np.greater)):
            limit = constants.value(bound) if (bound := type.bound(side)) else None
            if limit is not None and (outside := np.flatnonzero(beyond(values, limit))).size:
                raise ReportError(
                    f"{source}: value {outside[0] + 1:,} of {name} is {values.flat[outside[0]]:g}, "
                    f"past the {side} bound that the program declares."
                )
        found[name] = values.astype(np.int64) if type.base == "int" else values
    return found


def to_json(data: Data) -> str:
    """Stan JSON, in which the same values are always the same text."""
    return json.dumps(dict(sorted(data.items())), default=lambda value: value.tolist())
