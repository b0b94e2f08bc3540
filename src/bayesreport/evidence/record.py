"""The record that every document reads."""

import datetime
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bayesreport.checks import priors, reporting
from bayesreport.checks.finding import Finding, Status
from bayesreport.checks.registry import check_ids
from bayesreport.errors import ReportError
from bayesreport.evidence.checklist import Checklist, fill_in
from bayesreport.evidence.deviations import Adherence, adherence
from bayesreport.evidence.labelling import labels_of
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.measurements import Measurements
from bayesreport.model.description import Model
from bayesreport.project.blinding import blinded, shown_names
from bayesreport.project.declared import require_known_priors
from bayesreport.project.guidelines import load_guidelines
from bayesreport.project.inputs import Inputs
from bayesreport.project.schema import Project
from bayesreport.results.columns import Known, require_known_columns
from bayesreport.runs.planning import hypothesis_names


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """The measurements, with the author's words and the verdicts that rest on them."""

    project: Project
    measured: Measurements
    labels: Labels
    checks: Mapping[str, Finding]
    checklists: tuple[Checklist, ...]
    adherence: Adherence | None
    hypothesis_names: tuple[str, ...]

    @property
    def failed(self) -> bool:
        """Whether any check failed."""
        return any(finding.status == Status.FAIL for finding in self.checks.values())


def now() -> datetime.datetime:
    """The time of writing, which `SOURCE_DATE_EPOCH` can fix."""
    if epoch := os.environ.get("SOURCE_DATE_EPOCH"):
        if not epoch.isdigit():
            raise ReportError("SOURCE_DATE_EPOCH must be a whole number of seconds.")
        return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC)
    return datetime.datetime.now().astimezone()


def require_known_names(
    inputs: Inputs, columns: Known, model: Model | None, quantities: Iterable[str]
) -> None:
    """Of what several models share, a name need only be known to one of them."""
    project = inputs.project
    if unknown := [name for name in project.comments if name not in check_ids()]:
        raise ReportError(
            f"[comments] {unknown[0]} is not a check. They are {', '.join(check_ids())}."
        )
    own = {
        table: {k: v for k, v in getattr(project, table).items() if (table, k) not in inputs.shared}
        for table in ("columns", "priors")
    }
    require_known_columns(project.model_copy(update=own), columns)
    require_known_priors(project.model_copy(update=own), model, quantities)


def conclude(measured: Measurements, inputs: Inputs) -> Evidence:
    """Add the checks of what the author wrote, the checklists, and the deviations from any plan."""
    hidden = inputs.project.authors if inputs.project.output.blind else ()
    project = blinded(inputs.project, hidden)
    require_known_names(inputs, measured.columns, measured.model, measured.table.names)
    findings = dict(measured.findings)
    findings["priors"] = priors.check(measured.model, project, measured.table.names)
    reported = reporting.check(
        project,
        measured.settings,
        measured.model,
        findings,
        measured.results,
        measured.hypotheses,
        bool(measured.loo),
    )
    findings["reporting"] = reported
    checks = {name: findings[name] for name in check_ids() if name in findings}
    plan = adherence(inputs, measured)
    names = plan.hypothesis_names if plan else hypothesis_names(inputs.project, None)
    labels = labels_of(project, measured)
    return Evidence(
        project=labels.project,
        measured=measured,
        labels=labels,
        checks=checks,
        adherence=blinded(plan, hidden),
        hypothesis_names=shown_names(names, hidden),
        checklists=tuple(
            fill_in(guideline, checks, reported.facts, project.statements)
            for guideline in load_guidelines(project.output.guidelines)
        ),
    )
