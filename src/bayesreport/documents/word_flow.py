"""Word lets no figure float, so the text that would fill the gap above one is put before it."""

import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from bayesreport.documents import parts
from bayesreport.documents.edition import Edition
from bayesreport.documents.markup import MARKER
from bayesreport.documents.pandoc import column_widths

_TITLE, _MOST_BLANK = 30, 0.2


@dataclass(frozen=True)
class _Block:
    text: str
    height: float
    """In points, as the styles of the reference file give it."""
    kind: Literal["text", "heading", "section", "figure", "table"] = "text"


def _lines(text: str, characters: float) -> int:
    return math.ceil(len(text) / characters)


def _block(text: str, edition: Edition, figure_height: Callable[[parts.Figure], float]) -> _Block:
    lone = MARKER.fullmatch(text.strip())
    match part := edition.document.parts[int(lone[1])] if lone else None:
        case parts.Heading():
            return _Block(text, 34, "section" if part.level == 1 else "heading")
        case parts.Figure():
            caption = 11.5 * _lines(f"Figure 1. {edition.plain(part.caption)}", 110)
            return _Block(text, 25 + figure_height(part) + caption, "figure")
        case parts.Table():
            widths = [112 * each - 2 for each in column_widths(edition, part)]
            rows = (
                max(1, *map(_lines, map(edition.plain, row), widths if row[1:] else [110]))
                for row in (part.header, *part.rows)
            )
            note = 10.4 * max(1, _lines(edition.plain(part.note), 125))
            return _Block(text, 38 + sum(3 + 11 * each for each in rows) + note, "table")
        case parts.Equations():
            return _Block(text, 24 * len(part.lines))
    return _Block(text, 6 + 12.65 * _lines(edition.plain(text), 101))


def _placed(blocks: list[_Block], page: float) -> Iterator[_Block]:
    """Figures keep their order, and so do tables. Neither leaves its section."""
    used = float(_TITLE)
    while blocks:
        first, room, chosen = blocks[0], page - used, 0
        whole = first.kind == "figure" or (first.kind == "table" and first.height < 0.6 * page)
        if whole and first.height > room > _MOST_BLANK * page:
            for i, each in enumerate(blocks):
                if each.kind in ("section", "heading"):
                    break
                passes = each.kind not in {earlier.kind for earlier in blocks[:i]}
                if each.kind == "text" or (passes and each.height < room):
                    chosen = i
                    break
        yield (block := blocks.pop(chosen))
        moves = whole and not chosen and block.height > room
        used = block.height if moves else (used + block.height) % page


def flowed(
    edition: Edition, png: Callable[[parts.Figure], bytes], width: float, page: float
) -> str:
    """The document's body. `width` is that of a figure, and `page` the text's height, in points."""

    def figure_height(figure: parts.Figure) -> float:
        across, down = struct.unpack(">II", png(figure)[16:24])
        return float(width * down / across)

    texts = filter(str.strip, edition.document.body.split("\n\n"))
    blocks = [_block(text, edition, figure_height) for text in texts]
    return "\n\n".join(block.text for block in _placed(blocks, page))
