"""A project's statistics between builds. Unlike its fits, they are cheap to lose."""

import dataclasses
import enum
import hashlib
import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from bayesreport import version
from bayesreport.backends.registry import companions, open_model
from bayesreport.errors import ReportError
from bayesreport.evidence.measurements import Measurements
from bayesreport.files import container
from bayesreport.jobs.cache import Cache
from bayesreport.project.inputs import Inputs
from bayesreport.project.plan import read_plan
from bayesreport.roles import Role, fields_of

_NUMPY = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar"}


def _content(value: Any) -> Iterator[bytes]:
    """Everything in a setting that a statistic could depend on, files included."""
    if isinstance(value, BaseModel):
        for name, _, role in fields_of(type(value)):
            if role not in (Role.WORDING, Role.PRIVATE):
                yield from _content([name, getattr(value, name)])
    elif isinstance(value, dict):
        yield from _content(list(value.items()))
    elif isinstance(value, list | tuple):
        yield b"[%d" % len(value)
        for item in value:
            yield from _content(item)
    elif isinstance(value, Path) and value.is_dir():
        yield from _content(
            sorted(p for p in value.iterdir() if p.is_file() and p.suffix != ".toml")
        )
    elif isinstance(value, Path) and value.suffix == ".stan":
        yield open_model(value).text.encode()
    elif isinstance(value, Path):
        yield value.name.encode() * (container(value) != value)
        with container(value).open("rb") as file:
            yield hashlib.file_digest(file, "sha256").digest()
    else:
        yield repr(value).encode() + b"\0"


def key_of(inputs: Inputs) -> str | None:
    """None where there is no project, or some input is not a file that can be read."""
    files = all(isinstance(x, Path | str | None) for x in (inputs.model, inputs.data))
    if inputs.folder is None or not files or not isinstance(inputs.fit, list | None):
        return None
    project, digest = inputs.project, hashlib.sha256()
    wanted = project.sensitivity
    # A program or its data may be found beside a fit, and the data beside a program.
    drawn = [
        *(inputs.fit or ()),
        *wanted.longer_fit,
        *project.prior_predictive.fit,
        *(
            path
            for variants in (wanted.priors, wanted.models, project.prior_predictive.candidates)
            for variant in variants
            for path in variant.fit
        ),
    ]
    programs = filter(None, [inputs.model, *(variant.stan for variant in wanted.models)])
    named = (
        [] if inputs.model and inputs.data and drawn == (inputs.fit or []) else [*drawn, *programs]
    )
    beside = sorted(
        {
            p
            for f in named
            for kind in ("*.stan", "*.json")
            for p in f.parent.glob(kind)
            if not p.match("plan.json") and not p.match("plan.*.json")
        }
    )
    notes = {name: note for name, note in project.priors.items() if note.distribution}
    code = sorted(Path(version.__file__).parent.rglob("*.py"))
    given = [
        inputs.model,
        inputs.data and Path(inputs.data),
        inputs.refit,
        inputs.use_r,
        plan.versions[0].content["priors"]
        if (plan := read_plan(inputs.folder, inputs.name))
        else None,
        [(h.against, [m.label for m in wanted.models]) for h in project.hypotheses if h.against],
    ]
    try:
        read = [*beside, *sorted({file for path in drawn for file in companions(path)})]
        for piece in _content([project.model_copy(update={"priors": notes}), given, read, code]):
            digest.update(piece)
    except (OSError, ReportError):
        return None
    return digest.hexdigest()


class _Records(pickle.Unpickler):
    """Builds arrays and this package's frozen records, and calls nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _NUMPY:
            return super().find_class(module, name)
        if module.startswith("bayesreport.") and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and (
                dataclasses.is_dataclass(found) or issubclass(found, enum.Enum)
            ):
                return found
        raise pickle.UnpicklingError(name)


def _seal(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()


def _file(model: str) -> str:
    return f"statistics{model and '-'}{model}.bin"


def recall(cache: Cache, key: str, model: str) -> Measurements | None:
    """The statistics of the last build, if its inputs were the same and the file is intact."""
    try:
        content = (cache.folder / _file(model)).read_bytes()
        found = (
            _Records(io.BytesIO(content[32:])).load()
            if content[:32] == _seal(key, content[32:])
            else None
        )
    except (OSError, pickle.UnpicklingError):
        return None
    return found if isinstance(found, Measurements) else None


def keep(cache: Cache, key: str, model: str, measured: Measurements) -> None:
    """Replace what was kept."""
    body = pickle.dumps(measured)
    cache.write(_file(model), _seal(key, body) + body)
