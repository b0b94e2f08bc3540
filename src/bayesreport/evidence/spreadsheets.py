"""`quantities.csv`, and CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np

from bayesreport.evidence.record import Evidence
from bayesreport.fits.effects import Effect
from bayesreport.results.quantities import Quantities

_COLUMNS = ("mean", "median", "sd", "lower", "upper", "rhat", "ess_bulk", "ess_tail", "mcse_mean")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?%?")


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


def effects_csv(evidence: Evidence) -> str:
    """One unrounded row for every effect."""
    keys, rows = [each.name for each in fields(Effect)], []
    for effect in evidence.measured.effects:
        e, given = evidence.measured.table[effect.name], effect.given.items()
        cells = vars(effect) | {"given": "; ".join(f"{name} = {level}" for name, level in given)}
        rows.append([*(cells[key] for key in keys), e.point, e.lower, e.upper])
    return to_csv([[*keys, "point", "lower", "upper"], *rows])
