"""Several models as one paper, and the comparisons among those of the same observations."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bayesreport.errors import ReportError
from bayesreport.evidence.record import Evidence
from bayesreport.names import suggestion
from bayesreport.project.schema import EVERY_OTHER, Project
from bayesreport.stats.psis import clearly_differ, total_with_error


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One model against the one that predicted the same observations best."""

    model: str
    reference: str
    elpd_difference: float
    se: float
    clear: bool
    """The difference is over 4, and over two standard errors."""
    reliable: bool
    """Neither has a term with a bad Pareto k that was not refitted."""
    log_bayes_factor: float | None = None
    """For the model against the reference, where both have a marginal likelihood."""
    bayes_factor_error: float | None = None


@dataclass(frozen=True)
class Rivals:
    """Models of the same observations that were cross-validated alike, in the author's order."""

    names: tuple[str, ...]
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True, kw_only=True)
class PaperEvidence:
    """The record that a paper's documents read."""

    project: Project
    models: Mapping[str, Evidence]
    unreported: Mapping[str, str]
    """The models that gave no report, with the error."""
    rivals: tuple[Rivals, ...]

    @property
    def failed(self) -> bool:
        """Whether any model failed a check, or gave no report."""
        return bool(self.unreported) or any(each.failed for each in self.models.values())


def of_the_same_observations(models: Mapping[str, Evidence]) -> list[list[str]]:
    """Sets of two or more. A model whose draws failed their diagnostics is in none."""
    sets: list[list[str]] = []
    for name, each in models.items():
        own = each.measured
        if own.scored and len(own.loo) == 1 and not own.unreliable:
            firsts = ((names, models[names[0]].measured) for names in sets)
            same = (
                names
                for names, first in firsts
                if first.scored
                and own.scored.same(first.scored)
                and (first.loo[0].observations, first.loo[0].group)
                == (own.loo[0].observations, own.loo[0].group)
            )
            if (names := next(same, None)) is None:
                sets.append(names := [])
            names.append(name)
    return [names for names in sets if names[1:]]


def _compared(models: Mapping[str, Evidence], name: str, best: str) -> Comparison:
    ours, theirs = models[name].measured, models[best].measured
    difference, error = total_with_error(ours.loo[0].pointwise - theirs.loo[0].pointwise)
    one, other = ours.marginal_likelihood, theirs.marginal_likelihood
    factor = spread = None
    if isinstance(one, tuple) and isinstance(other, tuple):
        factor, spread = one[0] - other[0], math.hypot(one[1], other[1])
    return Comparison(
        model=name,
        reference=best,
        elpd_difference=difference,
        se=error,
        clear=clearly_differ(difference, error),
        reliable=not (ours.loo[0].high_k or theirs.loo[0].high_k),
        log_bayes_factor=factor,
        bayes_factor_error=spread,
    )


def rivals_among(models: Mapping[str, Evidence]) -> Iterator[Rivals]:
    """K-fold estimates less than leave-one-out does, so the two are never set side by side."""
    for names in of_the_same_observations(models):
        alike: dict[tuple[str, int], list[str]] = {}
        for name in names:
            (own,) = models[name].measured.loo
            alike.setdefault((own.method, own.folds * (own.method != "loo")), []).append(name)
        for each in (each for each in alike.values() if each[1:]):
            best = max(each, key=lambda name: models[name].measured.loo[0].elpd)
            yield Rivals(tuple(each), tuple(_compared(models, n, best) for n in each if n != best))


def require_used(shared: frozenset[tuple[str, str]], models: Mapping[str, Evidence]) -> None:
    """A name at the top level that no model has is mistyped."""
    measured = [each.measured for each in models.values()]
    columns = {name for each in measured for name in each.columns}
    priors = {n for each in measured if each.model for p in each.model.priors for n in p.names}
    for table, name in sorted(shared) if all(each.columns for each in measured) else ():
        if name not in (known := priors | {EVERY_OTHER} if table == "priors" else columns):
            raise ReportError(
                f"[{table}] names {name}, which no model has.{suggestion(name, known)}"
            )
