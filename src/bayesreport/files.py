"""Reading users' files, and writing files that are whole or absent."""

import gzip
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesreport import limits
from bayesreport.errors import ReportError


def read_text(path: Path, limit: int | None = None) -> str:
    """A UTF-8 file's text, with any byte-order mark dropped and line ends made plain."""
    try:
        if limit is not None and path.stat().st_size > limit:
            raise ReportError(f"{path} is larger than the limit of {limit:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ReportError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ReportError(f"Cannot read {path}: {error.strerror}.") from None


def is_gzipped(path: Path) -> bool:
    """By its name."""
    return path.suffix.lower() == ".gz"


def kind_of(path: Path) -> str:
    """The suffix in lower case, before any `.gz`."""
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """A file's content, decompressed, or `most` bytes of it."""
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as handle:
            if most or not is_gzipped(path):
                return handle.read(most or -1)
            # Seeking keeps nothing in memory, so that a refusal is cheap.
            if handle.seek(limits.TABLE_BYTES) == limits.TABLE_BYTES:
                raise ReportError(f"{path} expands past {limits.TABLE_BYTES / 1e9:.0f} GB.")
            handle.seek(0)
            return handle.read()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole gzip file"
        raise ReportError(f"Cannot read {path}: {cause}.") from None


def decoded(content: bytes) -> str:
    """UTF-16 with its mark, UTF-8 or Windows-1252, which is all that Excel writes."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def clear_scratch(folder: Path) -> None:
    """Remove what a killed `replacing` left. The caller holds the folder's lock."""
    for path in folder.glob(f".*.{'[0-9a-f]' * 8}.part"):
        path.unlink(missing_ok=True)


def container(path: Path) -> Path:
    """The file itself, where a path such as `study.RData/fit` names something inside one."""
    return path.parent if path.parent.is_file() else path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield scratch
        with scratch.open("rb+") as handle:
            os.fsync(handle.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
