"""Check a Bayesian fit, and write the documents that a paper needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayesreport.errors import ReportError
from bayesreport.version import __version__

if TYPE_CHECKING:
    from bayesreport.api import Paper, Report, Written, collect, preregister

__all__ = ["Paper", "Report", "ReportError", "Written", "__version__", "collect", "preregister"]


def __getattr__(name: str) -> Any:
    # The API loads on first use, so that the command and its workers start quickly.
    if name in __all__:
        return getattr(import_module("bayesreport.api"), name)
    raise AttributeError(f"module 'bayesreport' has no attribute {name!r}")
