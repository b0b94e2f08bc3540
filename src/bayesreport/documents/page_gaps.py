"""Close the gap that a figure or a table leaves when it will not fit on its page."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

_BLOCK = re.compile(r'(?<!</h[23]>\n)<(?:figure|div class="table short") id="([\w-]+)">')
_NEXT_BLOCK = re.compile(r"(?<=\n)(?=<(?:p>|div |h[23] |figure |ul>|ol>|pre ))")
_CHARACTERS = 5000
"""About as many as fill a sheet."""
_MOST_BLANK = 0.25
"""Of the sheet's height, above its bottom margin."""
_MARGIN = 22 / 25.4 * 96
_ATTEMPTS = 3


def _stranding(document: Any) -> Iterator[tuple[str, float]]:
    """The blocks that start a page, each with the share of the one before that it left empty."""
    for page, following in zip(document.pages, document.pages[1:], strict=False):
        for name, place in page.anchors.items():
            block = name.removeprefix("above-")
            blank = (page.height - _MARGIN - place[1]) / page.height
            moved = block != name and block not in page.anchors and block in following.anchors
            if moved and blank > _MOST_BLANK:
                yield block, blank


def _length(block: str) -> int:
    return 110 * block.count("<tr") or 60 + len(re.sub("<.*?>", "", block))


def _floats(block: str) -> bool:
    return block.startswith('<div id="above-')


def _loosened(page: str, name: str, blank: float) -> str:
    """Figures and tables go below enough text, in their order. Failing that, a table breaks."""
    head, mark, rest = page.partition(f'<div id="above-{name}">')
    blocks = _NEXT_BLOCK.split(mark + rest)
    end = filled = 0
    for i, block in enumerate(blocks[:-1], 1):
        if filled > blank * _CHARACTERS or block.startswith("<h2"):
            break
        if not _floats(block):
            if 'class="table' in block and 'class="table' in "".join(filter(_floats, blocks[:i])):
                break
            filled += _length(block)
            end = end if block.startswith("<h") else i
    if not end:
        floats = takewhile(_floats, blocks)
        if table := next((block for block in floats if 'class="table' in block), ""):
            blocks.remove(table)
        return head + table.replace('"table short"', '"table long"') + "".join(blocks)
    return head + "".join([*sorted(blocks[:end], key=_floats), *blocks[end:]])


def without_gaps(page: str, render: Callable[[str], Any]) -> Any:
    """WeasyPrint's document for the page, laid out again only where a gap calls for it."""
    page = _BLOCK.sub(r'<div id="above-\1"></div>\g<0>', page)
    document = render(page)
    for _ in range(_ATTEMPTS):
        before = page
        for block, blank in _stranding(document):
            page = _loosened(page, block, blank)
        if page == before:
            break
        document = render(page)
    return document
