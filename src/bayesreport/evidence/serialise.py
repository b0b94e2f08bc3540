"""A declared record as JSON."""

import datetime
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesreport.evidence.schema import Merged, RequestEntry, keys_of
from bayesreport.jobs.request import Request
from bayesreport.reasons import Reason
from bayesreport.roles import Role, is_record, mark_of


@dataclass(frozen=True)
class Uncompared:
    """Stands for a value that verification passes over."""

    present: bool

    def __bool__(self) -> bool:
        return self.present


def _keys(record: Any, verified: bool, merged: Merged | None = None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, hint, role in keys_of(type(record), merged):
        value = getattr(record, name)
        if inner := mark_of(hint, Merged):
            found |= _keys(value, verified, inner)
        elif verified and role in (Role.WORDING, Role.STATED):
            found[name] = Uncompared(bool(value))
        elif not (merged and merged.sparse and value == type(record).model_fields[name].default):
            found[name] = plain(value, verified)
    return found


def plain(value: Any, verified: bool = False) -> Any:
    """JSON's own types, with null for what is not finite. `verified` keeps only what is."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float | None):
        return None if isinstance(value, float) and not math.isfinite(value) else value
    if isinstance(value, Reason | datetime.date):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, verified) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, verified) for item in value]
    if is_record(value):
        return _keys(RequestEntry.of(value) if isinstance(value, Request) else value, verified)
    raise TypeError(f"A {type(value).__name__} cannot be published. Mark its field as Private.")


def dumps(value: Any) -> str:
    """Strict JSON."""
    return json.dumps(plain(value), indent=1, ensure_ascii=False, allow_nan=False) + "\n"
