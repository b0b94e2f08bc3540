"""Find and load `bayesreport.toml`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bayesreport.errors import ReportError
from bayesreport.project.schema import FORMAT, ModelTable, Project
from bayesreport.project.toml import read_toml, validate

PROJECT_FILE = "bayesreport.toml"
MOST_MODELS = 50
_OF_THE_PAPER = ("format", "title", "authors", "output", "models", "model")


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


def _values(path: Path | None) -> dict[str, Any]:
    values = read_toml(path) if path else {}
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise ReportError(
            f"{path} is in format {values['format']}, which needs a later bayesreport."
        )
    return values


def _project(
    values: dict[str, Any], options: Mapping[str, Any], path: Path | None, within: str = ""
) -> Project:
    if path:
        validate(Project, values, f"{path}{within}", path.parent)
    given = {key: _overlaid({}, v) if isinstance(v, Mapping) else v for key, v in options.items()}
    return validate(
        Project, _overlaid(values, given), f"Options{within}", path.parent if path else Path()
    )


def _shared(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key != "models"}


def load_project(path: Path | None, options: Mapping[str, Any]) -> Project:
    """The project file, with options laid over it. Of several models, it has what they share."""
    return _project(_shared(_values(path)), _shared(options), path)


def _as_top_level(name: str, own: object) -> dict[str, Any]:
    """One of `[models]`, as it would stand in a file of its own."""
    if not isinstance(own, Mapping):
        raise ReportError(f"[models] {name} should be a table, as in [models.{name}].")
    if whole := [key for key in _OF_THE_PAPER if key in own]:
        raise ReportError(f"[models.{name}] has {whole[0]}, which belongs at the top level.")
    keys = [
        k for k, v in own.items() if k in ModelTable.model_fields and not isinstance(v, Mapping)
    ]
    return {k: v for k, v in own.items() if k not in keys} | {"model": {k: own[k] for k in keys}}


def load_models(
    path: Path | None, options: Mapping[str, Any], names: Iterable[str] = ()
) -> dict[str, Project]:
    """Each of `[models]` and of the other `names`, with the top-level tables beneath its own."""
    values = _values(path)
    stated, given = values.get("models", {}), options.get("models") or {}
    if not isinstance(stated, Mapping):
        raise ReportError(f"{path}: write each model as [models.NAME].")
    found: dict[str, Project] = {}
    for name in dict.fromkeys([*stated, *names, *given]):
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name):
            raise ReportError(
                f"The model name “{name}” should be up to 40 letters, digits, hyphens or "
                "underscores. Give the name to print as its label."
            )
        if name.lower() in map(str.lower, found):
            raise ReportError(f"Two models are named {name}, but for the case.")
        own = _overlaid(_shared(values), _as_top_level(name, stated.get(name, {})))
        laid = _overlaid(_shared(options), _as_top_level(name, given.get(name, {})))
        found[name] = _project(own, laid, path, f", [models.{name}]")
    if len(found) > MOST_MODELS:
        raise ReportError(f"There are {len(found)} models, and the limit is {MOST_MODELS}.")
    return found
