"""`bayesreport priors`, which needs neither a fit nor the engine."""

import json
from dataclasses import asdict

from bayesreport.model.description import Model


def as_json(model: Model) -> str:
    """The same list as `priors` in `evidence.json`."""
    return json.dumps([asdict(prior) for prior in model.priors], indent=1, allow_nan=False)


def as_table(model: Model) -> list[list[str]]:
    """In the words of the documents."""
    from bayesreport.documents.templating import Subject
    from bayesreport.documents.verdicts import plain_table
    from bayesreport.evidence.labels import Labels
    from bayesreport.project.schema import Project

    return plain_table("terminal/priors", Subject(Labels(Project()), {"model": model}))
