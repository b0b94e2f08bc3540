"""Reading users' files, and writing files that are whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
