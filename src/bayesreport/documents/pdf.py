"""HTML to PDF, through WeasyPrint."""

import contextlib
import io
import re
from collections.abc import Sequence
from typing import Any

from bayesreport.documents.html import data_url
from bayesreport.documents.page_gaps import without_gaps
from bayesreport.errors import MissingProgram
from bayesreport.figures.fonts import font_folder, spelt_out

_FACES = (
    ("Report Serif", "STIXGeneral.ttf", "normal", "normal"),
    ("Report Serif", "STIXGeneralItalic.ttf", "normal", "italic"),
    ("Report Serif", "STIXGeneralBol.ttf", "bold", "normal"),
    ("Report Sans", "DejaVuSans.ttf", "normal", "normal"),
    ("Report Mono", "DejaVuSansMono.ttf", "normal", "normal"),
)


_BEFORE_INLINE = re.compile(r"(?<=[^>\s]) (?=<(?:a|code|em|img|mark|span|strong)\b)")


def laid_out(page: str) -> str:
    """WeasyPrint strands a line's first word when only the space before an element overflows."""
    return _BEFORE_INLINE.sub("<span> </span>", spelt_out(page))


def to_pdfs(pages: Sequence[str]) -> list[bytes]:
    """The fonts are loaded once for all the pages. No URL is opened but `data:`."""
    try:
        # Without Pango, WeasyPrint prints a banner of its own before it raises.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
            from weasyprint.text.fonts import FontConfiguration
    except OSError:
        raise MissingProgram(
            "No PDF was written, because the Pango library is missing. Install it with "
            "`apt install libpango-1.0-0 libpangoft2-1.0-0`, `brew install pango` or "
            "`conda install -c conda-forge pango`."
        ) from None
    fetcher, fonts = weasyprint.URLFetcher(allowed_protocols={"data"}), FontConfiguration()
    faces = "".join(
        f'@font-face{{font-family:"{family}";font-weight:{weight};font-style:{style};'
        f'src:url("{data_url("font/ttf", (font_folder() / name).read_bytes())}")}}'
        for family, name, weight, style in _FACES
    )
    sheet = weasyprint.CSS(string=faces, font_config=fonts, url_fetcher=fetcher)

    def render(page: str) -> Any:
        html = weasyprint.HTML(string=page, url_fetcher=fetcher)
        return html.render(stylesheets=[sheet], font_config=fonts)

    return [bytes(without_gaps(laid_out(page), render).write_pdf()) for page in pages]
