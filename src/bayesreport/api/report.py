"""A checked fit, ready to be written."""

import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayesreport.api.writing import Writable
from bayesreport.errors import ReportError
from bayesreport.evidence import publishing, spreadsheets
from bayesreport.evidence.record import Evidence
from bayesreport.fits.draws import Draws
from bayesreport.fits.effects import Effect
from bayesreport.fits.fit import Fit

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from bayesreport.documents.templating import Subject


class Report(Writable):
    """What `collect` returns for one model."""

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

    def _about(self) -> "Subject":
        from bayesreport.documents.templating import Subject

        return Subject.of(self.record)

    def tables(self) -> dict[str, bytes]:
        """Every quantity, and every effect."""
        found = {"quantities.csv": spreadsheets.quantities_csv(self.record).encode()}
        if self.record.measured.effects:
            found["all-effects.csv"] = spreadsheets.effects_csv(self.record).encode()
        return found

    def notes(self) -> list[str]:
        """What the author asked for and did not get, and what was done unasked."""
        from bayesreport.documents.verdicts import plain_table

        return [*self._notes, *(row[0] for row in plain_table("terminal/notes", self._subject)[1:])]

    def _quantity_rows(self) -> str:
        from bayesreport.documents.all_quantities import quantity_rows

        return quantity_rows(self.record)

    def __repr__(self) -> str:
        statuses = ", ".join(
            f"{name}: {finding.status}" for name, finding in self.record.checks.items()
        )
        return f"<Report of {len(self.record.measured.table.names):,} quantities; {statuses}>"
