"""What an extra run is for."""

from dataclasses import dataclass
from typing import Literal

from bayesreport.project.distributions import Changes

Purpose = Literal["longer", "variance", "effect", "model", "candidate"]


Recipe = Literal[
    "listed", "longer", "halved", "doubled", "diffuse", "family", "on_sd", "peaked", "proper"
]


@dataclass(frozen=True, kw_only=True)
class Request:
    """One extra run that is wanted. It holds no label, so that a label can change freely."""

    key: str
    purpose: Purpose
    recipe: Recipe = "listed"
    position: int = 0
    """Where a listed run stands in its list, or how many times longer a longer run is."""
    changes: Changes = ()
