"""An R object, as far as data go."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RecursionError)
"""What comes of taking an object for something that it is not."""
NA_INTEGER = -(2**31)


@dataclass(frozen=True, eq=False, slots=True)
class R:
    """An R object. Vectors hold arrays or lists, and a call its function and arguments."""

    kind: str
    value: Any = ()
    attributes: "dict[str, R]" = field(default_factory=dict)
    tags: tuple[str | None, ...] = ()
    logical: bool = False

    @property
    def names(self) -> list[str]:
        """The names of its elements."""
        return list(self.attribute("names").value)

    def attribute(self, name: str) -> "R":
        """An attribute or an S4 slot, or NULL."""
        return self.attributes.get(name, NULL)

    def __getitem__(self, name: str) -> "R":
        names = self.names if self.kind == "list" else []
        found: R = self.value[names.index(name)] if name in names else NULL
        return found

    @property
    def first(self) -> Any:
        """A vector's first element, or None."""
        if self.kind not in ("numbers", "strings") or not len(self.value):
            return None
        return self.value[0].item() if self.kind == "numbers" else self.value[0]

    def cells(self) -> list[str]:
        """A column as text, with a factor's levels in place of its codes."""
        if levels := self.attribute("levels").value:
            return [levels[code - 1] if code > 0 else "" for code in self.value]
        if self.kind == "strings":
            return [cell or "" for cell in self.value]
        if self.kind != "numbers":
            return []
        return [_number_text(cell, self.logical) for cell in self.value.tolist()]


def _number_text(number: float, logical: bool) -> str:
    """As `as.character` has it: 15 digits, in whichever notation is shorter."""
    if isinstance(number, int):
        return (
            "NA" if number == NA_INTEGER else str(bool(number)).upper() if logical else str(number)
        )
    if not math.isfinite(number):
        return "NA" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    number = float(f"{number:.15g}") + 0.0
    fixed = np.format_float_positional(number, trim="-")
    return min(fixed, np.format_float_scientific(number, trim="-"), key=len)


NULL = R("null")
