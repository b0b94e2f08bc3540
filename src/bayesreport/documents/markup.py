"""The boundary between text, which is escaped, and Markdown, which is trusted."""

import re
from collections.abc import Callable, Iterable, Mapping

from markdown_it import MarkdownIt
from markupsafe import Markup

MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(
    ["image", "link", "autolink", "reference"]
)

OPEN, CLOSE = "\ue000", "\ue001"
MARKER = re.compile(f"{OPEN}(\\d+){CLOSE}")
"""Stands in the Markdown for a part that each format writes in its own way."""

BREAK = "\ue002"
"""Stands for a blank line in a template. Only those part paragraphs: other line ends are spaces."""

_UNPRINTABLE = re.compile(f"[\x00-\x08\x0e-\x1f\x7f-\x9f{OPEN}-{BREAK}\ud800-\udfff\ufffe\uffff]")
_SPECIAL = re.compile(
    r"[\\`*\[\]<>|$~^]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|(?<=^\d)[.)](?= )"
)
_NUMBERED = re.compile(r"^(\d{2,9})([.)] )")


def printable(text: str) -> str:
    """One line, without control characters."""
    return re.sub(r"[ \t\r\n\v\f\u2028\u2029]+", " ", _UNPRINTABLE.sub("", text))


def escape(value: object) -> Markup:
    """Markdown that shows the value as it was typed. Markup passes through."""
    if isinstance(value, Markup):
        return value.strip(f" \n{BREAK}")
    return Markup(_NUMBERED.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", printable(str(value)))))


def join(items: Iterable[object], separator: str = "") -> Markup:
    """Jinja's own `join` would escape for HTML."""
    return Markup(separator.join(map(escape, items)))


def english(items: Iterable[object], conjunction: str = "and") -> Markup:
    """`a`, `a and b`, `a, b and c`. Items with commas of their own are parted by semicolons."""
    *most, last = [str(escape(item)) for item in items] or [""]
    bare = (re.sub(r"\(.*?\)|\[.*?\]", "", item) for item in [*most, last])
    if len(most) > 1 and any(", " in item or " and " in item for item in bare):
        return Markup(f"{'; '.join(most)}; {conjunction} {last}")
    return Markup(f"{', '.join(most)} {conjunction} {last}" if most else last)


def worded(keys: Iterable[str], words: Mapping[str, object]) -> list[object]:
    """The words for each key."""
    return [words[key] for key in keys]


def each(items: Iterable[object], *, caller: Callable[[object], Markup]) -> Markup:
    """A list in English of what the body of a `call` block makes of each item."""
    return english(Markup(unwrap(caller(item))) for item in items)


def sentence(value: object) -> Markup:
    """Text that ends with a stop."""
    text = str(escape(value)).strip()
    return Markup(text if not text or re.search(r"[.?!…][”’\"')]?$", text) else f"{text}.")


def capital(value: object) -> Markup:
    """With its first letter in upper case, and the rest left alone."""
    text = str(escape(value))
    return Markup(text[:1].upper() + text[1:])


def lines(items: Iterable[str]) -> str:
    """Plain text for a listing, one item to a line."""
    return "\n".join(items)


def unwrap(text: str) -> str:
    """Join the lines of a template's paragraph. List items keep a line each."""
    text = text.replace(BREAK, "").strip()
    text = re.sub(r"\s*\n\s*(?=[.,;:)](?:\s|$|[.,;:)]))|(?<=\()\s*\n\s*", "", text)
    text = re.sub(r"[ \t]*\n\s*", "\n", text)
    return re.sub(r" {2,}", " ", re.sub(r"\n(?!- |1\. )", " ", text))
