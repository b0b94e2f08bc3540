"""Several checked fits, ready to be written as one paper."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from bayesreport.api.report import Report
from bayesreport.api.writing import DOCUMENTS, Writable
from bayesreport.evidence import publishing
from bayesreport.evidence.paper import Comparison, PaperEvidence

if TYPE_CHECKING:
    import pandas as pd

    from bayesreport.documents.templating import Subject


class Paper(Writable):
    """What `collect` returns for several models. Its frames have a `model` column."""

    _documents = tuple(f"paper/{name}" for name in DOCUMENTS)
    _numbers = "paper/numbers"

    def __init__(self, record: PaperEvidence, models: Mapping[str, Report]) -> None:
        self.record, self.models = record, dict(models)

    @property
    def failed(self) -> bool:
        """Whether any model failed a check, or gave no report."""
        return self.record.failed

    @property
    def evidence(self) -> dict[str, Any]:
        """The content of `evidence.json`."""
        return publishing.paper_as_dict(self.record)

    def _stacked(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        frames = {key: getattr(each, name) for key, each in self.models.items()}
        whole: pd.DataFrame = pd.concat(frames, names=["model", None])
        return whole.reset_index("model").reset_index(drop=True)

    @property
    def checks(self) -> "pd.DataFrame":
        """One row for each check of each model."""
        return self._stacked("checks")

    @property
    def quantities(self) -> "pd.DataFrame":
        """One row for each quantity of each model."""
        return self._stacked("quantities")

    @property
    def effects(self) -> "pd.DataFrame":
        """One row for each effect of each model."""
        return self._stacked("effects")

    @property
    def comparisons(self) -> "pd.DataFrame":
        """One row for each model that was set against another."""
        import pandas as pd

        rows = [vars(each) for rivals in self.record.rivals for each in rivals.comparisons]
        return pd.DataFrame(rows, columns=[each.name for each in fields(Comparison)])

    def _about(self) -> "Subject":
        from bayesreport.documents.templating import Subject

        return Subject.of_paper(self.record)

    def tables(self) -> dict[str, bytes]:
        """Each model's, with its name first."""
        found = self.models.items()
        return {f"{key}-{name}": each for key, own in found for name, each in own.tables().items()}

    def notes(self) -> list[str]:
        """The errors of those that gave no report come first."""
        errors = [f"{k} is not reported. {error}" for k, error in self.record.unreported.items()]
        return errors + [f"{k}: {note}" for k, own in self.models.items() for note in own.notes()]

    def __repr__(self) -> str:
        return f"<Paper of {', '.join(self.models)}>"
