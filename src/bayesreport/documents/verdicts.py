"""The verdicts as plain text, for the terminal and for data frames."""

from dataclasses import dataclass

from bayesreport.documents.citations import Library
from bayesreport.documents.edition import Edition
from bayesreport.documents.parts import Table
from bayesreport.documents.templating import Subject, Templates
from bayesreport.evidence.record import Evidence


@dataclass(frozen=True)
class Verdict:
    """One check in words."""

    id: str
    status: str
    title: str
    finding: str
    advice: str


def plain_table(name: str, subject: Subject) -> list[list[str]]:
    """The header and rows of a template that holds one table."""
    project = subject.labels.project
    edition = Edition(Templates(project).render(name, subject), Library(project))
    table = next(part for part in edition.walk() if isinstance(part, Table))
    return [[edition.plain(cell) for cell in row] for row in (table.header, *table.rows)]


def verdicts(evidence: Evidence) -> list[Verdict]:
    """The same sentences that the documents use."""
    return [Verdict(*row) for row in plain_table("terminal/verdicts", Subject.of(evidence))[1:]]
