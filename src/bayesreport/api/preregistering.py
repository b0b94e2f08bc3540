"""Write a preregistration attachment, and freeze its plan."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayesreport.api.collecting import runner_for
from bayesreport.api.sources import resolve_all
from bayesreport.api.writing import DEFAULT_FORMATS, Written, save
from bayesreport.progress import Progress
from bayesreport.project import plan
from bayesreport.project.inputs import Inputs

if TYPE_CHECKING:
    from bayesreport.documents.edition import Edition
    from bayesreport.evidence.preregistration import Preregistration


def _attachment(record: "Preregistration") -> "list[Edition]":
    from bayesreport.documents.bundle import editions
    from bayesreport.documents.templating import Subject, Templates

    names = {"prereg": record, "model": record.model, "hypothesis_names": record.hypothesis_names}
    return editions(
        Templates(record.labels.project), Subject(record.labels, names), ["preregistration"]
    )


def _write(
    inputs: Inputs,
    record: "Preregistration",
    folder: Path,
    formats: list[str],
    freeze: bool | None,
    force: bool,
    progress: Progress,
) -> Written:
    from bayesreport.documents.bundle import bundle
    from bayesreport.documents.parts import Todo
    from bayesreport.documents.sharing import DrawingPool

    assert inputs.folder is not None
    documents, name = _attachment(record), plan.plan_file(inputs.name)
    unfinished = any(isinstance(part, Todo) for part in documents[0].walk())
    if not record.frozen and (not unfinished if freeze is None else freeze):
        documents = _attachment(record := replace(record, frozen=True))
    with DrawingPool() as pool:
        made = bundle(documents, record.labels, formats, progress, pool)
    latest = record.plan.versions[-1]
    if not record.frozen:
        advice = " Fill in the placeholders, or freeze it as it is with --freeze." * (
            freeze is None
        )
        made.notes.append(f"This is a draft, and nothing was frozen.{advice}")
        return save(made, folder, "prereg", b"draft", documents, force)
    if folder.resolve() != inputs.folder.resolve() and not inputs.project.output.blind:
        made.files[name] = record.plan.text().encode()
    made.notes.append(
        f"The plan is frozen in {inputs.folder / name}, with hash {latest.hash[:16]}."
    )
    if record.amendments:
        made.notes.append(f"Its latest amendment is dated {latest.date}.")
    written = save(made, folder, "prereg", latest.hash.encode(), documents, force)
    plan.freeze(inputs.folder, record.plan, inputs.name)
    return written


def preregister(
    project: str | os.PathLike[str],
    folder: str | os.PathLike[str] = "report",
    formats: str | Iterable[str] = DEFAULT_FORMATS,
    *,
    model: Any = None,
    freeze: bool | None = None,
    reason: str | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    cache: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    cores: int | None = None,
) -> Written:
    """Write the attachment to `folder`, and `plan.json` both there and beside the project file.

    By default the plan is frozen only if no placeholder is left; `freeze=False` writes a draft. If
    a plan is frozen already and the project has changed, an amendment is added, with `reason`. Of
    several models, each has a plan and a subfolder. The rest is as in `collect` and `Report.write`.
    """
    from bayesreport.documents.bundle import parse_formats
    from bayesreport.evidence import preregistration

    chosen, found = parse_formats(formats), resolve_all(project, model, None, False, settings or {})
    written = []
    for inputs in [found] if isinstance(found, Inputs) else found.each.values():
        with runner_for(inputs, cache, scheduler, progress, cores) as runner:
            record = preregistration.preregister(inputs, runner, reason)
        own = Path(folder) / inputs.name
        written.append(_write(inputs, record, own, chosen, freeze, force, progress or Progress()))
    return Written(
        tuple(file for each in written for file in each.files),
        tuple(dict.fromkeys(text for each in written for text in each.placeholders)),
        tuple(note for each in written for note in each.notes),
        written[0].unwritten,
    )
