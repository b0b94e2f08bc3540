"""The functions with which a template builds one document."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from markupsafe import Markup

from bayesreport.documents import parts
from bayesreport.documents.draft import Draft
from bayesreport.documents.markup import (
    BREAK,
    MARKDOWN,
    MARKER,
    OPEN,
    escape,
    printable,
    unwrap,
)
from bayesreport.documents.parts import Figure, Heading, Table
from bayesreport.evidence.labels import Labels

Body = Callable[[], str]
_CITED = re.compile(r"\[(@[\w:.\-/+]+(?:\s*;\s*@[\w:.\-/+]+)*)\]")
_SENTENCE_END = re.compile(f"(?<=[.?!]) (?=[A-Z{OPEN}])|{BREAK}")
_OPENING_MARKER = re.compile(f"(?<=[.] )({MARKER.pattern}) ")


def _divisions(caller: Body) -> list[str]:
    return re.split(r"^[ \t]*---[ \t]*$", str(caller()), flags=re.MULTILINE)


class Page:
    """Each public method is a function of the templates. Ids are in one model's namespace."""

    def __init__(self, draft: Draft, labels: Labels, namespace: str = "", title: str = "") -> None:
        """With a `title`, a whole document is a part of another, with no head or end of its own."""
        self._draft, self._mark, self._labels, self._title = draft, draft.mark, labels, title
        self._namespace = f"{namespace}-" if namespace else ""

    def _id(self, id: str) -> str:
        # An id that was joined to a macro's output has had its hyphens escaped.
        return self._namespace + str(id).replace("\\-", "-")

    def _whose(self, caption: str) -> str:
        """Among several models, a caption says which it is about."""
        return f"*{escape(self._title)}.* {caption}" if self._title and caption else caption

    def front(self, title: object, subtitle: object = "", byline: object = "") -> Markup:
        """Set the text at the head of the document."""
        if self._title:
            return Markup()
        page = self._draft.document
        page.title, page.subtitle, page.byline = (
            unwrap(escape(t)) for t in (title, subtitle, byline)
        )
        return Markup()

    def section(self, id: str, text: object, level: int = 1, numbered: bool = True) -> Markup:
        """A heading that `ref` can point to."""
        if self._title and id == "references":
            return Markup()
        if self._title and level == 1:
            text = Markup(f"{escape(self._title)}: {escape(text)}")
        number = self._draft.section_number(level) if numbered else ""
        return self._mark(Heading(self._id(id), str(escape(text)), level, number))

    def figure(self, id: str, function: str, *subjects: Any, caller: Body) -> Markup:
        """The body is the caption, a line of three hyphens, and the alternative text."""
        caption, alternative = map(unwrap, _divisions(caller))
        return self._mark(
            Figure(
                self._id(id),
                self._draft.number("figure"),
                self._whose(caption),
                alternative,
                function,
                subjects,
                self._labels,
            )
        )

    def table(self, id: str, align: str, *, caller: Body) -> Markup:
        """The body is the caption, the rows and a note, parted by lines of three hyphens.

        A row starts a line with two bars, and single bars part its cells. The first row is the
        header, and a row of one cell spans the table. A table with no caption has no number.
        """
        caption, body, *note = _divisions(caller)
        header, *rows = (
            tuple(unwrap(cell) for cell in re.findall(r"((?:\\.|[^\\|])*)\|", f"{row}|", re.DOTALL))
            for row in re.split(r"^[ \t]*\|\|", body, flags=re.MULTILINE)[1:]
        )
        if wrong := [row for row in (header, *rows) if len(row) not in (1, len(align))]:
            raise ValueError(f"table {id} has {len(align)} columns, but a row of {len(wrong[0])}")
        caption, footer = unwrap(caption), unwrap("".join(note))
        number = caption and self._draft.number("table")
        own = self._id(id)
        return self._mark(
            Table(own, number, self._whose(caption), align, header, tuple(rows), footer)
        )

    def ref(self, target: str) -> Markup:
        """`Figure 3`, linked to it."""
        return self._mark(parts.Reference(self._id(target)))

    def exists(self, target: str) -> bool:
        """Whether this document so far, or the appendix, has the target."""
        documents = filter(None, (self._draft.document, self._draft.appendix))
        return any(self._id(target) in each.targets for each in documents)

    def number(self, *path: str, value: object) -> Markup:
        """Name a value, for a manuscript that is written elsewhere."""
        text = self.plain(value) if isinstance(value, Markup) else str(value)
        self._draft.document.numbers.append(
            (tuple(filter(None, (self._namespace[:-1], *path))), text)
        )
        return Markup()

    def cite(self, *keys: str, bare: bool = False) -> Markup:
        """A citation in the chosen style."""
        return self._mark(parts.Citation(keys, bare))

    def plain(self, text: object) -> str:
        """Markup as plain text, for the lettering of a figure."""
        words = "".join(
            token.content for token in MARKDOWN.parseInline(unwrap(escape(text)))[0].children or []
        )
        return MARKER.sub(
            lambda match: getattr(self._draft.document.parts[int(match[1])], "text", ""), words
        )

    def factored(self, texts: Iterable[Markup]) -> tuple[Markup, list[Markup]]:
        """The sentences that all the texts have, and what is left of each."""

        def key(sentence: str) -> str:
            return MARKER.sub(lambda m: repr(self._draft.document.parts[int(m[1])]), sentence)

        def apart(match: re.Match[str]) -> str:
            alone = isinstance(self._draft.document.parts[int(match[2])], parts.Todo)
            return f"{match[1]}{BREAK}" if alone else match[0]

        marked = (_OPENING_MARKER.sub(apart, unwrap(text)) for text in texts)
        each = [_SENTENCE_END.split(text) for text in marked]
        common = set.intersection(*({key(sentence) for sentence in own} for own in each))
        rest = [Markup(" ".join(s for s in own if key(s) not in common)) for own in each]
        return Markup(" ".join(s for s in each[0] if key(s) in common)), rest

    def cites(self) -> bool:
        """Whether anything has been cited so far."""
        return any(isinstance(part, parts.Citation) for part in self._draft.document.parts)

    def prose(self, text: str) -> Markup:
        """The author's own text. `[@key]` cites, and everything else stands as typed."""
        pieces = _CITED.split(text.strip())
        return Markup(
            "".join(
                self.cite(*re.findall(r"@([^\s;]+)", piece)) if index % 2 else escape(piece)
                for index, piece in enumerate(pieces)
            )
        )

    def code(self, text: object) -> Markup:
        """A name from the model."""
        return self._mark(parts.Code(printable(str(text))))

    def todo(self, text: str, key: str = "") -> Markup:
        """A placeholder for the author, and the key of the project file that fills it."""
        return self._mark(parts.Todo(printable(text), printable(key)))

    def badge(self, status: str, text: str) -> Markup:
        """A status."""
        return self._mark(parts.Badge(status, text))

    def equations(self, lines: list[str]) -> Markup:
        """Displayed equations."""
        return self._mark(parts.Equations(tuple(lines)))

    def listing(self, code: str, language: str) -> Markup:
        """Source code."""
        lines = (line.expandtabs(2) for line in code.strip().splitlines())
        indented = (
            " " * (len(line) - len(line.lstrip())) + printable(line.strip()) for line in lines
        )
        return self._mark(parts.Listing("\n".join(indented), language))

    def slot(self, name: Any) -> Markup:
        """The `references`, the `contents`, or the web page's table of all `quantities`."""
        return Markup() if self._title else self._mark(parts.Slot(name))
