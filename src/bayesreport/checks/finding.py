"""What every check returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from bayesreport.reasons import Reason
from bayesreport.roles import Stated


class Status(StrEnum):
    """From the most pressing to the least."""

    FAIL = "fail"
    CAUTION = "caution"
    NOT_RUN = "not_run"
    NEEDS_AUTHOR = "needs_author"
    PASS = "pass"
    NOT_APPLICABLE = "not_applicable"


def worst(statuses: Iterable[Status]) -> Status:
    """The most pressing of several statuses."""
    return min(statuses, key=list(Status).index)


def verdict(*, fail: object = False, caution: object = False) -> Status:
    """The status of a check that ran, from what it found."""
    return Status.FAIL if fail else Status.CAUTION if caution else Status.PASS


@dataclass(frozen=True)
class Omission:
    """A prior, an outcome or a comparison that a check did not examine."""

    name: str
    why: Stated[str]
    """The key of the words that give the reason."""


@dataclass(frozen=True)
class Coverage:
    """What a check examined in a way that could have shown a fault, and what it did not."""

    covered: tuple[str, ...] = ()
    left_out: tuple[Omission, ...] = ()

    def verdict(self, caution: object) -> Status:
        """A fault counts wherever it is found. A pass needs the whole ground covered."""
        if caution:
            return Status.CAUTION
        return Status.PASS if self.covered and not self.left_out else Status.NOT_RUN


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A verdict. A subclass marks as `Private` what only its figures use."""

    status: Status
    why: Stated[str | None] = None
    """For a check that had nothing to work on, the key of the sentence that says so."""
    detail: Stated[Reason | None] = None
    coverage: Coverage | None = None


def not_run(why: str, detail: Reason | None = None) -> Finding:
    """Something that the check needs is missing."""
    return Finding(status=Status.NOT_RUN, why=why, detail=detail)


def not_applicable(why: str) -> Finding:
    """The check has no meaning for this fit."""
    return Finding(status=Status.NOT_APPLICABLE, why=why)


def without_chains(kind: str) -> Finding | None:
    """The finding of any check on Markov chains, where the draws are of another kind."""
    if kind == "walkers":
        return not_run(kind)
    return None if kind == "mcmc" else not_applicable(kind)
