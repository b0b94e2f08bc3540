"""Point 8: do the results hold under other priors on the effects?"""

from bayesreport.checks.finding import Finding
from bayesreport.checks.prior_sensitivity import assess
from bayesreport.results.analysis import Analysis


def check(analysis: Analysis) -> Finding:
    """Every top-level prior that is not on a scale or a correlation is filed here."""
    return assess(analysis, "effect")
