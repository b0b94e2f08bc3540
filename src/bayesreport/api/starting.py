"""Start a project, and list a build's work."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bayesreport.api.collecting import runner_for
from bayesreport.api.sources import Several, resolve
from bayesreport.backends.registry import load, open_model
from bayesreport.errors import ReportError
from bayesreport.evidence.labels import Labels
from bayesreport.files import replacing
from bayesreport.pipeline import examine
from bayesreport.project.data import load_data
from bayesreport.project.inputs import Inputs
from bayesreport.project.project_file import PROJECT_FILE
from bayesreport.project.starter import starter
from bayesreport.runs.listing import list_work
from bayesreport.tables.dataset import Dataset


def init(
    sources: Sequence[Path], model: Path | None, data: Path | None, target: Path, force: bool
) -> Path:
    """Write a project file for a fit, or for a program and its data. Nothing is sampled."""
    target = target if target.suffix == ".toml" else target / PROJECT_FILE
    if target.exists() and not force:
        raise ReportError(f"{target} exists already. Replace it with --force.")
    inputs = resolve(list(sources), model, data, False, {})
    if inputs.folder:
        raise ReportError(
            f"{inputs.folder} is a project already. Give the fit or the program itself."
        )
    source = load_data(inputs.data) if inputs.data else None
    file = open_model(inputs.model) if inputs.model else None
    table = source if isinstance(source, Dataset) else None
    arrays = [name for name, many in file.data_names.items() if many] if file else []
    unbound = [name for name in arrays if table and not table.find(name)]
    described, settings, program = file.describe(None) if file else None, None, inputs.model
    focal = list(described.main[:12]) if described else []
    bound = (table.find(name) for name in arrays) if table else ()
    used: Mapping[str, Sequence[str] | None] = dict.fromkeys(filter(None, bound))
    if inputs.fit:
        loose = Inputs(project=inputs.project, fit=inputs.fit) if unbound else inputs
        with runner_for(inputs, None, None, None) as runner:
            program = program or load(loose, runner).model_file
            measured = examine(loose, runner).measured
        described, settings = measured.model or described, measured.settings
        used = measured.columns
        # A regression's terms take their names from its columns.
        focal = [
            each.name for each in measured.results.focal if each.name not in measured.effect_units
        ]
        focal = [] if measured.results.coefficients.terms else focal
    files = {
        "stan": [program] * bool(program),
        "data": [inputs.data] * bool(source),
        "fit": inputs.fit or [],
    }
    text = starter(
        target.parent,
        files,
        described,
        settings,
        focal,
        unbound,
        table.cells if table else (),
        used,
    )
    try:
        with replacing(target) as scratch:
            scratch.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ReportError(f"Cannot write {target}: {error.strerror}.") from None
    return target


def work_table(inputs: Inputs | Several, cache: Path | None) -> list[list[str]]:
    """Each run that a build would make, and how."""
    if isinstance(inputs, Several):
        tables = {name: work_table(each, cache) for name, each in inputs.each.items()}
        rows = [[name, *row] for name, table in tables.items() for row in table[1:]]
        return [["Model", *next(iter(tables.values()))[0]], *rows]
    from bayesreport.documents.templating import Subject
    from bayesreport.documents.verdicts import plain_table

    with runner_for(inputs, cache, None, None) as runner:
        work = list_work(inputs, runner)
    return plain_table("terminal/work", Subject(Labels(inputs.project), {"work": work}))
