"""Whether two fits describe the same observations."""

from dataclasses import dataclass, replace

import numpy as np

from bayesreport.fits.fit import Outcome
from bayesreport.results.analysis import Analysis
from bayesreport.results.outcome_kind import is_discrete
from bayesreport.stats.arrays import Floats


def only_outcome(analysis: Analysis) -> Outcome | None:
    """None where the fit has several outcomes, or none."""
    return analysis.fit.outcomes[0] if len(analysis.fit.outcomes) == 1 else None


def _shift(main: Floats | None, theirs: Floats | None) -> float | None:
    """Ordinal models count their categories from 1, so the same values may differ by a constant."""
    if main is None or theirs is None or theirs.shape != main.shape:
        return None
    gaps = theirs - main
    return None if np.ptp(gaps) > 1e-6 * np.ptp(main) else float(np.round(gaps[0], 6))


@dataclass(frozen=True)
class Scored:
    """The values that a fit gives a density or a probability to."""

    observed: Floats
    discrete: bool

    def same(self, other: "Scored") -> bool:
        """A probability and a density are in different units, so their logs cannot be compared."""
        return self.discrete == other.discrete and _shift(self.observed, other.observed) is not None


def scored(analysis: Analysis) -> Scored | None:
    """None unless the fit has one outcome, of a known kind."""
    outcome = only_outcome(analysis)
    if outcome is None or outcome.observed is None:
        return None
    discrete = is_discrete(outcome.replicated, analysis.fit.model, outcome.name)
    return None if discrete is None else Scored(outcome.observed, discrete)


def on_main_scale(main: Outcome | None, other: Analysis) -> tuple[Analysis, bool]:
    """The other fit with the main outcome's name and groups, if its observations are the same."""
    theirs = only_outcome(other)
    if not main or not theirs or (shift := _shift(main.observed, theirs.observed)) is None:
        return other, False
    replicated = None if theirs.replicated is None else theirs.replicated - shift
    same = replace(
        theirs, name=main.name, observed=main.observed, replicated=replicated, factors=main.factors
    )
    return replace(
        other, study=replace(other.study, fit=replace(other.fit, outcomes=(same,)))
    ), True


def same_observations(analysis: Analysis, other: Analysis) -> bool:
    """Whether two fits give densities to the same values, and in the same units."""
    ours, theirs = scored(analysis), scored(other)
    return bool(ours and theirs and ours.same(theirs))
