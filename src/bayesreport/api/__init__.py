"""The Python interface."""

from bayesreport.api.collecting import collect
from bayesreport.api.paper import Paper
from bayesreport.api.preregistering import preregister
from bayesreport.api.report import Report
from bayesreport.api.writing import Written

__all__ = ["Paper", "Report", "Written", "collect", "preregister"]
