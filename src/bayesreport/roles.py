"""What each field of a project or of the evidence is for.

Caching, blinding, export and verification all read these marks, and keep no lists of their own.
"""

import dataclasses
import inspect
from enum import Enum
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar

T = TypeVar("T")


class Role(Enum):
    """A field with no mark is verified."""

    VERIFIED = "verified"
    """A statistic, or what one depends on. It is recomputed and compared."""
    AUTHORED = "authored"
    """The same, but in the author's words, which may hold a name and so are blinded."""
    WORDING = "wording"
    """No statistic depends on it. It is blinded, and not compared."""
    STATED = "stated"
    """Published as it was found, and not compared, since it varies with the machine or inputs."""
    PRIVATE = "private"
    """It is never published, and no statistic depends on it."""


Verified = Annotated[T, Role.VERIFIED]
Authored = Annotated[T, Role.AUTHORED]
Wording = Annotated[T, Role.WORDING]
Stated = Annotated[T, Role.STATED]
Private = Annotated[T, Role.PRIVATE]


class Marked(NamedTuple):
    """One field of a record."""

    name: str
    hint: Any
    role: Role


def is_record(value: object) -> bool:
    """Whether a value, or a class, is a dataclass or a pydantic model."""
    kind = value if isinstance(value, type) else type(value)
    return dataclasses.is_dataclass(kind) or hasattr(kind, "model_fields")


def mark_of(hint: Any, kind: type[T]) -> T | None:
    """The outermost mark of one kind."""
    marks = reversed(getattr(hint, "__metadata__", ()))
    return next((mark for mark in marks if isinstance(mark, kind)), None)


@cache
def fields_of(record: Any) -> tuple[Marked, ...]:
    """The fields of a dataclass or a pydantic model, in order."""
    hints: dict[str, Any] = {}
    for each in reversed(record.__mro__):
        hints |= inspect.get_annotations(each)
    names = getattr(record, "__dataclass_fields__", None) or record.model_fields
    return tuple(
        Marked(name, hints[name], mark_of(hints[name], Role) or Role.VERIFIED) for name in names
    )
