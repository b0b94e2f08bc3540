"""The cited works as a BibTeX file."""

import re
from collections.abc import Iterable

from pybtex.database import BibliographyData, Entry, Person
from pybtex.database.output.bibtex import Writer

from bayesreport.documents.own_works import Work
from bayesreport.model.latex import escape_text

_TYPES = {
    "article-journal": ("article", "journal"),
    "chapter": ("incollection", "booktitle"),
    "paper-conference": ("inproceedings", "booktitle"),
    "book": ("book", "series"),
}
_FIELDS = {"volume": "volume", "issue": "number", "number": "pages", "publisher": "publisher"}


class _Writer(Writer):  # type: ignore[misc]
    def _encode(self, text: str) -> str:
        """The text is LaTeX already, and pdfLaTeX stops at a combining accent."""
        return text.replace("R\u0302", r"$\hat{R}$")


def _person(person: dict[str, str]) -> Person:
    parts = (person.get(key) for key in ("dropping-particle", "non-dropping-particle", "family"))
    family = escape_text(" ".join(filter(None, parts)) or person.get("literal", ""))
    return Person(first=escape_text(person.get("given", "")), last=f"{{{family}}}")


def _entry(work: Work) -> Entry:
    kind, container = _TYPES.get(work.get("type", ""), ("misc", "howpublished"))
    people = {role: [*map(_person, work[role])] for role in ("author", "editor") if role in work}
    fields = {"title": f"{{{escape_text(work.get('title', ''))}}}"}
    for key, name in {"container-title": container, **_FIELDS}.items():
        if key in work:
            fields[name] = escape_text(str(work[key]))
    if "page" in work:
        fields["pages"] = re.sub("[-–]+", "--", escape_text(str(work["page"])))
    if date := work.get("issued", {}).get("date-parts"):
        fields["year"] = escape_text(str(date[0][0]))
    fields |= {
        key.lower(): re.sub(r"[\\{}]", "", work[key]) for key in ("DOI", "URL") if key in work
    }
    return Entry(kind, fields, people)


def to_bibtex(works: Iterable[Work]) -> str:
    """One entry for each work, in the order of their keys."""
    # One at a time, since pybtex refuses two keys that differ only in case.
    each = (BibliographyData({w["id"]: _entry(w)}) for w in sorted(works, key=lambda w: w["id"]))
    return "\n".join(map(_Writer().to_string, each))
