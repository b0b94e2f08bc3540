"""What the data's columns, their levels and their values are called."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from bayesreport.names import article, level_name
from bayesreport.project.schema import ColumnNote

_COUNTED_UNITS = re.compile(
    "(year|month|week|day|hour|minute|second|point|unit|degree|metre|meter|mile|gram|litre|SD|pound|dollar|euro|step|visit|trial|cylinder|gear)s"
)
_VAGUE = frozenset(
    "yes no true false high low medium mid other none na small large before after male female "
    "pre post early late old new young short long left right on off".split()
)
_NOTHING = ColumnNote.model_construct()


def _capital(label: str) -> str:
    """`pH` keeps its case."""
    return label[:1].upper() + label[1:] if label.partition(" ")[0].islower() else label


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
        return _capital(label) if label else self.bound.get(name, name)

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

    def level_heading(self, name: str, level: str, unit: bool = True) -> str:
        """The same at the start of a cell. A level's own name keeps its case."""
        text = self.level(name, level, unit)
        return _capital(text) if level in self.note(name).levels else text

    def condition(self, name: str, level: str, short: bool = False) -> str:
        """A level, with its column where it means nothing alone. `short` is for a later mention."""
        note, text, number = self.note(name), self.level(name, level), is_number(level)
        plain = not number and len(level) > 1 and level.lower() not in _VAGUE
        if level in note.levels or plain or (short and (note.unit or not number)):
            return text
        if not note.label:
            return f"{self.text(self.bound.get(name, name))}\u00a0=\u00a0{text}"
        if number and note.unit:
            return f"{article(note.label)} of {text}"
        return f"{note.label} {text if number or len(level) == 1 else f'({text})'}"

    def at(self, name: str, level: str, short: bool = False) -> str:
        """The same with its preposition."""
        number = is_number(level) and level not in self.note(name).levels
        return f"{'at' if number else 'for'} {self.condition(name, level, short)}"

    def key(self, name: str, level: str) -> str:
        """A level in a legend or at the head of a column, with its column unless it has a label."""
        text = self.level_heading(name, level)
        joint = " " if self.note(name).label and is_number(level) else ": "
        return text if level in self.note(name).levels else f"{self.heading(name)}{joint}{text}"
