"""Write a document for Word: real styles, native tables, editable equations and live captions."""

import io
import re
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from string import Template

from bayesreport.documents import parts
from bayesreport.documents.edition import Edition
from bayesreport.documents.html import data_url
from bayesreport.documents.pandoc import Node, Tree, attributes, column_widths, convert, node, words
from bayesreport.documents.templating import TEMPLATES
from bayesreport.documents.word_flow import flowed
from bayesreport.project.schema import Output

_PAGES = {"a4": (11906, 16838), "letter": (12240, 15840)}
_REFERENCE = TEMPLATES / "word"
_STYLED = re.compile(rb'<w:pStyle w:val="Compact" ?/>')
_MARGIN = 1361
_SHORT_TABLE = 20
_MOST_COLUMNS = 8
"""A table with more is set in smaller type."""


def _styled(style: str, content: list[Node], id: str = "") -> Node:
    return node("Div", attributes(id, custom_style=style), [node("Para", content)])


class _WordTree(Tree):
    list_item = "Para"  # A tight list would take the small type of table cells.

    def __init__(self, edition: Edition, pngs: Mapping[str, bytes], output: Output) -> None:
        super().__init__(edition)
        self._pngs, self._output = pngs, output

    def equations(self, lines: list[str]) -> list[Node]:
        # One equation a line, and names as text: LibreOffice mangles `aligned` and underscores.
        named = (
            line.replace("\\mathit{", "\\textit{").replace("\\mathrm{", "\\text{") for line in lines
        )
        return [node("Para", [node("Math", node("DisplayMath"), line)]) for line in named]

    def widths(self, table: parts.Table) -> list[float]:
        crowded = len(table.align) > _MOST_COLUMNS
        return column_widths(self.edition, table, 92 + 12 * crowded, 6 * crowded)

    def pad(self, characters: str) -> list[Node]:
        return [node("Str", characters.replace("0", "\u2007").replace(".", "\u2008"))]

    def special_inline(self, part: parts.Part) -> list[Node]:
        text = words(self.edition.inline_text(part))
        if isinstance(part, parts.Citation):
            return self.inlines(self.edition.cited.citations[part])
        if isinstance(part, parts.Reference):
            target, _, local = self.edition.resolve(part)
            return [node("Link", attributes(), text, [f"#{target.id}", ""])] if local else text
        return [
            node("Span", attributes(custom_style="Placeholder"), text)
            if isinstance(part, parts.Todo)
            else node("Strong", text)
        ]

    def _caption(self, part: parts.Figure | parts.Table) -> list[Node]:
        """The number is a field, so that Word counts on when the figure is pasted into a paper."""
        kind, prefix = type(part).__name__, part.number.rstrip("0123456789")
        field = (
            f'<w:fldSimple w:instr=" SEQ {kind} \\* ARABIC "><w:r><w:rPr><w:b/></w:rPr>'
            f"<w:t>{part.number[len(prefix) :]}</w:t></w:r></w:fldSimple>"
        )
        lead = [
            node("Strong", [node("Str", f"{kind}\u00a0{prefix}")]),
            node("RawInline", "openxml", field),
            node("Strong", words(". ")),
        ]
        return lead + self.inlines(part.caption)

    def special_block(
        self, part: parts.Heading | parts.Figure | parts.Table | parts.Slot
    ) -> list[Node]:
        if isinstance(part, parts.Heading):
            return [
                node(
                    "Header",
                    part.level,
                    attributes(part.id),
                    words(part.number and f"{part.number} ") + self.inlines(part.text),
                )
            ]
        if isinstance(part, parts.Figure):
            source = data_url("image/png", self._pngs[self.edition.file(part)])
            width = attributes(width=f"{min(self._output.figure_width, 160):.0f}mm")
            image = node("Image", width, words(self.edition.plain(part.alternative)), [source, ""])
            return [
                _styled("Captioned Figure", [image], part.id),
                _styled("Image Caption", self._caption(part)),
            ]
        if isinstance(part, parts.Table):
            caption = (
                [_styled("Table Caption", self._caption(part), part.id)] if part.caption else []
            )
            note = self.inlines(f"*Note.* {part.note}") if part.note else [node("Str", "\u00a0")]
            return [*caption, self.table(part, []), _styled("Table Note", note)]
        entries = self.edition.cited.references if part.name == "references" else ()
        return [_styled("Bibliography", self.inlines(entry)) for entry in entries]


def _write_reference(path: Path, output: Output) -> None:
    """The styles, the page and its footer. pandoc takes the other parts from its own."""
    width, height = _PAGES[output.paper]
    with zipfile.ZipFile(path, "w") as archive:
        for file in filter(Path.is_file, _REFERENCE.rglob("*")):
            text = Template(file.read_text("utf-8")).substitute(width=width, height=height)
            archive.writestr(file.relative_to(_REFERENCE).as_posix(), text)


def _set_table(match: re.Match[bytes]) -> bytes:
    """Rows are indented under their headings. A short table stays on one page, with its note."""
    head, *rows = re.split(rb"(?=<w:tr>)", match[0])
    grouped = False
    if head.count(b"<w:gridCol") > _MOST_COLUMNS:
        rows = [
            row.replace(b"<w:r><w:t", b'<w:r><w:rPr><w:sz w:val="17"/></w:rPr><w:t') for row in rows
        ]
    for i, row in enumerate(rows):
        heading = b"<w:gridSpan" in row
        if grouped and not heading:
            row = _STYLED.sub(rb'\g<0><w:ind w:left="200"/>', row, 1)
        kept = heading or len(rows) <= _SHORT_TABLE or i in (0, len(rows) - 1)
        rows[i] = _STYLED.sub(rb"\g<0><w:keepNext/>", row) if kept else row
        grouped |= heading
    return b"".join([head, *rows])


def _finished(name: str, content: bytes) -> bytes:
    """What no reference file can set: unbroken rows, no second copy of an image, and no dates."""
    if name == "word/document.xml":
        content = re.sub(rb"<w:tbl>.*?</w:tbl>", _set_table, content, flags=re.DOTALL)
        content = re.sub(rb"<w:tr>(?!<w:trPr>)", b"<w:tr><w:trPr><w:cantSplit/></w:trPr>", content)
        return re.sub(rb'<pic:cNvPr descr="data:[^"]*"', b'<pic:cNvPr descr=""', content)
    if name == "docProps/core.xml":
        return re.sub(rb"<dcterms:(created|modified)\b.*?</dcterms:\1>", b"", content)
    return content


def to_word(edition: Edition, pngs: Mapping[str, bytes], output: Output) -> bytes:
    """The file has no dates in it, so the same document is the same bytes."""
    tree, page, buffer = _WordTree(edition, pngs, output), edition.document, io.BytesIO()
    byline = [_styled("Author", tree.inlines(page.byline))] if page.byline else []
    titles = {"title": tree.inlines(page.title), "subtitle": tree.inlines(page.subtitle)}
    width, height = min(output.figure_width, 160) / 25.4 * 72, _PAGES[output.paper][1] - 2 * _MARGIN
    body = flowed(edition, lambda figure: pngs[edition.file(figure)], width, height / 20)
    with tempfile.TemporaryDirectory() as scratch:
        _write_reference(reference := Path(scratch, "reference.docx"), output)
        made = convert(byline + tree.blocks(body), "docx", titles, f"--reference-doc={reference}")
    with zipfile.ZipFile(io.BytesIO(made)) as source, zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            content = _finished(name, source.read(name))
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
