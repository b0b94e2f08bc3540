"""Extra runs under the main fit's numbers for individuals."""

from dataclasses import replace

from bayesreport.fits.fit import Fit
from bayesreport.project.individuals import Numbering
from bayesreport.runs.study import Run


def numbered(runs: list[Run], numbering: Numbering, main: Fit) -> tuple[Run, ...]:
    """`main` is the main fit under its own names."""
    names = numbering.names(main) if numbering.groupings else {}
    return tuple(
        replace(
            run,
            fit=run.fit and numbering.applied(run.fit),
            request=replace(
                run.request, changes=tuple(numbering.prior(p, names) for p in run.request.changes)
            ),
        )
        for run in runs
    )
