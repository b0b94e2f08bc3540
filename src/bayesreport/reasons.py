"""Why something is withheld. Code and templates look at the key, and only readers at the words."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal


@cache
def wording() -> dict[str, str]:
    """The clause for each key."""
    return tomllib.loads((files("bayesreport_templates") / "reasons.toml").read_text("utf-8"))


@dataclass(frozen=True, init=False)
class Reason:
    """A key of `reasons.toml`, and the names or further reasons that its clause mentions."""

    key: str
    subjects: tuple[object, ...]

    def __init__(self, key: str, *subjects: object) -> None:
        object.__setattr__(self, "key", key)
        object.__setattr__(self, "subjects", subjects)

    def __str__(self) -> str:
        return wording()[self.key].format(*self.subjects)


Part = Literal["program", "log_lik", "replicates", "runs"]
Gaps = dict[Part, Reason]
"""What could not be had from a fit's model."""


def lacking(reason: Reason, *parts: Part) -> Gaps:
    """Several gaps with one cause."""
    return dict.fromkeys(parts, reason)
