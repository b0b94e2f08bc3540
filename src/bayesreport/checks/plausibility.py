"""Point 6: do the posteriors make sense for the subject?"""

from dataclasses import dataclass

from bayesreport.checks.finding import Finding, Status, verdict
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Estimate


@dataclass(frozen=True)
class Expectation:
    """A posterior beside what the author expected of it."""

    estimate: Estimate
    sign: str | None
    range: tuple[float, float] | None
    against_sign: bool
    """The whole interval lies on the side that was not expected."""
    sign_uncertain: bool
    outside_range: bool


@dataclass(frozen=True, kw_only=True)
class Plausibility(Finding):
    """The focal quantities with an expectation, and those without."""

    expectations: tuple[Expectation, ...]
    unstated: tuple[str, ...]


def check(analysis: Analysis) -> Finding:
    """An interval that spans zero is uncertain, not implausible."""
    found, unstated = [], []
    for name in analysis.varying_focal:
        about, estimate = analysis.project.about(name), analysis.table[name]
        if about.range is None and about.expect in (None, "either"):
            unstated.append(name)
            continue
        sign = about.expect if about.expect != "either" else None
        low, high = estimate.lower * about.factor, estimate.upper * about.factor
        found.append(
            Expectation(
                estimate,
                sign,
                about.range,
                against_sign=(sign == "positive" and high < 0) or (sign == "negative" and low > 0),
                sign_uncertain=sign is not None and not estimate.excludes_zero,
                outside_range=bool(about.range and (low < about.range[0] or high > about.range[1])),
            )
        )
    status = verdict(caution=any(each.against_sign or each.outside_range for each in found))
    return Plausibility(
        status=status if found else Status.NEEDS_AUTHOR,
        expectations=tuple(found),
        unstated=tuple(unstated),
    )
