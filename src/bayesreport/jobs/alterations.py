"""Changes to a model's density other than its priors."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class LeftOut:
    """Some terms of the one likelihood are dropped. Every parameter stays."""

    terms: tuple[int, ...]
    """Their positions, from 0."""


@dataclass(frozen=True)
class Pin:
    """A normal kernel holds a weighted sum of parameters near a value."""

    weights: Mapping[str, float]
    centre: float
    sd: float

    def term(self, names: Mapping[str, str]) -> str:
        """What is added to the log density in Stan, which has these `names` for the parameters."""
        total = " + ".join(f"({weight!r}) * {names[k]}" for k, weight in self.weights.items())
        return f"target += -0.5 * square(({total} - ({float(self.centre)!r})) / {self.sd!r});"


Alteration = LeftOut | Pin
