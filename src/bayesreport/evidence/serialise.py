"""`evidence.json` and `quantities.csv`. `docs/outputs.md` describes both."""

import csv
import dataclasses
import datetime
import io
import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bayesreport.evidence.record import Evidence
from bayesreport.project import inequalities
from bayesreport.project.blinding import without_citations
from bayesreport.reasons import Reason
from bayesreport.results.quantities import Quantities
from bayesreport.version import __version__

FORMAT = 1
_COLUMNS = ("mean", "median", "sd", "lower", "upper", "rhat", "ess_bulk", "ess_tail", "mcse_mean")
_DRAWING = {"bars", "curves", "crossed", "densities", "histograms"}
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?%?")


def plain(value: Any) -> Any:
    """JSON's own types, with null for what is not finite, and without what only figures use."""
    if isinstance(value, Reason):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        pairs = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {
            name: plain(item)
            for name, item in pairs
            if name not in _DRAWING and not isinstance(item, np.ndarray)
        }
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def dumps(value: Any) -> str:
    """Strict JSON."""
    return json.dumps(plain(value), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def as_dict(evidence: Evidence) -> dict[str, Any]:
    """The verdicts and the numbers behind them, without the arrays that figures draw."""
    measured, project = evidence.measured, evidence.project
    model, settings = plain(measured.model) or {}, plain(measured.settings)
    plan, marginal = evidence.adherence, measured.marginal_likelihood
    priors = model.pop("priors", [])
    for prior in priors:
        note = project.note(prior["parameter"])
        prior |= {
            "family": prior["family"].removesuffix("_precision"),
            "kind": note.kind,
            "why": note.why,
        }
    record = {
        "format": FORMAT,
        "bayesreport": __version__,
        "title": project.title,
        "fingerprint": measured.fingerprint,
        "software": settings.pop("software"),
        "sampler": {
            "chains": measured.chains,
            "draws_per_chain": measured.length,
            "draws": measured.chains * measured.length,
            "divergences": measured.divergences,
            **settings,
        },
        "quantities": len(measured.table.names),
        "observations": measured.observations,
        "model": model or None,
        "priors": priors,
        "summary": project.estimates.model_dump(),
        "thresholds": project.thresholds.model_dump(),
        "estimates": [
            plain(estimate)
            | {"label": evidence.labels.label(estimate.name)}
            | {"unit": project.about(estimate.name).unit}
            | {"exploratory": plan and estimate.name in plan.exploratory_quantities}
            for estimate in measured.results.focal
        ],
        "groups": measured.results.series,
        "response_scale": measured.results.responses,
        "checks": [
            {"id": name, **plain(finding), "comment": project.comments.get(name)}
            for name, finding in evidence.checks.items()
        ],
        # Two outcomes have no one figure, and adding theirs would hide which is which.
        "loo": measured.loo[0] if len(measured.loo) == 1 else None,
        "loo_by_outcome": measured.loo,
        "runs": [
            {"label": evidence.labels.run(run.request), **plain(run)}
            for run in measured.runs.values()
        ],
        "not_derived": measured.gaps,
        "without_loo": measured.without_loo,
        "numbered": measured.numbered,
        "hypotheses": [
            stated.model_dump(exclude_none=True)
            | plain(tested)
            | {"id": evidence.hypothesis_names[i], "units": inequalities.units(stated, project)}
            | {"exploratory": plan and i in plan.exploratory_hypotheses}
            for i, (stated, tested) in enumerate(
                zip(project.hypotheses, measured.hypotheses, strict=True)
            )
        ],
        "marginal_likelihood": dict(zip(("log", "error"), marginal, strict=True))
        if isinstance(marginal, tuple)
        else None,
        "plan": plan
        and [
            version.model_dump(mode="json", exclude={"content"}) for version in plan.plan.versions
        ],
        "deviations": plan.deviations if plan else [],
        "described": {
            name: about.model_dump(
                include={"formula", "unit", "scale", "expect", "range", "overall", "focal"},
                exclude_defaults=True,
            )
            for name, about in project.quantities.items()
        },
        "checklists": evidence.checklists,
    }
    return dict(without_citations(plain(record)) if project.output.blind else plain(record))


def columns(table: Quantities) -> dict[str, Any]:
    """The columns of `quantities.csv`."""
    s = table.summary
    note = np.select(
        [~s.finite, s.constant, s.stuck],
        ["not computable: some draws are not finite", "constant", "stuck in a chain"],
        "",
    )
    return {
        "quantity": table.names,
        **{name: getattr(s, name) for name in _COLUMNS},
        "share_positive": s.positive,
        "note": note,
    }


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no cell is a spreadsheet formula, and NaN is empty."""

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return "" if value != value else value
        formula = value.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(value)
        return f"'{value}" if formula else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def quantities_csv(evidence: Evidence) -> str:
    """One unrounded row for every quantity."""
    table = columns(evidence.measured.table)
    table["label"] = [evidence.labels.label(name) or "" for name in table["quantity"]]
    values = (c.tolist() if isinstance(c, np.ndarray) else c for c in table.values())
    return to_csv([table, *zip(*values, strict=True)])
