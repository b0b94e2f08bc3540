"""Write files into a folder without ever costing the user one of their own."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationError

from bayesreport.errors import ReportError
from bayesreport.files import clear_scratch, replacing

MANIFEST = ".bayesreport-files.json"


class _Entry(BaseModel):
    """A file that was written here. While a write is under way, it has two possible hashes."""

    hashes: list[str]
    job: str
    edition: str


_ENTRIES = TypeAdapter(dict[str, _Entry])


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_folder(
    folder: Path, files: Mapping[str, bytes], job: str, edition: str, force: bool
) -> list[str]:
    """Write all the files or none, and remove this job's untouched files of another edition.

    Returns the files of another edition that stay, because the user has edited them.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".bayesreport.lock", timeout=120):
            return _write(folder, files, job, edition, force)
    except Timeout:
        raise ReportError(f"Another build is still writing to {folder}.") from None
    except OSError as error:
        raise ReportError(f"Cannot write to {folder}: {error.strerror}.") from None


def _survey(folder: Path, names: Iterable[str]) -> tuple[dict[str, _Entry], dict[str, str]]:
    """What was written here, and the hash of each of those files and the named ones that exist."""
    try:
        entries = _ENTRIES.validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValidationError):
        entries = {}
    root = folder.resolve()
    entries = {
        n: e for n, e in entries.items() if (folder / n).parent.resolve().is_relative_to(root)
    }
    return entries, {
        name: _hash(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
        for name in {*names, *entries}
        if (path := folder / name).exists() or path.is_symlink()
    }


def _clash(folder: Path, names: list[str]) -> ReportError:
    return ReportError(
        f"Nothing was written. These files in {folder} were edited, or were not written by "
        f"bayesreport: {', '.join(names[:8])}. Move them, choose another folder with -o, "
        "or replace them with --force."
    )


def require_unedited(folder: Path, names: Collection[str]) -> None:
    """Before any long work: of the files that it will write, none was edited since the last."""
    with suppress(OSError):  # Writing will say what is wrong with the folder.
        entries, present = _survey(folder, ())
        if edited := [n for n in names if n in present and present[n] not in entries[n].hashes]:
            raise _clash(folder, sorted(edited))


def _write(
    folder: Path, files: Mapping[str, bytes], job: str, edition: str, force: bool
) -> list[str]:
    entries, present = _survey(folder, files)
    hashes = {name: _hash(content) for name, content in files.items()}
    foreign = {
        name
        for name, found in present.items()
        if found != hashes.get(name) and not (name in entries and found in entries[name].hashes)
    }
    if (clashes := sorted(foreign & set(files))) and not force:
        raise _clash(folder, clashes)

    def record() -> None:
        with replacing(folder / MANIFEST) as scratch:
            listed = {name: entry.model_dump() for name, entry in sorted(entries.items())}
            scratch.write_text(json.dumps(listed, indent=0), encoding="utf-8")

    for each in {(folder / name).parent for name in (MANIFEST, *files)}:
        clear_scratch(each)
    # Every file is staged before any is replaced, so a full disk changes nothing.
    with ExitStack() as staged:
        for name, content in files.items():
            if present.get(name) != hashes[name]:
                staged.enter_context(replacing(folder / name)).write_bytes(content)
            earlier = [present[name]] if name in present and name not in foreign else []
            entries[name] = _Entry(hashes=[hashes[name], *earlier], job=job, edition=edition)
        record()
    outdated = [name for name, e in entries.items() if e.job == job and e.edition != edition]
    for name in outdated:
        if name not in foreign:
            (folder / name).unlink(missing_ok=True)
            del entries[name]
    for name in files:
        entries[name].hashes = [hashes[name]]
    record()
    return sorted(foreign.intersection(outdated))
