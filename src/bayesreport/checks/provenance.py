"""Are the program and data consistent with this fit?"""

from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import Finding, not_applicable, not_run, verdict
from bayesreport.fits.provenance import Consistency
from bayesreport.results.analysis import Analysis
from bayesreport.roles import Stated


@dataclass(frozen=True, kw_only=True)
class Provenance(Finding):
    """The comparison, and the priors that it could not have told from wider ones."""

    comparison: Consistency
    too_flat: Stated[tuple[str, ...]]


def check(analysis: Analysis) -> Finding:
    """A pass cannot see an edit that leaves the density's shape over the draws unchanged."""
    study, model = analysis.study, analysis.fit.model
    comparison = study.provenance
    if comparison is None:
        if model and model.priors and model.priors[0].origin != "declared":
            return not_applicable("model_in_fit")
        return not_run("no_program", study.gaps.get("program"))
    if comparison.untested and not comparison.mismatch:
        return not_run("untested_in_fit" if comparison.in_fit else "untested", comparison.untested)
    terms = analysis.fit.log_prior
    too_flat = (
        prior.variable
        for prior in (model.priors if model else ())
        if prior.family == "flat"
        or (
            prior.variable in terms and not np.ptp(terms[prior.variable]) > 3 * comparison.tolerance
        )
    )
    return Provenance(
        status=verdict(fail=comparison.mismatch),
        comparison=comparison,
        too_flat=tuple(dict.fromkeys(too_flat)),
    )
