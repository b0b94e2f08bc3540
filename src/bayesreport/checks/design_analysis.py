"""How often each decision rule would be met, and how wide the intervals would be."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import Finding, Status, not_run
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.results.decisions import weigh


@dataclass(frozen=True)
class Rate:
    """How often one hypothesis gets one decision, with the Monte Carlo error."""

    hypothesis: int
    decision: str
    share: float
    error: float


@dataclass(frozen=True)
class Width:
    """The mean width of one quantity's interval, with the Monte Carlo error."""

    name: str
    mean: float
    error: float


@dataclass(frozen=True, kw_only=True)
class Design(Finding):
    """A description, which has no verdict to give."""

    fits: int
    lost: int
    unconverged: int
    rates: tuple[Rate, ...]
    widths: tuple[Width, ...]


def check(analyses: Iterable[tuple[int, Analysis | None]], names: tuple[str, ...]) -> Finding:
    """A rule that compares two models needs both fitted to each data set, and is left out."""
    widths, decisions, lost, unconverged = {}, {}, 0, 0
    for i, analysis in analyses:
        if analysis is None:
            lost += 1
            continue
        unconverged += bool((analysis.table.summary.rhat > analysis.limits.rhat_fail).any())
        widths[i] = [analysis.table[name].upper - analysis.table[name].lower for name in names]
        rules = enumerate(analysis.project.hypotheses)
        decisions[i] = {
            # A bound from short chains would understate how often the study reaches a threshold.
            n: (weigh(analysis, h, False).decision or "").replace("undetermined", "") or "undecided"
            for n, h in rules
            if h.threshold and not h.against
        }
    count = len(widths)
    if count < 2:
        return not_run("failed", Reason("few_design_fits"))
    rates = []
    for hypothesis in next(iter(decisions.values())):
        for decision in ("supported", "undecided", "contradicted"):
            hits = sum(each[hypothesis] == decision for each in decisions.values())
            # Agresti and Coull's adjustment, so that a share of 0 or 1 still has an error.
            adjusted = (hits + 2) / (count + 4)
            rates.append(
                Rate(
                    hypothesis,
                    decision,
                    hits / count,
                    float(np.sqrt(adjusted * (1 - adjusted) / (count + 4))),
                )
            )
    columns = np.array([widths[i] for i in sorted(widths)]).T
    return Design(
        status=Status.PASS,
        fits=count,
        lost=lost,
        unconverged=unconverged,
        rates=tuple(rates),
        widths=tuple(
            Width(n, float(c.mean()), float(c.std(ddof=1) / np.sqrt(count)))
            for n, c in zip(names, columns, strict=True)
        ),
    )
