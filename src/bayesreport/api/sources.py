"""Work out what a command's sources and options ask for."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bayesreport.backends.registry import fit_files, is_whole_fit
from bayesreport.errors import ReportError
from bayesreport.project.inputs import Inputs
from bayesreport.project.project_file import load_models, load_project, project_file
from bayesreport.project.schema import Project

_PATH = (str, os.PathLike)


@dataclass(frozen=True)
class Several:
    """The models of a paper, and what they share."""

    project: Project
    each: Mapping[str, Inputs]


def _of_project(project: Project, file: Path, model: Any, data: Any, refit: bool) -> Inputs:
    stated = project.model
    return Inputs(
        project=project,
        folder=file.parent,
        fit=list(stated.fit) or None,
        model=model or stated.stan,
        data=stated.data if data is None else data,
        refit=refit or project.sensitivity.run,
        use_r=refit or stated.r,
    )


def _is_given(source: Any) -> bool:
    return source is not None and not (isinstance(source, list | tuple) and not source)


def _named(sources: Any) -> dict[str, Any]:
    """The fits in a dictionary, or among paths such as `a.rds b.rds` or `a=one b=two`."""
    if isinstance(sources, dict):
        return dict(sources)
    if not isinstance(sources, list | tuple) or not all(isinstance(s, _PATH) for s in sources):
        return {}
    pairs = {s: re.fullmatch(r"([\w-]+)=(.+)", str(s)) for s in sources if not Path(s).exists()}
    if any(pairs.values()):
        found: dict[str, Any] = {}
        for each in sources:
            name, path = pair.groups() if (pair := pairs.get(each)) else (Path(each).stem, each)
            found.setdefault(name, []).append(Path(path))
        return found
    paths = [Path(each) for each in sources]
    if len(paths) < 2 or any(map(project_file, paths)) or not all(map(is_whole_fit, paths)):
        return {}
    for names in ([each.stem for each in paths], [each.resolve().parent.name for each in paths]):
        plain = [re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:40] for name in names]
        if all(plain) and len({name.lower() for name in plain}) == len(paths):
            return dict(zip(plain, paths, strict=True))
    raise ReportError(f"These fits need names. Give each as NAME=FILE, as in first={paths[0]}.")


def resolve_all(
    source: Any, model: Any, data: Any, refit: bool, options: Mapping[str, Any], project: Any = None
) -> Inputs | Several:
    """One model or several. With `project`, the fits and models given take the place of its own."""
    single = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    if project is None and isinstance(single, _PATH) and project_file(Path(single)):
        source, project = None, single
    file = project_file(Path(project)) if project else None
    if project and not file:
        raise ReportError(f"{project} is not a project. Start one with init.")
    fits = _named(source)
    projects = load_models(file, options, fits)
    if not projects:
        return _one(source, model, data, refit, load_project(file, options), file)
    if (_is_given(source) and not fits) or (model is not None and not isinstance(model, dict)):
        raise ReportError("There are several models, so give each fit or model under its name.")
    if unknown := [name for name in model or () if name not in projects]:
        raise ReportError(f"A model is given for {unknown[0]}, which names none of the fits.")
    top, each = load_project(file, options), {}
    names = {"columns": [*top.columns], "priors": [*top.priors], "effects": top.effects.columns}
    shared = frozenset((table, name) for table, own in names.items() for name in own)
    for name, own in projects.items():
        try:
            found = _one(fits.get(name), (model or {}).get(name), data, refit, own, file)
        except ReportError as error:
            raise ReportError(f"{name}: {error}") from None
        each[name] = replace(found, name=name, shared=shared)
    return Several(top, each)


def _one(
    source: Any, model: Any, data: Any, refit: bool, own: Project, file: Path | None
) -> Inputs:
    model = Path(model) if isinstance(model, _PATH) else model
    if file is None:
        return _given(source, model, data, refit, own)
    found = _of_project(own, file, model, data, refit)
    if _is_given(source):
        given = _given(source, found.model, found.data, refit, own)
        return replace(found, fit=given.fit, model=given.model, data=given.data)
    if not (found.fit or found.model):
        raise ReportError(f"{file} needs stan or fit under [model].")
    return found


def resolve(source: Any, model: Any, data: Any, refit: bool, options: Mapping[str, Any]) -> Inputs:
    """For what takes one model only."""
    found = resolve_all(source, model, data, refit, options)
    if isinstance(found, Several):
        raise ReportError(f"This takes one model, but there are several: {', '.join(found.each)}.")
    return found


def _given(source: Any, model: Any, data: Any, refit: bool, project: Project) -> Inputs:
    """A source is a program, files of draws, a folder of them, or a live fit."""
    listed = [source] if isinstance(source, _PATH) else [] if source is None else source
    if not isinstance(listed, list | tuple):
        return Inputs(project=project, fit=source, model=model, data=data, refit=refit, use_r=refit)
    paths = [Path(each) for each in listed]
    if files := [file for file in map(project_file, paths) if file]:
        raise ReportError(f"{files[0]} is a project file, so give no other source with it.")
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
    return Inputs(
        project=project,
        fit=paths or None,
        model=model,
        data=data,
        refit=refit,
        use_r=refit or project.model.r,
    )
