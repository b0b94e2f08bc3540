"""Take the authors' names out of their own text."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from bayesreport.project.schema import Hypothesis
from bayesreport.roles import Role, fields_of, is_record

T = TypeVar("T")
MASK = "[blinded]"
_CITATION = r"\[@[^\]]*\]"


def surnames(authors: Iterable[str]) -> list[str]:
    """From names written `Given Family` or `Family, Given`."""
    return [
        name.partition(",")[0].strip() if "," in name else name.split()[-1]
        for name in authors
        if name.strip()
    ]


def blinded(value: T, authors: Iterable[str]) -> T:
    """A copy with no author's name in its prose. Citation keys stay, to be looked up."""
    words = {w for name in authors for w in re.findall(r"[^\W\d_][\w'’-]+", name)}
    # Particles such as "van" are ordinary words, unless the whole name is in small letters.
    words = {word for word in words if not word.islower()} or words
    words |= {part for word in words for part in word.split("-") if len(part) > 2}
    name = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    pattern = re.compile(
        rf"({_CITATION})|(?<![^\W_])(?:{name})(?:\s+(?:{name}))*(?![^\W\d_])", re.IGNORECASE
    )

    def hide(match: re.Match[str]) -> str:
        # In small letters and in running text, "long" and "white" are words and not names.
        around = match.string[max(0, match.start() - 1) : match.end() + 1]
        word = match[0].islower() and match[0] not in words and not re.search(r"[@/_\d]", around)
        return match[0] if match[1] or word else MASK

    def mask(item: Any, prose: bool) -> Any:
        if is_record(item):
            own = item.model_fields_set if isinstance(item, BaseModel) else vars(item)
            fields = {
                key: mask(getattr(item, key), role in (Role.WORDING, Role.AUTHORED))
                for key, _, role in fields_of(item.__class__)
                if key in own
            }
            if isinstance(item, BaseModel):
                return item.model_copy(update=fields)
            return dataclasses.replace(item, **fields)
        if isinstance(item, dict):
            return {key: mask(each, prose) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(mask(each, prose) for each in item)
        return pattern.sub(hide, item) if prose and isinstance(item, str) else item

    masked: T = mask(value, False) if words else value
    return masked


def without_citations(value: Any) -> Any:
    """Plain data with its citation keys masked, since a key often holds a surname."""
    if isinstance(value, dict):
        return {key: without_citations(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_citations(each) for each in value]
    return re.sub(_CITATION, MASK, value) if isinstance(value, str) else value


def shown_names(names: Iterable[str], authors: Sequence[str]) -> tuple[str, ...]:
    """The names of hypotheses. One that holds an author's goes by its position."""
    masked = (blinded(Hypothesis.model_construct(label=name), authors).label for name in names)
    return tuple(f"Unnamed{i + 1}" if MASK in name else name for i, name in enumerate(masked))
