"""Point 8: do the results hold under other priors on the effects?"""

from bayesreport.checks.analysis import Analysis
from bayesreport.checks.finding import Finding
from bayesreport.checks.prior_sensitivity import assess


def check(analysis: Analysis) -> Finding:
    """Every top-level prior that is not on a scale or a correlation is filed here."""
    return assess(analysis, "effect")
