"""A line of a PDF ends only where the next word would not fit."""

import io

import pytest
from pypdf import PdfReader
from support import ROOT

from bayesreport.documents.pdf import to_pdfs

TEXT = (
    "No run with another likelihood was made or supplied. List other programs under "
    "<code>models</code> in a project. The Pareto <em>k</em> values are good, and "
    "<a href='#x'>Table 2</a> compares the data with <code>mu</code> and its replicates END"
)


@pytest.mark.needs("pango")
def test_no_line_ends_early_before_code_italics_or_a_link():
    style = (ROOT / "templates/bayesreport_templates/web/print.css").read_text()
    body = "".join(f"<p style='width:{w}px;font-size:12px'>{TEXT}</p>" for w in range(300, 500))
    pages = PdfReader(io.BytesIO(to_pdfs([f"<style>{style}</style>{body}"])[0])).pages
    lines = [line for page in pages for line in page.extract_text().splitlines()]
    assert sum("END" in line for line in lines) == 200
    assert [
        line
        for line in lines
        if len(line) < 30 and not line.endswith("END") and not line.strip().isdigit()
    ] == []
