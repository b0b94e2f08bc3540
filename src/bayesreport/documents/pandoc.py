"""A document as pandoc's syntax tree. Text goes in as data, so nothing in it is ever parsed."""

import json
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from bayesreport.documents import parts
from bayesreport.documents.edition import Edition, padding
from bayesreport.documents.markup import MARKDOWN, MARKER
from bayesreport.documents.mathematics import break_lines
from bayesreport.errors import MissingProgram, ReportError

Node = dict[str, Any]
_NO_DATA_FILES = 97


def node(kind: str, *content: Any) -> Node:
    """One element of the tree."""
    return (
        {"t": kind, "c": content[0] if len(content) == 1 else list(content)}
        if content
        else {"t": kind}
    )


def attributes(id: str = "", **pairs: str) -> list[Any]:
    """An element's identifier and settings."""
    return [id, [], [[key.replace("_", "-"), value] for key, value in pairs.items()]]


def words(text: str) -> list[Node]:
    """Plain text."""
    pieces = [piece for word in text.split(" ") for piece in (node("Space"), node("Str", word))][1:]
    return [piece for piece in pieces if piece.get("c") != ""]


def _run(arguments: list[str], given: bytes) -> bytes:
    if (program := shutil.which("pandoc")) is None:
        raise MissingProgram(
            "No Word or LaTeX file was written, because pandoc is missing. Install it with "
            "`apt install pandoc`, `brew install pandoc` or `conda install -c conda-forge pandoc`."
        )
    done = subprocess.run(
        [program, "--sandbox", *arguments], input=given, capture_output=True, check=False
    )
    if done.returncode == _NO_DATA_FILES:
        # Debian's build keeps its Word template on disk, where its own sandbox cannot read it.
        # The tree holds its images, and names no file or address.
        done = subprocess.run([program, *arguments], input=given, capture_output=True, check=False)
    if done.returncode:
        raise MissingProgram(
            f"pandoc 2.17 or later is needed, and this one said: "
            f"{done.stderr.decode(errors='replace')[:300]}"
        )
    return done.stdout


@cache
def _api_version() -> list[int]:
    return list(json.loads(_run(["-f", "commonmark", "-t", "json"], b""))["pandoc-api-version"])


def convert(
    blocks: list[Node], to: str, meta: dict[str, list[Node]] | None = None, *options: str
) -> bytes:
    """Run pandoc on a tree."""
    tree = {
        "pandoc-api-version": _api_version(),
        "meta": {k: node("MetaInlines", v) for k, v in (meta or {}).items() if v},
        "blocks": blocks,
    }
    return _run(
        ["-f", "json", "-t", to, "--wrap=none", "-o", "-", *options], json.dumps(tree).encode()
    )


def column_widths(
    edition: Edition, table: parts.Table, room: int = 92, indent: int = 0
) -> list[float]:
    """Shares of the text's width. No column is narrower than its longest word."""
    rows = [
        [edition.plain(cell) + pad for cell, pad in zip(row, pads, strict=True)]
        for row, pads in zip(table.rows, padding(table), strict=True)
        if len(row) == len(table.align)
    ]
    least, most = list[int](), list[int]()
    for header, *cells in zip(map(edition.plain, table.header), *rows, strict=True):
        longest = max(len(word) for cell in (header, *cells) for word in cell.split(" "))
        # Short words, which are mostly digits or bold headings, are wide for their length.
        least.append(3 + min(24, longest) + (5 <= longest <= 10) + indent * (not least))
        most.append(max(least[-1], 3 + max(map(len, cells), default=0)))
    wanted = [
        (b - a) ** 0.7 * (1 if align == "w" else 0.4)
        for a, b, align in zip(least, most, table.align, strict=True)
    ]
    spare = max(0, room - sum(least))
    widths = (
        most
        if sum(most) <= room
        else [a + spare * w / (sum(wanted) or 1) for a, w in zip(least, wanted, strict=True)]
    )
    return [round(width / sum(widths), 4) for width in widths]


