"""Where a command's fit, model and data are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayesreport.project.schema import Project


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """Where everything is. The fit, model and data may be live objects in place of paths."""

    project: Project
    folder: Path | None = None
    """The project file's folder, if there is one."""
    fit: Any = None
    model: Any = None
    data: Any = None
    refit: bool = False
    use_r: bool = False
    """R may load a brms fit. A project's leave to sample does not go so far."""
    trusted: bool = True
    """False for someone else's project, whose cache could hold anything."""
    name: str = ""
    """That of the model, where it is one of several."""
    shared: frozenset[tuple[str, str]] = frozenset()
    """The tables and names that it has from the top level, and that may be for other models."""
