"""Put the author's names for columns together with what the fit says of its quantities."""

from bayesreport.errors import ReportError
from bayesreport.evidence.columns import Columns
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.measurements import Measurements
from bayesreport.evidence.term_names import TermNames
from bayesreport.names import suggestion
from bayesreport.project.schema import Project


def known_columns(measured: Measurements) -> dict[str, tuple[str, ...] | None]:
    """Each column that a document can mention, with its levels where all are known."""
    model, found = measured.model, dict[str, tuple[str, ...] | None]()
    outcomes = [
        *(each.outcome for each in (model.likelihoods if model else ())),
        *measured.observations,
    ]
    found |= dict.fromkeys(measured.labels.get(name, name) for name in outcomes)
    for each in measured.outcomes:
        found |= dict.fromkeys(each.sample.predictors)
        found |= {name: tuple(levels) for name, levels in each.sample.conditions.items()}
    for outline in measured.results.coefficients.outlines:
        varying = (term for each in outline.varying for term in each.terms)
        for mention in (each for term in (*outline.terms, *varying) for each in term):
            found |= dict.fromkeys(
                name for name in (*mention.columns, mention.by) if name and name not in found
            )
        found |= dict.fromkeys(
            n for n in outline.additions.values() if n.isidentifier() and n not in found
        )
    others = [*(n for each in measured.outcomes for n in each.sample.groups), *measured.columns]
    others += [each.predictor for each in measured.without_effects if each.predictor]
    return found | dict.fromkeys(name for name in others if name not in found)


def require_known_columns(project: Project, measured: Measurements) -> None:
    """A label under a mistyped name would be lost without a word."""
    known = known_columns(measured)
    for name, note in project.columns.items() if measured.model else ():
        if name not in known and name not in measured.observations:
            hint = suggestion(name, known, f"They are {', '.join(list(known)[:20])}." * bool(known))
            raise ReportError(f"[columns] names {name}, which the model does not use.{hint}")
        levels = known.get(name)
        for level in (each for each in note.levels if levels and each not in levels):
            raise ReportError(
                f"[columns.{name}] labels the level {level}, but the levels are "
                f"{', '.join((levels or ())[:20])}."
            )


def labels_of(project: Project, measured: Measurements) -> Labels:
    """Its project knows the unit of each effect."""
    columns, units = Columns(project.columns, measured.labels), dict(measured.effect_units)
    for each in (each for each in measured.effects if not (each.null or units[each.name])):
        unit = columns.unit(each.outcome)
        # With an ordinary space, those words would ask for the values to be multiplied by 100.
        units[each.name] = "percentage\u00a0points" if unit == "%" and each.kind != "mean" else unit
    names = TermNames(
        columns, measured.results.coefficients.terms, measured.effects, measured.shares
    )
    covered = (
        {p.parameter: p.covers for p in measured.model.priors if p.covers} if measured.model else {}
    )
    return Labels(
        project.with_effects(units),
        measured.labels,
        measured.levels,
        measured.phrases,
        names,
        covered,
    )
