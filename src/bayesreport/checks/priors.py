"""Point 1: is each prior stated and justified, and what does it look like?"""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesreport.checks.finding import Coverage, Finding, Omission, Status, not_run
from bayesreport.model.description import Model
from bayesreport.names import variable_of
from bayesreport.project.schema import Project
from bayesreport.results.focal import BOOKKEEPING


@dataclass(frozen=True, kw_only=True)
class Priors(Finding):
    """What is still to be said of the priors."""

    undeclared: tuple[str, ...]
    unexplained: tuple[str, ...]
    improper: tuple[str, ...]
    unrecognised: tuple[str, ...]


def _undeclared(project: Project, quantities: Sequence[str]) -> tuple[str, ...]:
    """A model lists all its parameters. Declarations are complete only if they name them all."""
    stated = {n for n, note in project.priors.items() if note.distribution or not note.top_level}
    partly, found = {variable_of(name) for name in stated}, []
    for name in quantities:
        variable = variable_of(name)
        if not ({name, variable} & stated or project.about(name).formula):
            found.append(name if variable in partly else variable)
    return tuple(name for name in dict.fromkeys(found) if not BOOKKEEPING.fullmatch(name))


def check(model: Model | None, project: Project, quantities: Sequence[str]) -> Finding:
    """Only the author can give a prior's reason, and a default prior needs one too.

    Hierarchical priors are part of the model's structure, and need no reason of their own.
    """
    if model is None or not model.priors:
        return not_run("no_priors")
    priors = model.priors
    unexplained = tuple(
        prior.parameter
        for prior in priors
        if prior.level == "top" and not (project.note(prior).why or "").strip()
    )
    undeclared = _undeclared(project, quantities) if priors[0].origin == "declared" else ()
    top = [prior.parameter for prior in priors if prior.level == "top"]
    left_out = (
        *(Omission(name, "undeclared") for name in undeclared),
        *(Omission(name, "no_reason") for name in unexplained),
    )
    return Priors(
        status=Status.NEEDS_AUTHOR if left_out else Status.PASS,
        coverage=Coverage(tuple(name for name in top if name not in unexplained), left_out),
        undeclared=undeclared,
        unexplained=unexplained,
        improper=tuple(prior.parameter for prior in priors if prior.proper is False),
        unrecognised=tuple(prior.parameter for prior in priors if prior.family == "unrecognised"),
    )
