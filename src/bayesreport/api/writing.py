"""What a report on one model and a paper on several both do: write their documents."""

import hashlib
import html
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayesreport.evidence import serialise
from bayesreport.progress import Progress

if TYPE_CHECKING:
    from bayesreport.documents.bundle import Bundle
    from bayesreport.documents.edition import Edition
    from bayesreport.documents.sharing import DrawingPool
    from bayesreport.documents.templating import Subject, Templates

DEFAULT_FORMATS = ("md", "html", "pdf")
DOCUMENTS = ("appendix", "manuscript", "checklist")


@dataclass(frozen=True)
class Written:
    """The files that were written, the placeholders left in them, and anything else to know."""

    files: tuple[Path, ...]
    placeholders: tuple[str, ...]
    notes: tuple[str, ...]
    unwritten: tuple[str, ...] = ()
    """The formats that needed a program which is missing."""


def save(
    made: "Bundle", folder: Path, job: str, record: bytes, documents: "list[Edition]", force: bool
) -> Written:
    """Write a bundle. Its record and its documents' words tell one edition from the next."""
    from bayesreport.documents.folder import write_folder
    from bayesreport.documents.markdown import to_markdown

    words = "".join(map(to_markdown, documents)).encode()
    edition = hashlib.sha256(record + words).hexdigest()[:16]
    outdated = write_folder(folder, made.files, job, edition, force)
    notes = [
        f"{folder / name} was edited, so it stays, but it is out of date." for name in outdated
    ]
    files = tuple(folder / name for name in made.files)
    return Written(files, tuple(made.placeholders), (*made.notes, *notes), tuple(made.unwritten))


class Writable(ABC):
    """Subclasses name the templates of the three documents and of the live numbers."""

    _documents: tuple[str, ...] = DOCUMENTS
    _numbers = "terminal/numbers"

    @property
    @abstractmethod
    def evidence(self) -> dict[str, Any]:
        """The content of `evidence.json`."""

    @abstractmethod
    def _about(self) -> "Subject": ...

    @abstractmethod
    def tables(self) -> dict[str, bytes]:
        """The spreadsheets of unrounded values, by their names."""

    @abstractmethod
    def notes(self) -> list[str]:
        """What the author asked for and did not get, and what was done unasked."""

    def _quantity_rows(self) -> str:
        return ""

    def write(
        self,
        folder: str | os.PathLike[str] = "report",
        formats: str | Iterable[str] = DEFAULT_FORMATS,
        *,
        force: bool = False,
        progress: Progress | None = None,
    ) -> Written:
        """Write the documents. Only `force` replaces a file that was edited or is not ours."""
        from bayesreport.documents.sharing import DrawingPool

        with DrawingPool() as pool:
            return self.write_with(pool, Path(folder), formats, force, progress or Progress())

    def write_with(
        self,
        pool: "DrawingPool",
        folder: Path,
        formats: str | Iterable[str],
        force: bool,
        progress: Progress,
    ) -> Written:
        """The same, with helper processes that may be running already."""
        from bayesreport.documents import live_numbers

        made = self._bundle(self._editions, formats, progress, pool)
        made.notes += self.notes()
        made.files["evidence.json"] = serialise.dumps(self.evidence).encode()
        made.files |= {f"tables/{name}": content for name, content in self.tables().items()}
        made.files["numbers.tex"] = live_numbers.as_latex(self.numbers).encode()
        made.files[live_numbers.QUARTO_FILE] = live_numbers.as_quarto(self.numbers).encode()
        return save(made, folder, "build", made.files["evidence.json"], self._editions, force)

    @cached_property
    def numbers(self) -> dict[str, str]:
        """Every reported value by its name, as the documents print it."""
        from bayesreport.documents.live_numbers import collect_numbers

        named = self._templates.render(self._numbers, self._subject)
        return collect_numbers(named, self._editions[0])

    @cached_property
    def _subject(self) -> "Subject":
        return self._about()

    @cached_property
    def _templates(self) -> "Templates":
        from bayesreport.documents.templating import Templates

        return Templates(self._subject.labels.project)

    @cached_property
    def _editions(self) -> "list[Edition]":
        from bayesreport.documents.bundle import editions

        return editions(self._templates, self._subject, self._documents)

    def _bundle(
        self,
        documents: "list[Edition]",
        formats: str | Iterable[str],
        progress: Progress,
        pool: "DrawingPool",
    ) -> "Bundle":
        from bayesreport.documents.bundle import bundle, parse_formats

        chosen = parse_formats(formats)
        return bundle(
            documents,
            self._subject.labels,
            chosen,
            progress,
            pool,
            self._quantity_rows() if "html" in chosen else "",
        )

    def _repr_html_(self) -> str:
        from bayesreport.documents.sharing import DrawingPool

        with DrawingPool() as pool:
            page = self._bundle(self._editions[:1], "html", Progress(), pool).files["appendix.html"]
        return (
            '<iframe title="Statistical appendix" sandbox="allow-scripts"'
            f' srcdoc="{html.escape(page.decode())}"'
            ' style="width:100%;height:40em;border:0;background:white"></iframe>'
        )