class Tree(ABC):
    """What Word and LaTeX share."""

    list_item = "Plain"

    def __init__(self, edition: Edition) -> None:
        self.edition = edition

    @abstractmethod
    def special_inline(self, part: parts.Part) -> list[Node]:
        """A placeholder, status, citation or reference."""

    @abstractmethod
    def special_block(
        self, part: parts.Heading | parts.Figure | parts.Table | parts.Slot
    ) -> list[Node]:
        """A heading, figure, table or slot."""

    @abstractmethod
    def equations(self, lines: list[str]) -> list[Node]:
        """Displayed lines of LaTeX."""

    @abstractmethod
    def pad(self, characters: str) -> list[Node]:
        """Blank space as wide as these characters."""

    def widths(self, table: parts.Table) -> list[float]:
        """Each column's share of the text's width."""
        return column_widths(self.edition, table)

    def listing(self, code: str) -> list[Node]:
        """Source code."""
        return [node("CodeBlock", attributes(), code)]

    def inlines(self, markdown: str) -> list[Node]:
        """A line of Markdown."""
        return [
            each
            for line in SyntaxTreeNode(MARKDOWN.parseInline(markdown)).children
            for each in self._inlines(line)
        ]

    def _inlines(self, parent: SyntaxTreeNode) -> Iterator[Node]:
        for child in parent.children:
            if child.type in ("em", "strong"):
                yield node("Emph" if child.type == "em" else "Strong", list(self._inlines(child)))
            elif child.type == "code_inline":
                yield node("Code", attributes(), child.content)
            else:
                for index, piece in enumerate(
                    MARKER.split(child.content or " " * (child.type == "softbreak"))
                ):
                    part = self.edition.document.parts[int(piece)] if index % 2 else None
                    if isinstance(part, parts.Code):
                        yield node("Code", attributes(), part.text)
                    else:
                        yield from self.special_inline(part) if part else words(piece)

    def blocks(self, body: str | None = None) -> list[Node]:
        """The document's body, or another arrangement of it."""
        markdown = body or self.edition.document.body
        return list(self._blocks(SyntaxTreeNode(MARKDOWN.parse(markdown))))

    def _blocks(self, parent: SyntaxTreeNode) -> Iterator[Node]:
        for child in parent.children:
            if child.type.endswith("_list"):
                items = [list(self._blocks(item)) for item in child.children]
                yield (
                    node("BulletList", items)
                    if child.type == "bullet_list"
                    else node("OrderedList", [1, node("Decimal"), node("Period")], items)
                )
                continue
            if not child.children or child.children[0].type != "inline":
                raise ReportError(
                    "A template uses Markdown that Word and LaTeX output do not support. "
                    "Use section, table or listing."
                )
            line = child.children[0]
            part = (
                self.edition.document.parts[int(lone[1])]
                if (lone := MARKER.fullmatch(line.content))
                else None
            )
            if isinstance(part, parts.Equations):
                yield from self.equations(
                    [each for latex in part.lines for each in break_lines(latex, 78)]
                )
            elif isinstance(part, parts.Listing):
                yield from self.listing(part.code)
            elif isinstance(part, parts.Heading | parts.Figure | parts.Table | parts.Slot):
                yield from self.special_block(part)
            elif child.type == "heading":
                yield node(
                    "Header", max(1, int(child.tag[1]) - 1), attributes(), list(self._inlines(line))
                )
            else:
                yield node(self.list_item if child.hidden else "Para", list(self._inlines(line)))

    def table(self, table: parts.Table, caption: list[Node]) -> Node:
        """A native table."""

        def row(cells: tuple[str, ...], pads: list[str]) -> list[Any]:
            span = len(table.align) if len(cells) == 1 else 1
            contents = (
                [node("Plain", self.inlines(cell or "&nbsp;") + (self.pad(pad) if pad else []))]
                for cell, pad in zip(cells, pads, strict=True)
            )
            return [
                attributes(),
                [[attributes(), node("AlignDefault"), 1, span, content] for content in contents],
            ]

        sides = (node("AlignRight" if align == "r" else "AlignLeft") for align in table.align)
        columns = [
            [side, node("ColWidth", width)]
            for side, width in zip(sides, self.widths(table), strict=True)
        ]
        body = [row(cells, pads) for cells, pads in zip(table.rows, padding(table), strict=True)]
        head = [attributes(), [row(table.header, [""] * len(table.header))]]
        return node(
            "Table",
            attributes(),
            [None, [node("Plain", caption)] if caption else []],
            columns,
            head,
            [[attributes(), 0, [], body]],
            [attributes(), []],
        )
