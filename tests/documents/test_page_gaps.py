"""A block that does not fit leaves no large gap on the page before it."""

import io

import pytest
from pypdf import PdfReader

from bayesreport.documents.pdf import to_pdfs
from bayesreport.documents.word_flow import _Block, _placed

pytestmark = pytest.mark.needs("pango")

STYLE = "<style>figure, .short { break-inside: avoid } p, td { height: 20mm; margin: 0 }</style>"
ROWS = "".join(f"<tr><td>row{i}</td></tr>" for i in range(9))
BLOCKS = {
    "figure": '<figure id="f"><div style="height: 180mm">picture</div></figure>',
    "table": f'<div class="table short" id="t"><table>{ROWS}</table></div>',
}


def pages(block, before, after=8):
    texts = [f"<p>text{i}</p>" for i in range(before + after)]
    body = "\n".join([*texts[:before], BLOCKS[block], *texts[before:]])
    return [each.extract_text() for each in PdfReader(io.BytesIO(to_pdfs([STYLE + body])[0])).pages]


def test_text_moves_up_past_a_tall_figure():
    first, second, *_ = pages("figure", 5)
    assert "text5" in first
    assert "picture" in "".join([second, *_])


def test_a_table_breaks_where_it_would_leave_a_gap_that_no_text_can_fill():
    first, second, *_ = pages("table", 5, 0)
    assert "row0" in first
    assert "row8" in second


def test_a_small_gap_is_left_alone():
    first, second, *_ = pages("table", 11)
    assert "row0" not in first
    assert "row0" in second


def test_a_table_fills_the_gap_above_a_figure_where_no_text_is_left():
    body = "\n".join([*["<p>text</p>"] * 5, BLOCKS["figure"], BLOCKS["table"], "<h2>End</h2>"])
    assert "row0" in PdfReader(io.BytesIO(to_pdfs([STYLE + body])[0])).pages[0].extract_text()


def test_in_word_text_and_a_short_table_go_before_a_figure_that_would_not_fit():
    kinds = ["text", "figure", "figure", "table", "text", "section", "text"]
    heights = [400, 350, 100, 100, 150, 30, 50]
    blocks = [_Block(str(i), *each) for i, each in enumerate(zip(heights, kinds, strict=True))]
    assert "".join(each.text for each in _placed(blocks, 700)) == "0341256"
