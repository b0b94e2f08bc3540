"""The parts of a document that plain Markdown cannot express. Their strings are Markdown."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Code:
    """A name from the model, as plain text."""

    text: str


@dataclass(frozen=True)
class Todo:
    """What only the author can write, as plain text."""

    text: str
    key: str = ""
    """Where in the project file it is filled in."""


@dataclass(frozen=True)
class Badge:
    """A status, and the word for it."""

    status: str
    text: str


@dataclass(frozen=True)
class Citation:
    """Works cited together. A bare citation has no brackets of its own."""

    keys: tuple[str, ...]
    bare: bool = False


@dataclass(frozen=True)
class Reference:
    """A pointer to a section, figure or table, here or in the appendix."""

    target: str


@dataclass(frozen=True)
class Heading:
    """A section's title, at level 1 or 2."""

    id: str
    text: str
    level: int
    number: str


@dataclass(frozen=True)
class Figure:
    """A figure, with the function and the findings that draw it."""

    id: str
    number: str
    caption: str
    alternative: str
    function: str
    subjects: tuple[Any, ...]
    labels: Any = field(repr=False)
    """Those of the model that it is about."""


@dataclass(frozen=True)
class Table:
    """Columns align left (`l`), on the point (`r`), or left and share the spare width (`w`)."""

    id: str
    number: str
    caption: str
    align: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str


@dataclass(frozen=True)
class Equations:
    """Lines of LaTeX."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class Listing:
    """Source code."""

    code: str
    language: str


@dataclass(frozen=True)
class Slot:
    """A place for something that a format makes from the whole document."""

    name: Literal["references", "contents", "quantities"]


Inline = Code | Todo | Badge | Citation | Reference
Block = Heading | Figure | Table | Equations | Listing | Slot
Part = Inline | Block


@dataclass
class Document:
    """Markdown with a marker in place of each part."""

    name: str
    title: str = ""
    subtitle: str = ""
    byline: str = ""
    body: str = ""
    parts: list[Part] = field(default_factory=list)
    numbers: list[tuple[tuple[str, ...], str]] = field(default_factory=list)
    """The values that it names, as plain text, each with the parts of its name."""
    targets: dict[str, Heading | Figure | Table] = field(default_factory=dict)
