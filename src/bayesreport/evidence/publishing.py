"""Fill in the keys of `evidence.json`."""

from dataclasses import replace
from typing import Any

from bayesreport.evidence import schema
from bayesreport.evidence.paper import PaperEvidence
from bayesreport.evidence.record import Evidence
from bayesreport.evidence.serialise import plain
from bayesreport.project import inequalities
from bayesreport.project.blinding import without_citations
from bayesreport.version import __version__


def published(evidence: Evidence) -> schema.Published:
    """The verdicts and the numbers behind them."""
    measured, project, plan = evidence.measured, evidence.project, evidence.adherence
    model, marginal, labels = measured.model, measured.marginal_likelihood, evidence.labels
    chains, length = measured.chains, measured.length
    shares = tuple(schema.ShareEntry(each, measured.table[each.name]) for each in measured.shares)
    explained = [each for each in shares if each.share.kind == "r2"]
    return schema.Published(
        format=schema.FORMAT,
        bayesreport=__version__,
        title=project.title,
        fingerprint=measured.fingerprint,
        software=measured.settings.software,
        sampler=schema.SamplerEntry(
            chains, length, chains * length, measured.divergences, measured.settings
        ),
        quantities=len(measured.table.names),
        observations=measured.observations,
        model=schema.ModelEntry(model) if model else None,
        priors=tuple(
            schema.PriorEntry(
                replace(prior, family=prior.family.removesuffix("_precision")), note.kind, note.why
            )
            for prior in (model.priors if model else ())
            for note in [project.note(prior)]
        ),
        summary=project.estimates,
        thresholds=project.thresholds,
        estimates=tuple(
            schema.EstimateEntry(
                each,
                labels.label(each.name),
                project.about(each.name).unit,
                each.name in plan.exploratory_quantities if plan else None,
            )
            for each in measured.results.focal
        ),
        groups=measured.results.series,
        effects=tuple(schema.EffectEntry(e, measured.table[e.name]) for e in measured.effects),
        effect_settings=project.effects,
        without_effects=measured.without_effects,
        r2=explained[0] if len(explained) == 1 >= len(measured.outcomes) else None,
        variance_shares=shares,
        data=tuple(each.sample for each in measured.outcomes),
        response_scale=measured.results.coefficients.ratios,
        checks=tuple(
            schema.CheckEntry(name, finding, project.comments.get(name))
            for name, finding in evidence.checks.items()
        ),
        # Two outcomes have no one figure, and adding theirs would hide which is which.
        loo=measured.loo[0] if len(measured.loo) == 1 else None,
        loo_by_outcome=measured.loo,
        runs=tuple(schema.RunEntry(labels.run(r.request), r) for r in measured.runs.values()),
        not_derived=measured.gaps,
        without_loo=measured.without_loo,
        numbered=measured.numbered,
        hypotheses=tuple(
            schema.HypothesisEntry(
                stated,
                measured.hypotheses[i],
                evidence.hypothesis_names[i],
                inequalities.units(stated, project),
                i in plan.exploratory_hypotheses if plan else None,
            )
            for i, stated in enumerate(project.hypotheses)
        ),
        marginal_likelihood=(
            schema.MarginalLikelihood(*marginal) if isinstance(marginal, tuple) else None
        ),
        first_try=measured.first_try,
        plan=tuple(plan.plan.versions) if plan else None,
        deviations=plan.deviations if plan else (),
        described={name: schema.DescribedEntry(each) for name, each in project.quantities.items()},
        checklists=evidence.checklists,
    )


def as_dict(evidence: Evidence) -> dict[str, Any]:
    """The content of `evidence.json`."""
    record = plain(published(evidence))
    return dict(without_citations(record) if evidence.project.output.blind else record)


def paper_as_dict(paper: PaperEvidence) -> dict[str, Any]:
    """The same for several models."""
    comparisons = tuple(each for rivals in paper.rivals for each in rivals.comparisons)
    top = schema.PublishedPaper(
        schema.FORMAT, __version__, paper.project.title, {}, comparisons, tuple(paper.unreported)
    )
    return dict(plain(top)) | {"models": {k: as_dict(each) for k, each in paper.models.items()}}
