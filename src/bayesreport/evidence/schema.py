"""The keys of `evidence.json`, and the role of each. `json_schema.py` publishes them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from bayesreport.checks.extra_runs import RunRecord
from bayesreport.checks.finding import Finding
from bayesreport.evidence.checklist import Checklist
from bayesreport.evidence.deviations import Deviation
from bayesreport.evidence.paper import Comparison
from bayesreport.fits.effects import Effect, NoEffect, Share
from bayesreport.fits.fit import Settings, Software
from bayesreport.jobs.request import (
    CandidatePriors,
    ListedPriors,
    LongerRun,
    OtherModel,
    Purpose,
    Recipe,
    Request,
    StandardPriors,
)
from bayesreport.model.description import Model, Prior
from bayesreport.project.plan import Version
from bayesreport.project.schema import EffectsTable, Estimates, Hypothesis, Quantity, Thresholds
from bayesreport.reasons import Gaps
from bayesreport.results.coefficients import Exponentiated
from bayesreport.results.estimates import Series
from bayesreport.results.hypotheses import Tested
from bayesreport.results.loo import Loo, NoLoo
from bayesreport.results.quantities import Estimate
from bayesreport.results.sample import Sample
from bayesreport.roles import Marked, Role, Stated, Wording, fields_of
from bayesreport.runs.study import FirstTry

FORMAT = 1


@dataclass(frozen=True)
class Merged:
    """Marks a record whose keys stand among those of the entry that holds it."""

    without: tuple[str, ...] = ()
    """Keys that are published elsewhere."""
    sparse: bool = False
    """Keys that have their default value are left out."""
    wording: bool = True


@dataclass(frozen=True)
class SamplerEntry:
    """How the draws were made."""

    chains: int
    draws_per_chain: int
    draws: int
    divergences: int | None
    settings: Annotated[Settings, Merged(without=("software",))]


@dataclass(frozen=True)
class ModelEntry:
    """Likelihoods, equations and code."""

    model: Annotated[Model, Merged(without=("priors",))]


@dataclass(frozen=True)
class PriorEntry:
    """A prior, and what the author says of it."""

    prior: Annotated[Prior, Merged()]
    kind: Wording[str | None]
    why: Wording[str | None]


@dataclass(frozen=True)
class EstimateEntry:
    """A focal quantity."""

    estimate: Annotated[Estimate, Merged()]
    label: Wording[str | None]
    unit: Wording[str | None]
    exploratory: Stated[bool | None]


_SUMMARY = Merged(
    without=("name", "positive", "direction", "direction_is_bound", "one_sided", "indicator")
)


@dataclass(frozen=True)
class EffectEntry:
    """An effect, on the scale of the response."""

    effect: Annotated[Effect, Merged()]
    estimate: Annotated[Estimate, _SUMMARY]


@dataclass(frozen=True)
class ShareEntry:
    """R², or an intraclass correlation."""

    share: Annotated[Share, Merged()]
    estimate: Annotated[Estimate, _SUMMARY]


@dataclass(frozen=True)
class CheckEntry:
    """A verdict, and the numbers behind it."""

    id: str
    finding: Annotated[Finding, Merged()]
    comment: Wording[str | None]


@dataclass(frozen=True)
class RequestEntry:
    """What an extra run was for."""

    key: str
    purpose: Purpose
    recipe: Literal["listed", "longer"] | Recipe
    position: int
    """Where a listed run stands in its list, or how many times longer a longer run is."""
    changes: tuple[Prior, ...]

    @classmethod
    def of(cls, request: Request) -> "RequestEntry":
        """Every kind of request is published with the same keys."""
        entry = cls(request.key, request.purpose, "listed", 0, request.changes)
        match request:
            case LongerRun():
                return replace(entry, recipe="longer", position=request.factor)
            case StandardPriors():
                return replace(entry, recipe=request.recipe)
            case ListedPriors() | CandidatePriors() | OtherModel():
                return replace(entry, position=request.position)
        return entry


@dataclass(frozen=True)
class RunEntry:
    """An extra fit: how it was made, and its diagnostics or its error."""

    label: Wording[str | None]
    run: Annotated[RunRecord, Merged()]


@dataclass(frozen=True)
class HypothesisEntry:
    """A hypothesis as it was stated, and the evidence on it."""

    stated: Annotated[Hypothesis, Merged(sparse=True)]
    tested: Annotated[Tested, Merged()]
    id: Wording[str]
    units: str | None
    exploratory: Stated[bool | None]


@dataclass(frozen=True)
class MarginalLikelihood:
    """Its logarithm, with the Monte Carlo error."""

    log: float
    error: float


@dataclass(frozen=True)
class DescribedEntry:
    """What the author set for a quantity that bears on its numbers."""

    about: Annotated[Quantity, Merged(sparse=True, wording=False)]


@dataclass(frozen=True, kw_only=True)
class Published:
    """The numbers and verdicts of a bayesreport report."""

    format: Stated[int]
    bayesreport: Stated[str]
    title: Wording[str | None]
    fingerprint: str
    software: Stated[tuple[Software, ...]]
    sampler: SamplerEntry
    quantities: int
    observations: Mapping[str, int]
    model: Stated[ModelEntry | None]
    priors: tuple[PriorEntry, ...]
    summary: Stated[Estimates]
    thresholds: Stated[Thresholds]
    estimates: tuple[EstimateEntry, ...]
    groups: tuple[Series, ...]
    effects: tuple[EffectEntry, ...]
    effect_settings: Stated[EffectsTable]
    without_effects: Stated[tuple[NoEffect, ...]]
    r2: ShareEntry | None
    variance_shares: tuple[ShareEntry, ...]
    data: tuple[Sample, ...]
    response_scale: tuple[Exponentiated, ...]
    checks: tuple[CheckEntry, ...]
    loo: Loo | None
    loo_by_outcome: tuple[Loo, ...]
    runs: tuple[RunEntry, ...]
    not_derived: Stated[Gaps]
    without_loo: Stated[tuple[NoLoo, ...]]
    numbered: Stated[tuple[str, ...]]
    hypotheses: tuple[HypothesisEntry, ...]
    marginal_likelihood: MarginalLikelihood | None
    first_try: FirstTry | None
    plan: tuple[Version, ...] | None
    deviations: tuple[Deviation, ...]
    described: Stated[Mapping[str, DescribedEntry]]
    checklists: Stated[tuple[Checklist, ...]]


@dataclass(frozen=True)
class PublishedPaper:
    """The evidence on several models."""

    format: Stated[int]
    bayesreport: Stated[str]
    title: Wording[str | None]
    models: Mapping[str, Published]
    comparisons: tuple[Comparison, ...]
    unreported: tuple[str, ...]


def keys_of(record: type, merged: Merged | None = None) -> Iterator[Marked]:
    """The fields of a record that are published."""
    for field in fields_of(record):
        skipped = merged and (
            field.name in merged.without or (field.role == Role.WORDING and not merged.wording)
        )
        if field.role != Role.PRIVATE and not skipped:
            yield field
