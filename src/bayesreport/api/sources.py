"""Work out what a command's sources and options ask for."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayesreport.backends.registry import fit_files
from bayesreport.errors import ReportError
from bayesreport.project.inputs import Inputs
from bayesreport.project.project_file import load_project, project_file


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
