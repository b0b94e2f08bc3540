"""What the data's columns, their levels and their values are called."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bayesreport.names import level_name
from bayesreport.project.schema import ColumnNote

_COUNTED_UNITS = re.compile(
    "(year|month|week|day|hour|minute|second|point|unit|degree|metre|meter|mile|gram|litre|SD|pound|dollar|euro|step|visit|trial|cylinder|gear)s"
)
_NOTHING = ColumnNote.model_construct()


def is_number(level: str) -> bool:
    """Whether a level is written as one."""
    return bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", level))


@dataclass(frozen=True)
class Columns:
    """A column with no label goes by its own name."""

    notes: Mapping[str, ColumnNote] = field(default_factory=dict)
    bound: Mapping[str, str] = field(default_factory=dict)
    """The column that each of a program's outcomes was read from."""
    fence: str = ""
    """What is put on each side of a name that has no label."""

    def note(self, name: str) -> ColumnNote:
        """What the author says of it."""
        return self.notes.get(name) or self.notes.get(self.bound.get(name, ""), _NOTHING)

    def text(self, name: str) -> str:
        """As it stands in a sentence."""
        return self.note(name).label or f"{self.fence}{name}{self.fence}"

    def heading(self, name: str) -> str:
        """At the start of a cell or an axis. A column's own name keeps its case."""
        label = self.note(name).label
        lower = label and label.split()[0].islower()
        return (
            label[0].upper() + label[1:] if label and lower else label or self.bound.get(name, name)
        )

    def unit(self, name: str) -> str | None:
        """None where the author gives none."""
        unit = self.note(name).unit
        return "%" if unit in ("percent", "percentage points") else unit

    def titled(self, name: str) -> str:
        """The heading with its unit."""
        return self.heading(name) + (f" ({unit})" if (unit := self.unit(name)) else "")

    def plural(self, name: str) -> str | None:
        """Of a grouping that has a label."""
        note = self.note(name)
        if note.plural or not note.label:
            return note.plural
        return (
            re.sub(r"(?<=[^aeiou])y$", "ie", note.label)
            + "es"[not re.search("(s|x|ch|sh)$", note.label) :]
        )

    def amount(self, name: str, number: str) -> str:
        """`2 mg`, `1 day` or `−0.5`."""
        unit, text = self.unit(name), number.replace("-", "−", number.startswith("-"))
        if unit and number == "1" and (counted := _COUNTED_UNITS.fullmatch(unit)):
            unit = counted[1]
        return text + "\u00a0" * (unit != "%") + unit if unit else text

    def per(self, name: str, step: float) -> str:
        """What follows `per`: `day`, `10 years` or `unit`."""
        text = self.amount(name, level_name(step))
        text += "" if self.unit(name) else "\u00a0unit" + "s" * (step != 1)
        return text.removeprefix("1\u00a0")

    def level(self, name: str, level: str, unit: bool = True) -> str:
        """Its label, or else the level itself."""
        if label := self.note(name).levels.get(level):
            return label
        return self.amount(name if unit else "", level) if is_number(level) else level
