"""Write a document as one self-contained HTML file, for the screen or for the PDF."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from html import escape

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from bayesreport.documents import parts
from bayesreport.documents.edition import Edition, padding
from bayesreport.documents.markup import MARKDOWN, MARKER
from bayesreport.documents.mathematics import typeset
from bayesreport.documents.templating import TEMPLATES
from bayesreport.project.schema import Output

_LONE_MARKER = re.compile(f"<p>({MARKER.pattern})</p>")


def data_url(kind: str, content: bytes) -> str:
    """A file inside the page."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class HtmlWriter:
    """`printed` leaves out what only a browser can use."""

    edition: Edition
    svgs: Mapping[str, bytes]
    output: Output
    printed: bool = False
    quantities: str = ""
    """The rows of the table of all quantities, as JSON."""

    def page(self) -> str:
        """The whole file."""
        document = self.edition.document

        def unwrapped(match: re.Match[str]) -> str:
            return match[1] if isinstance(document.parts[int(match[2])], parts.Block) else match[0]

        body = _LONE_MARKER.sub(unwrapped, MARKDOWN.render(document.body))
        body = self.edition.substitute(body, self._part)
        if self.printed:
            # The PDF's typeface sets a circumflex at the height of a lower-case letter.
            body = re.sub(
                "R\u0302(?![^<]*>)", '<span class="hat">R<span>\u02c6</span></span>', body
            )
        return (
            _web()
            .get_template("page.html.j2")
            .render(
                name=document.name,
                plain_title=self.edition.plain(document.title),
                plain_subtitle=self.edition.plain(document.subtitle),
                title=Markup(self._inline(document.title)),
                subtitle=Markup(self._inline(document.subtitle)),
                byline=Markup(self._inline(document.byline)),
                body=Markup(body),
                output=self.output,
                printed=self.printed,
                read=lambda name: Markup((TEMPLATES / "web" / name).read_text(encoding="utf-8")),
            )
        )

    def _inline(self, markdown: str) -> str:
        return self.edition.substitute(MARKDOWN.renderInline(markdown), self._part)

    def _part(self, part: parts.Part) -> str:
        words = escape(self.edition.inline_text(part))
        match part:
            case parts.Code():
                return f'<code class="{"long" if len(words) > 30 else "short"}">{words}</code>'
            case parts.Todo():
                return f"<mark>{words}</mark>"
            case parts.Badge():
                return f'<span class="status {escape(part.status)}">{words}</span>'
            case parts.Citation():
                return self._inline(self.edition.cited.citations[part])
            case parts.Reference():
                target, _, local = self.edition.resolve(part)
                link = (
                    f'<a href="{"" if local else "appendix.html"}#{escape(target.id)}">{words}</a>'
                )
                return link if local or not self.printed else words
            case parts.Heading():
                tag = f"h{part.level + 1}"
                return f'<{tag} id="{escape(part.id)}">{self._heading(part)}</{tag}>'
            case parts.Figure():
                return self._figure(part)
            case parts.Table():
                return self._table(part)
            case parts.Equations():
                lines = "".join(map(_equation, part.lines))
                return f'<div class="equations scroll" tabindex="0">{lines}</div>'
            case parts.Listing():
                return f'<pre tabindex="0"><code>{escape(part.code)}</code></pre>'
            case parts.Slot():
                return self._slot(part.name)

    def _heading(self, heading: parts.Heading) -> str:
        number = heading.number and f'<span class="number">{heading.number}</span> '
        return number + self._inline(heading.text)

    def _figure(self, figure: parts.Figure) -> str:
        source = data_url("image/svg+xml", self.svgs[self.edition.file(figure)])
        alternative = escape(self.edition.plain(figure.alternative))
        return (
            f'<figure id="{escape(figure.id)}"><div class="scroll" tabindex="0">'
            f'<img src="{source}" alt="{alternative}"></div>'
            f"<figcaption><b>Figure {figure.number}.</b> "
            f"{self._inline(figure.caption)}</figcaption></figure>"
        )

    def _table(self, table: parts.Table) -> str:
        head = "".join(
            f'<th scope="col" class="{align}">{self._inline(cell)}</th>'
            for cell, align in zip(table.header, table.align, strict=True)
        )
        body = "".join(
            self._row(row, table.align, pads)
            for row, pads in zip(table.rows, padding(table), strict=True)
        )
        lines = sum(1 + max(map(len, row)) // 50 for row in table.rows)
        note = table.note and f'<p class="note"><i>Note.</i> {self._inline(table.note)}</p>'
        caption = table.caption and (
            f'<p class="caption"><b>Table {table.number}.</b> {self._inline(table.caption)}</p>'
        )
        name = escape(self.edition.plain(table.caption) or table.id)
        return (
            f'<div class="table {"long" if lines > 20 else "short"}" id="{escape(table.id)}">'
            f'{caption}<div class="scroll" tabindex="0"><table aria-label="{name}">'
            f"<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table></div>{note}</div>"
        )

    def _row(self, row: tuple[str, ...], aligns: str, pads: list[str]) -> str:
        if len(row) < len(aligns):
            return (
                f'<tr class="group"><td colspan="{len(aligns)}">{self._inline(row[0])}</td></tr>\n'
            )
        cells = (
            f'<td class="{align}">{self._inline(cell)}'
            f"{pad and f'<span data-pad={pad}></span>'}</td>"
            for cell, align, pad in zip(row, aligns, pads, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    def _slot(self, name: str) -> str:
        if name == "references":
            entries = (f"<p>{self._inline(entry)}</p>" for entry in self.edition.cited.references)
            return f'<div class="references">{"".join(entries)}</div>'
        if name == "contents":
            headings = (part for part in self.edition.walk() if isinstance(part, parts.Heading))
            links = "".join(
                f'<li class="level-{h.level}"><a href="#{escape(h.id)}">{self._heading(h)}</a></li>'
                for h in headings
            )
            return "" if self.printed else f'<nav aria-label="Contents"><ul>{links}</ul></nav>'
        if self.printed or not self.quantities:
            return ""
        return _web().get_template("quantities.html.j2").render(rows=Markup(self.quantities))


@cache
def _web() -> Environment:
    return Environment(
        loader=FileSystemLoader(TEMPLATES / "web"), autoescape=True, undefined=StrictUndefined
    )


def _equation(latex: str) -> str:
    lines = (
        f'<img src="{data_url("image/svg+xml", line.svg)}" alt="{escape(line.latex)}" '
        f'style="width:{line.ems:.2f}em;margin-left:{2 * bool(index)}em">'
        for index, line in enumerate(typeset(latex))
    )
    return f'<div class="equation">{"".join(lines)}</div>'
