"""A document while its template is being rendered."""

import re
from collections import Counter

from markupsafe import Markup

from bayesreport.documents.markup import BREAK, CLOSE, MARKER, OPEN, unwrap
from bayesreport.documents.parts import Block, Document, Figure, Heading, Part, Table


class Draft:
    """Keeps the parts, and numbers the sections, figures and tables as they are reached."""

    def __init__(self) -> None:
        self.start("")

    def start(self, name: str, prefix: str = "", appendix: Document | None = None) -> None:
        """Begin a document."""
        self.document, self.appendix = Document(name), appendix
        self._prefix = prefix
        self._counts: Counter[str] = Counter()

    def mark(self, part: Part) -> Markup:
        """Keep a part, and give the marker that stands for it in the text."""
        if isinstance(part, Heading | Figure | Table):
            if not re.fullmatch(r"[\w-]+", part.id, re.ASCII):
                raise ValueError(f"the id {part.id!r} may hold only letters, digits and hyphens")
            if part.id in self.document.targets:
                raise ValueError(f"the id {part.id!r} is used twice")
            self.document.targets[part.id] = part
        self.document.parts.append(part)
        return Markup(f"{OPEN}{len(self.document.parts) - 1}{CLOSE}")

    def number(self, kind: str) -> str:
        """That of the next figure, table or section."""
        self._counts[kind] += 1
        return f"{self._prefix}{self._counts[kind]}"

    def section_number(self, level: int) -> str:
        """That of the next heading."""
        if level == 1:
            self._counts["subsection"] = 0
            return self.number("section")
        self._counts["subsection"] += 1
        return f"{self._prefix}{self._counts['section']}.{self._counts['subsection']}"

    def finish(self, text: str) -> Document:
        """Give each block a paragraph of its own, and each paragraph one line."""

        def apart(match: re.Match[str]) -> str:
            block = isinstance(self.document.parts[int(match[1])], Block)
            return f"{BREAK}{match[0]}{BREAK}" if block else match[0]

        paragraphs = map(unwrap, MARKER.sub(apart, text).split(BREAK))
        self.document.body = "\n\n".join(filter(None, paragraphs))
        return self.document
