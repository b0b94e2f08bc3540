"""Put the author's names for columns together with what the fit says of its quantities."""

from bayesreport.evidence.columns import Columns
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.measurements import Measurements
from bayesreport.evidence.term_names import TermNames
from bayesreport.project.schema import ColumnNote, Project


def labels_of(project: Project, measured: Measurements) -> Labels:
    """Its project knows the unit of each effect."""
    notes = dict(project.columns)
    for name, labels in measured.value_labels.items():
        note = notes.get(name, ColumnNote())
        notes[name] = note.model_copy(update={"levels": {**labels, **note.levels}})
    project = project.model_copy(update={"columns": notes})
    columns, units = Columns(project.columns, measured.labels), dict(measured.effect_units)
    for each in (each for each in measured.effects if not (each.null or units[each.name])):
        unit = columns.unit(each.outcome)
        # With an ordinary space, those words would ask for the values to be multiplied by 100.
        units[each.name] = "percentage\u00a0points" if unit == "%" and each.kind != "mean" else unit
    names = TermNames(
        columns,
        measured.results.coefficients.terms,
        measured.effects,
        measured.shares,
        measured.known_errors,
        measured.effect_units,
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
        frozenset(measured.table.names),
    )
