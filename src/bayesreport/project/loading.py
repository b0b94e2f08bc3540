"""Work out what a command's sources and options ask for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayesreport.errors import ReportError
from bayesreport.fits.sources import fit_files
from bayesreport.project.schema import FORMAT, Project
from bayesreport.project.toml import read_toml, validate

PROJECT_FILE = "bayesreport.toml"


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


def resolve(source: Any, model: Any, data: Any, refit: bool, options: Mapping[str, Any]) -> Inputs:
    """A source is a project, a program, files of draws, a folder of them, or a live fit."""
    listed = [source] if isinstance(source, str | os.PathLike) else [] if source is None else source
    model = Path(model) if isinstance(model, str | os.PathLike) else model
    if not isinstance(listed, list | tuple):
        return Inputs(
            project=load_project(None, options),
            fit=source,
            model=model,
            data=data,
            refit=refit,
            use_r=refit,
        )
    paths = [Path(each) for each in listed]
    files = [file for file in map(project_file, paths) if file]
    if files and len(paths) > 1:
        raise ReportError(f"{files[0]} is a project file, so give no other source with it.")
    if files:
        project = load_project(files[0], options)
        stated = project.model
        fit = list(stated.fit) or None
        if not (fit or model or stated.stan):
            raise ReportError(f"{files[0]} needs stan or fit under [model].")
        return Inputs(
            project=project,
            folder=files[0].parent,
            fit=fit,
            model=model or stated.stan,
            data=stated.data if data is None else data,
            refit=refit or project.sensitivity.run,
            use_r=refit or stated.r,
        )
    # A shell pattern such as fit/* brings the program and its data along with the chains.
    model = model or next((path for path in paths if path.suffix.lower() == ".stan"), None)
    jsons = [path for path in paths if path.suffix.lower() == ".json" and len(paths) > 1]
    data = jsons[0] if data is None and len(jsons) == 1 else data
    paths = [path for path in paths if path.suffix.lower() != ".stan" and path not in jsons]
    if len(paths) == 1 and paths[0].is_dir() and not fit_files(paths[0]):
        programs = [model] if model else list(paths[0].glob("*.stan"))
        model, paths = (programs[0], []) if len(programs) == 1 else (model, paths)
    if not paths and model is None:
        raise ReportError("Give a project, files of draws, or a program with --model.")
    project = load_project(None, options)
    return Inputs(
        project=project,
        fit=paths or None,
        model=model,
        data=data,
        refit=refit,
        use_r=refit or project.model.r,
    )
