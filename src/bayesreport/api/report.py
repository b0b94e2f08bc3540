"""A checked fit, ready to be written."""

import hashlib
import html
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayesreport.errors import ReportError
from bayesreport.evidence import publishing, serialise, spreadsheets
from bayesreport.evidence.record import Evidence
from bayesreport.fits.draws import Draws
from bayesreport.fits.effects import Effect
from bayesreport.fits.fit import Fit
from bayesreport.progress import Progress

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from bayesreport.documents.bundle import Bundle
    from bayesreport.documents.edition import Edition
    from bayesreport.documents.sharing import DrawingPool
    from bayesreport.documents.templating import Subject, Templates

DEFAULT_FORMATS = ("md", "html", "pdf")
_DOCUMENTS = ("appendix", "manuscript", "checklist")


@dataclass(frozen=True)
class Written:
    """The files that were written, the placeholders left in them, and anything else to know."""

    files: tuple[Path, ...]
    placeholders: tuple[str, ...]
    notes: tuple[str, ...]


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
    return Written(files, tuple(made.placeholders), (*made.notes, *notes))


class Report:
    """What `collect` returns."""

    def __init__(
        self,
        record: Evidence,
        read_again: Callable[[], tuple[Fit, Draws]],
        notes: Iterable[str] = (),
    ) -> None:
        self.record = record
        self._read_again = read_again
        self._notes = tuple(notes)

    @property
    def failed(self) -> bool:
        """Whether any check failed."""
        return self.record.failed

    @property
    def evidence(self) -> dict[str, Any]:
        """The content of `evidence.json`."""
        return publishing.as_dict(self.record)

    @property
    def checks(self) -> "pd.DataFrame":
        """One row for each check: `id`, `status`, `title`, `finding` and `advice`."""
        import pandas as pd

        from bayesreport.documents.verdicts import verdicts

        return pd.DataFrame(map(asdict, verdicts(self.record)))

    @property
    def quantities(self) -> "pd.DataFrame":
        """One row for each quantity, as in `quantities.csv`."""
        import pandas as pd

        return pd.DataFrame(spreadsheets.columns(self.record.measured.table))

    @property
    def effects(self) -> "pd.DataFrame":
        """One row for each effect, as in `evidence.json`."""
        import pandas as pd

        names = [each.name for each in fields(Effect)] + ["point", "lower", "upper"]
        return pd.DataFrame(
            self.evidence["effects"] or None,
            columns=None if self.record.measured.effects else names,
        )

    def to_datatree(self) -> "xr.DataTree":
        """The draws and all that was derived from them, for ArviZ. It holds the observed data.

        A report keeps no draws, so its sources are read again.
        """
        from bayesreport.saved.writing import to_datatree

        (fit, source), measured = self._read_again(), self.record.measured
        had_model = bool(measured.model and measured.model.likelihoods)
        if source.fingerprint != measured.fingerprint or (had_model and not fit.model):
            raise ReportError("The fit, its model or its data changed after this report was made.")
        return to_datatree(fit, source)

    def save_fit(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write `to_datatree` as netCDF. Only `force` replaces a file that it did not write."""
        from bayesreport.saved.writing import require_writable, write_netcdf

        require_writable(Path(path), force)
        write_netcdf(self.to_datatree(), Path(path))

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
        from bayesreport.documents.verdicts import plain_table

        made = self._bundle(self._editions, formats, progress, pool)
        made.notes += self._notes
        made.notes += [row[0] for row in plain_table("terminal/notes", self._subject)[1:]]
        made.files["evidence.json"] = serialise.dumps(self.evidence).encode()
        made.files["tables/quantities.csv"] = spreadsheets.quantities_csv(self.record).encode()
        if self.record.measured.effects:
            made.files["tables/all-effects.csv"] = spreadsheets.effects_csv(self.record).encode()
        made.files["numbers.tex"] = live_numbers.as_latex(self.numbers).encode()
        made.files[live_numbers.QUARTO_FILE] = live_numbers.as_quarto(self.numbers).encode()
        return save(made, folder, "build", made.files["evidence.json"], self._editions, force)

    @cached_property
    def numbers(self) -> dict[str, str]:
        """Every reported value by its name, as the documents print it."""
        from bayesreport.documents.live_numbers import collect_numbers

        named = self._templates.render("terminal/numbers", self._subject)
        return collect_numbers(named, self._editions[0])

    @cached_property
    def _subject(self) -> "Subject":
        from bayesreport.documents.templating import Subject

        return Subject.of(self.record)

    @cached_property
    def _templates(self) -> "Templates":
        from bayesreport.documents.templating import Templates

        return Templates(self.record.project)

    @cached_property
    def _editions(self) -> "list[Edition]":
        from bayesreport.documents.bundle import editions

        return editions(self._templates, self._subject, _DOCUMENTS)

    def _bundle(
        self,
        documents: "list[Edition]",
        formats: str | Iterable[str],
        progress: Progress,
        pool: "DrawingPool",
    ) -> "Bundle":
        from bayesreport.documents.all_quantities import quantity_rows
        from bayesreport.documents.bundle import bundle, parse_formats

        chosen = parse_formats(formats)
        return bundle(
            documents,
            self.record.labels,
            chosen,
            progress,
            pool,
            quantity_rows(self.record) if "html" in chosen else "",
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

    def __repr__(self) -> str:
        statuses = ", ".join(
            f"{name}: {finding.status}" for name, finding in self.record.checks.items()
        )
        return f"<Report of {len(self.record.measured.table.names):,} quantities; {statuses}>"
