"""Find and load `bayesreport.toml`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayesreport.errors import ReportError
from bayesreport.project.schema import FORMAT, Project
from bayesreport.project.toml import read_toml, validate

PROJECT_FILE = "bayesreport.toml"


def project_file(source: Path) -> Path | None:
    """The project file that a source is, or holds."""
    if source.is_dir():
        return source / PROJECT_FILE if (source / PROJECT_FILE).is_file() else None
    return source if source.suffix.lower() == ".toml" else None


def _overlaid(values: dict[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    nested = {
        k: _overlaid(values[k], v)
        for k, v in options.items()
        if isinstance(v, Mapping) and isinstance(values.get(k), dict)
    }
    return values | {key: value for key, value in options.items() if value is not None} | nested


def load_project(path: Path | None, options: Mapping[str, Any]) -> Project:
    """The project file, with options laid over it."""
    values = read_toml(path) if path else {}
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise ReportError(
            f"{path} is in format {values['format']}, which needs a later bayesreport."
        )
    if path:
        validate(Project, values, str(path), path.parent)
    values = _overlaid(
        values,
        {key: _overlaid({}, v) if isinstance(v, Mapping) else v for key, v in options.items()},
    )
    return validate(Project, values, "Options", path.parent if path else Path())
