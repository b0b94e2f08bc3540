"""Whether two fits describe the same observations."""

from dataclasses import replace

import numpy as np

from bayesreport.fits.fit import Outcome
from bayesreport.results.analysis import Analysis
from bayesreport.results.outcome_kind import is_discrete


def only_outcome(analysis: Analysis) -> Outcome | None:
    """None where the fit has several outcomes, or none."""
    return analysis.fit.outcomes[0] if len(analysis.fit.outcomes) == 1 else None


def on_main_scale(main: Outcome | None, other: Analysis) -> tuple[Analysis, bool]:
    """The other fit with the main outcome's name and groups, if its observations are the same.

    Ordinal models count their categories from 1, so a constant shift is taken out.
    """
    theirs = only_outcome(other)
    if not main or not theirs or main.observed is None or theirs.observed is None:
        return other, False
    if theirs.observed.shape != main.observed.shape:
        return other, False
    shift = theirs.observed - main.observed
    if np.ptp(shift) > 1e-6 * np.ptp(main.observed):
        return other, False
    replicated = None if theirs.replicated is None else theirs.replicated - np.round(shift[0], 6)
    same = replace(
        theirs, name=main.name, observed=main.observed, replicated=replicated, factors=main.factors
    )
    return replace(
        other, study=replace(other.study, fit=replace(other.fit, outcomes=(same,)))
    ), True


def same_observations(analysis: Analysis, other: Analysis) -> bool:
    """Whether two fits give densities to the same values, and in the same units.

    A probability and a density are in different units, so their logs cannot be subtracted.
    """
    ours, theirs = only_outcome(analysis), only_outcome(other)
    kinds = {
        is_discrete(outcome.replicated, each.fit.model, outcome.name)
        for each, outcome in ((analysis, ours), (other, theirs))
        if outcome
    }
    return on_main_scale(ours, other)[1] and kinds in ({True}, {False})
