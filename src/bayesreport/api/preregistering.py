"""Write a preregistration attachment, and freeze its plan."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bayesreport.api.collecting import runner_for
from bayesreport.api.sources import resolve
from bayesreport.api.writing import DEFAULT_FORMATS, Written, save
from bayesreport.progress import Progress
from bayesreport.project.plan import PLAN_FILE, freeze


def preregister(
    project: str | os.PathLike[str],
    folder: str | os.PathLike[str] = "report",
    formats: str | Iterable[str] = DEFAULT_FORMATS,
    *,
    reason: str | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    cache: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    cores: int | None = None,
) -> Written:
    """Write the attachment to `folder`, and `plan.json` both there and beside the project file.

    If a plan is frozen already and the project has changed, an amendment is added, with `reason`.
    The other arguments are those of `collect` and `Report.write`.
    """
    from bayesreport.documents.bundle import bundle, editions, parse_formats
    from bayesreport.documents.sharing import DrawingPool
    from bayesreport.documents.templating import Subject, Templates
    from bayesreport.evidence import preregistration

    chosen, inputs = parse_formats(formats), resolve(project, None, None, False, settings or {})
    with runner_for(inputs, cache, scheduler, progress, cores) as runner:
        record = preregistration.preregister(inputs, runner, reason)
    subject = Subject(
        record.labels,
        {"prereg": record, "model": record.model, "hypothesis_names": record.hypothesis_names},
    )
    documents = editions(Templates(record.labels.project), subject, ["preregistration"])
    with DrawingPool() as pool:
        made = bundle(
            documents,
            record.labels,
            chosen,
            progress or Progress(),
            pool,
        )
    assert inputs.folder is not None
    latest = record.plan.versions[-1]
    if Path(folder).resolve() != inputs.folder.resolve() and not inputs.project.output.blind:
        made.files[PLAN_FILE] = record.plan.text().encode()
    made.notes.append(
        f"The plan is frozen in {inputs.folder / PLAN_FILE}, with hash {latest.hash[:16]}."
    )
    if record.amendments:
        made.notes.append(f"Its latest amendment is dated {latest.date}.")
    written = save(made, Path(folder), "prereg", latest.hash.encode(), documents, force)
    freeze(inputs.folder, record.plan)
    return written
