"""A guideline's items, each with the findings and statements that answer it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from bayesreport.checks.finding import Finding, Status, worst
from bayesreport.checks.registry import check_ids
from bayesreport.errors import ReportError
from bayesreport.project.guidelines import Guideline


@dataclass(frozen=True)
class Basis:
    """One thing that an item rests on."""

    kind: Literal["check", "fact", "statement"]
    name: str
    status: Status
    question: str | None = None


@dataclass(frozen=True)
class Row:
    """An item is only as good as its weakest ground."""

    id: str
    text: str
    status: Status
    grounds: tuple[Basis, ...]
    unconfirmed: bool


@dataclass(frozen=True)
class Checklist:
    """One guideline, filled in."""

    name: str
    about: str
    rows: tuple[Row, ...]


def fill_in(
    guideline: Guideline,
    checks: Mapping[str, Finding],
    facts: Mapping[str, bool | None],
    statements: Mapping[str, str],
) -> Checklist:
    """A fact that is None does not apply. So does a statement that opens "Not applicable"."""
    rows = []
    for item in guideline.items:
        for name in (
            *(set(item.checks) - set(check_ids())),
            *({*item.facts, item.only_if} - {None, *facts}),
        ):
            raise ReportError(
                f"Item {item.id} of {guideline.name} rests on {name}, which is unknown. "
                f"The checks are {', '.join(check_ids())}. The facts are {', '.join(facts)}."
            )
        grounds = [
            Basis("check", name, checks[name].status) for name in item.checks if name in checks
        ]
        statuses = {True: Status.PASS, False: Status.NEEDS_AUTHOR, None: Status.NOT_APPLICABLE}
        grounds += [Basis("fact", name, statuses[facts[name]]) for name in item.facts]
        if item.only_if and facts.get(item.only_if) is None:
            grounds = [Basis("fact", item.only_if, Status.NOT_APPLICABLE)]
        else:
            for name, question in item.ask.items():
                answer = statements.get(name, "").strip().lower()
                known = None if answer.startswith("not applicable") else bool(answer)
                grounds.append(Basis("statement", name, statuses[known], question))
        status = worst([Status.NOT_APPLICABLE, *(ground.status for ground in grounds)])
        rows.append(Row(item.id, item.text, status, tuple(grounds), item.unconfirmed))
    return Checklist(guideline.name, guideline.about, tuple(rows))
