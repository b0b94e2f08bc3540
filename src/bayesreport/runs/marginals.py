"""The marginal likelihoods that a study needs."""

from collections.abc import Sequence

from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Fit
from bayesreport.jobs.request import OtherModel, Request
from bayesreport.reasons import Reason
from bayesreport.runs.extra import ExtraRuns
from bayesreport.runs.study import Run


def marginal_likelihoods(
    extra: ExtraRuns, runs: Sequence[Run]
) -> dict[str | None, tuple[float, float] | Reason]:
    """Those that the author asks for, or that a Bayes factor between models needs."""
    rivals = {hypothesis.against for hypothesis in extra.project.hypotheses} - {None}
    wanted: list[tuple[Request | None, Fit | None]] = [(None, extra.fit)] * bool(
        rivals or extra.project.model.marginal_likelihood
    )
    for run in runs if rivals else ():
        asked = run.request
        rival = isinstance(asked, OtherModel) and asked.listing(extra.project).label in rivals
        wanted += [(asked, run.fit)] * bool(rival or asked.changes)
    own = {run.request.key: run.refitter for run in runs}
    found: dict[str | None, tuple[float, float] | Reason] = {}
    extra.runner.progress.stage("Estimating marginal likelihoods", len(wanted))
    for request, fit in wanted:
        refitter = own[request.key] if isinstance(request, OtherModel) else extra.refitter
        try:
            if refitter is None or fit is None:
                raise NotDerivable(Reason("no_marginal_likelihood"))
            found[request.key if request else None] = refitter.log_marginal(
                fit, request.changes if request else ()
            )
        except NotDerivable as refusal:
            found[request.key if request else None] = refusal.reason
        extra.runner.progress.advance()
    return found
