"""Close the gap that a figure or a table leaves when it will not fit on its page."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_BLOCK = re.compile(r'(?<!</h[23]>\n)<(?:figure|div class="table short") id="([\w-]+)">')
_ENDS_FLOATING = re.compile(r'(<div id="above-[\w-]+"></div>)?<figure |<h[23] |</main>|</body>')
_MOST_BLANK = 0.27
"""Of the sheet's height, above its bottom margin."""
_MARGIN = 22 / 25.4 * 96
_ATTEMPTS = 3


def _stranding(document: Any) -> Iterator[str]:
    """The blocks that start a page, after one which they left too empty."""
    for page, following in zip(document.pages, document.pages[1:], strict=False):
        for name, place in page.anchors.items():
            block = name.removeprefix("above-")
            blank = (page.height - _MARGIN - place[1]) / page.height
            moved = block != name and block not in page.anchors and block in following.anchors
            if moved and blank > _MOST_BLANK:
                yield block


def _loosened(page: str, block: str) -> str:
    """A table may break. A figure goes below the text that follows, but not past a heading."""
    page = page.replace(f'"table short" id="{block}"', f'"table long" id="{block}"')
    figure = re.search(f'<div id="above-{block}"></div><figure .*?</figure>\\s*', page, re.DOTALL)
    end = figure and _ENDS_FLOATING.search(page, figure.end())
    if not (figure and end):
        return page
    passed = page[figure.end() : end.start()]
    return page[: figure.start()] + passed + figure[0] + page[end.start() :]


def without_gaps(page: str, render: Callable[[str], Any]) -> Any:
    """WeasyPrint's document for the page, laid out again only where a gap calls for it."""
    page = _BLOCK.sub(r'<div id="above-\1"></div>\g<0>', page)
    document = render(page)
    for _ in range(_ATTEMPTS):
        before = page
        for block in _stranding(document):
            page = _loosened(page, block)
        if page == before:
            break
        document = render(page)
    return document
