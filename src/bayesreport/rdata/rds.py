"""R's serialisation format. Nothing is run, and functions and environments are dropped."""

import bz2
import gzip
import lzma
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from bayesreport import limits
from bayesreport.errors import ReportError
from bayesreport.rdata.objects import NULL, R
from bayesreport.rdata.stepping import INTEGER, PAIRS, WIDTHS, WITHOUT_CONTENT, Stream

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_NUMBERS = {10: ">i4", 13: ">i4", 14: ">f8", 15: ">c16", 24: "u1"}
_PIECE = 1 << 24


class _Reader:
    def __init__(self, stream: Stream, at: int) -> None:
        self._stream, self._at, self._objects = stream, at, 0

    def _integer(self) -> int:
        self._at += 4
        return int(INTEGER(self._stream.content, self._at - 4)[0])

    def _length(self, objects: bool = False) -> int:
        length, self._at = self._stream.length(self._at)
        self._objects += length * objects
        if self._objects > limits.RDS_OBJECTS:
            raise ValueError(f"it holds more than {limits.RDS_OBJECTS:,} objects")
        return length

    def _text(self) -> str | None:
        text, self._at = self._stream.text(self._at)
        return text

    def _attributes(self, flags: int, depth: int) -> dict[str, R]:
        return _named(self.item(depth)) if flags & 0x200 else {}

    def item(self, depth: int) -> R:
        self._objects, depth = self._objects + 1, depth + 1
        if depth > limits.RDS_NESTING or self._objects > limits.RDS_OBJECTS:
            raise ValueError("its objects are too many, or nested too deeply")
        flags = self._integer()
        kind = flags & 0xFF
        if kind in WITHOUT_CONTENT:
            return NULL
        if kind == 255:
            return self._stream.seen[(flags >> 8 or self._integer()) - 1]
        if kind in (2, 6):
            return self._pairs(flags, depth)
        if kind == 238:
            return _expand(self.item(depth), self.item(depth), self.item(depth))
        if kind in (*WIDTHS, 16, 19, 20, 25):
            return self._vector(kind, flags, depth)
        self._at = self._stream.skip(self._at - 4)
        return self._stream.seen[-1] if kind == 1 else NULL

    def _vector(self, kind: int, flags: int, depth: int) -> R:
        value: Any
        if kind in WIDTHS:
            name, size = "numbers", self._length() * WIDTHS[kind]
            if self._at + size > len(self._stream.content):
                raise EOFError
            value = np.frombuffer(self._stream.content[self._at : self._at + size], _NUMBERS[kind])
            self._at += size
        elif kind == 16:
            name, value = "strings", [self._text() for _ in range(self._length(objects=True))]
        elif kind == 25:
            name, value = "other", []
        else:
            name, value = "list", [self.item(depth) for _ in range(self._length(objects=True))]
        return R(name, value, self._attributes(flags, depth), logical=kind == 10)

    def _pairs(self, flags: int, depth: int) -> R:
        kind, values, tags, attributes = PAIRS[flags & 0xFF], [], [], None
        while flags & 0xFF in (2, 6):
            own = self._attributes(flags, depth)
            attributes = own if attributes is None else attributes
            tag = self.item(depth) if flags & 0x400 else NULL
            tags.append(tag.value if tag.kind == "symbol" else None)
            values.append(self.item(depth))
            flags = self._integer()
        self._at = self._stream.skip(self._at - 4)
        return R(kind, values, attributes or {}, tuple(tags))


def _named(pairs: R) -> dict[str, R]:
    return {tag: value for tag, value in zip(pairs.tags, pairs.value, strict=False) if tag}


def _expand(info: R, state: R, attributes: R) -> R:
    """A vector that R stored in a compact form."""
    form, plain = str(info.value[0].value), NULL
    if form.startswith("compact_"):
        length, start, step = state.value.tolist()
        # Long sequences are row numbers, whose values nothing here needs.
        steps = np.arange(length if length <= 100_000 else 0)
        plain = R("numbers", (start + step * steps).astype(int if "int" in form else float))
    elif form.startswith("wrap_"):
        plain = state.value[0]
    elif form == "deferred_string":
        plain = R("strings", R("numbers", state.value[0].value).cells())
    return R(plain.kind, plain.value, _named(attributes), logical=plain.logical)


def _expanded(path: Path) -> bytes:
    with path.open("rb") as raw:
        opener = _OPENERS.get(raw.peek(2)[:2])
        file, pieces = opener(raw) if opener else raw, []
        while piece := file.read(_PIECE):
            pieces.append(piece)
            if not pieces[0].startswith((b"X\n", b"RDX")):
                raise ValueError("it does not start as one, or its compression is unknown")
            if sum(map(len, pieces)) > limits.RDS_BYTES:
                raise ValueError(f"it expands past the limit of {limits.RDS_BYTES / 1e9:.0f} GB")
    return b"".join(pieces)


def _objects(content: bytes) -> dict[str, R]:
    saved = content.startswith(b"RDX")
    at, encoding = 14 + 5 * saved, "utf-8"
    if INTEGER(content, at - 12)[0] == 3:
        start, at = at + 4, at + 4 + max(0, INTEGER(content, at)[0])
        encoding = "utf-8" if b"UTF" in content[start:at].upper() else "cp1252"
    found = _Reader(Stream(content, encoding), at).item(0)
    return _named(found) if saved else {"": found}


def read_objects(path: Path) -> dict[str, R]:
    """The objects that `save` wrote, by name, or under no name the one that `saveRDS` wrote."""
    try:
        return _objects(_expanded(path))
    except (EOFError, struct.error):
        cause = "it is cut short"
    except ValueError as error:
        cause = str(error)
    except (
        OSError,
        zlib.error,
        lzma.LZMAError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ):
        cause = "it is damaged"
    raise ReportError(f"{path} cannot be read as an R file: {cause}.")


def read_rds(path: Path) -> R:
    """The one object in a file."""
    return next(iter(read_objects(path).values()), NULL)
