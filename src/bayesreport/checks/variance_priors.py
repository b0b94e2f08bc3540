"""Point 7: do the results hold under other priors on scales and correlations?"""

from bayesreport.checks.finding import Finding
from bayesreport.checks.prior_sensitivity import assess
from bayesreport.results.analysis import Analysis


def check(analysis: Analysis) -> Finding:
    """Power-scaling can raise a caution here, but only other priors can earn a pass."""
    return assess(analysis, "variance")
