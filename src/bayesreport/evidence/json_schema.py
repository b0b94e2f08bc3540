"""The declared keys of `evidence.json`, as JSON Schema."""

import datetime
import inspect
from collections.abc import Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from bayesreport.checks import prior_sensitivity, priors, reporting
from bayesreport.checks.registry import CHECKS
from bayesreport.evidence.schema import (
    FORMAT,
    Merged,
    Published,
    PublishedPaper,
    RequestEntry,
    keys_of,
)
from bayesreport.jobs.request import Request
from bayesreport.reasons import Reason
from bayesreport.roles import mark_of

Schema = dict[str, Any]
_REGISTERED = {check.run.__module__ for check in CHECKS if check.run}
_REGISTERED |= {each.__name__ for each in (prior_sensitivity, priors, reporting)}
"""The modules whose findings are published."""
_SCALARS: dict[Any, Schema] = {
    NoneType: {"type": "null"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": ["number", "null"]},
    str: {"type": "string"},
    Reason: {"type": "string"},
    datetime.date: {"type": "string", "format": "date"},
}


def _object(record: type, known: Schema, merged: Merged | None = None) -> Schema:
    properties: Schema = {}
    kinds = []
    for name, hint, role in keys_of(record, merged):
        if inner := mark_of(hint, Merged):
            held = get_args(hint)[0]
            properties |= _object(held, known, inner)["properties"]
            kinds += [each for each in held.__subclasses__() if each.__module__ in _REGISTERED]
        else:
            properties[name] = _schema(hint, known) | {"role": role.value}
    about = (inspect.getdoc(record) or "").partition("\n")[0]
    found: Schema = {"description": about, "type": "object", "properties": properties}
    if kinds:
        ordered = sorted(kinds, key=lambda kind: kind.__name__)
        # A check that did not run has no keys of its own.
        found["anyOf"] = [{}, *(_object(each, known) for each in ordered)]
    return found


def _schema(hint: Any, known: Schema) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _schema(arguments[0], known)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(each, known) for each in arguments]}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _schema(arguments[1], known)}
    if origin is tuple and arguments[-1] is ...:
        return {"type": "array", "items": _schema(arguments[0], known)}
    if origin is tuple:
        return {"type": "array", "prefixItems": [_schema(each, known) for each in arguments]}
    if hint in _SCALARS:
        return _SCALARS[hint]
    if issubclass(hint, Enum):
        return {"enum": [each.value for each in hint]}
    record = RequestEntry if hint is Request else hint
    name = f"{record.__module__.rpartition('.')[2]}.{record.__name__}"
    if name not in known:
        known[name] = _object(record, known) | {"unevaluatedProperties": False}
    return {"$ref": f"#/$defs/{name}"}


def json_schema() -> Schema:
    """Each property has a `role`, from `roles.py`."""
    known: Schema = {}
    forms = [
        _schema(each, known) | {"required": [key.name for key in keys_of(each)]}
        for each in (Published, PublishedPaper)
    ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"evidence.json, format {FORMAT}",
        "if": {"required": ["models"]},
        "then": forms[1],
        "else": forms[0],
        "$defs": dict(sorted(known.items())),
    }
