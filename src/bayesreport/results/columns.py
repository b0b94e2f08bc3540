"""The columns of the data that a document can mention."""

from collections.abc import Mapping

from bayesreport.errors import ReportError
from bayesreport.names import suggestion
from bayesreport.project.schema import Project
from bayesreport.results.analysis import Analysis

Known = Mapping[str, tuple[str, ...] | None]
"""Each column, with its levels where all are known."""


def known_columns(analysis: Analysis) -> Known:
    """Empty for a fit with no model, whose columns could be any."""
    fit, found = analysis.fit, dict[str, tuple[str, ...] | None]()
    if fit.model is None:
        return found
    outcomes = [*(each.outcome for each in fit.model.likelihoods), *(o.name for o in fit.outcomes)]
    found |= dict.fromkeys(fit.labels.get(name, name) for name in outcomes)
    for own in fit.effects.expectations:
        from bayesreport.effects.settings import is_factor, values_of

        for name in own.structure.predictors:
            found[name] = tuple(values_of(own.rows[name])) if is_factor(own, name) else None
    others = [name for own in fit.effects.expectations for name in own.groupings]
    if fit.regression:
        from bayesreport.regression.terms import Glossary

        for outline in Glossary(fit.regression, fit.model.contrasts, {}).outlines():
            varying = (term for each in outline.varying for term in each.terms)
            for mention in (each for term in (*outline.terms, *varying) for each in term):
                others += filter(None, (*mention.columns, mention.by))
            others += [outline.owner.outcome, *filter(str.isidentifier, outline.additions.values())]
    others += [*fit.groupings, *(name for each in fit.outcomes for name in each.factors), *outcomes]
    others += [each.predictor for each in fit.effects.withheld if each.predictor]
    return found | dict.fromkeys(name for name in others if name not in found)


def require_known_columns(project: Project, known: Known) -> None:
    """A label under a mistyped name would be lost without a word."""
    for name, note in project.columns.items() if known else ():
        if name not in known:
            hint = suggestion(name, known, f"They are {', '.join(list(known)[:20])}.")
            raise ReportError(f"[columns] names {name}, which the model does not use.{hint}")
        levels = known[name]
        for level in (each for each in note.levels if levels and each not in levels):
            raise ReportError(
                f"[columns.{name}] labels the level {level}, but the levels are "
                f"{', '.join((levels or ())[:20])}."
            )
