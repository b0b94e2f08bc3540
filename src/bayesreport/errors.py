"""The errors that a user can act on."""

from bayesreport.reasons import Reason


class ReportError(Exception):
    """Bad input, or a fault in the surroundings. The message is complete and needs no traceback."""


class NotDerivable(Exception):
    """Something cannot be worked out from a model."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


class MissingProgram(Exception):
    """A format needs a program that is not installed. The other formats are still written."""
