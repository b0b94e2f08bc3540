"""R's serialisation format, as far as data go. Nothing is run, and environments are dropped."""

import bz2
import gzip
import io
import lzma
import math
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from bayesreport import limits
from bayesreport.errors import ReportError

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_PAIRS = {2: "pairlist", 3: "function", 5: "promise", 6: "call", 17: "dots"}
_NUMBERS = {10: ">i4", 13: ">i4", 14: ">f8", 15: ">c16", 24: "u1"}
_WITHOUT_CONTENT = (241, 242, 250, 251, 252, 253, 254)
NA_INTEGER = -(2**31)


@dataclass(frozen=True, eq=False, slots=True)
class R:
    """An R object. Vectors hold arrays or lists, and a call its function and arguments."""

    kind: str
    value: Any = ()
    attributes: "dict[str, R]" = field(default_factory=dict)
    tags: tuple[str | None, ...] = ()
    logical: bool = False

    @property
    def names(self) -> list[str]:
        """The names of its elements."""
        return list(self.attribute("names").value)

    def attribute(self, name: str) -> "R":
        """An attribute or an S4 slot, or NULL."""
        return self.attributes.get(name, NULL)

    def __getitem__(self, name: str) -> "R":
        names = self.names if self.kind == "list" else []
        found: R = self.value[names.index(name)] if name in names else NULL
        return found

    @property
    def first(self) -> Any:
        """A vector's first element, or None."""
        if self.kind not in ("numbers", "strings") or not len(self.value):
            return None
        return self.value[0].item() if self.kind == "numbers" else self.value[0]

    def cells(self) -> list[str]:
        """A column as text, with a factor's levels in place of its codes."""
        if levels := self.attribute("levels").value:
            return [levels[code - 1] if code > 0 else "" for code in self.value]
        if self.kind == "strings":
            return [cell or "" for cell in self.value]
        if self.kind != "numbers":
            return []
        return [_number_text(cell, self.logical) for cell in self.value.tolist()]


def _number_text(number: float, logical: bool) -> str:
    """As `as.character` has it: 15 digits, in whichever notation is shorter."""
    if isinstance(number, int):
        return (
            "NA" if number == NA_INTEGER else str(bool(number)).upper() if logical else str(number)
        )
    if not math.isfinite(number):
        return "NA" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    number = float(f"{number:.15g}") + 0.0
    fixed = np.format_float_positional(number, trim="-")
    return min(fixed, np.format_float_scientific(number, trim="-"), key=len)


NULL = R("null")


class _Reader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._bytes, self._objects = stream, 0, 0
        self._seen: list[R] = []
        self.encoding = "utf-8"

    def read(self, size: int) -> bytes:
        self._bytes += size
        if self._bytes > limits.RDS_BYTES:
            raise ValueError(f"it expands past the limit of {limits.RDS_BYTES / 1e9:.0f} GB")
        if size < 0:
            raise ValueError("a length is negative")
        # In pieces, so that a false length in a short file claims no memory.
        pieces = []
        while size:
            pieces.append(self._stream.read(min(size, 1 << 24)))
            if not pieces[-1]:
                raise EOFError
            size -= len(pieces[-1])
        return b"".join(pieces)

    def integer(self) -> int:
        return int(struct.unpack(">i", self.read(4))[0])

    def _length(self) -> int:
        length = self.integer()
        length = (self.integer() << 32) + (self.integer() & 0xFFFFFFFF) if length == -1 else length
        if not 0 <= length <= limits.RDS_BYTES:
            raise ValueError("a length is impossible")
        return length

    def _items(self, depth: int) -> list[R]:
        if (length := self._length()) > limits.RDS_OBJECTS:
            raise ValueError(f"it holds more than {limits.RDS_OBJECTS:,} objects")
        return [self.item(depth) for _ in range(length)]

    def _keep(self, found: R) -> R:
        self._seen.append(found)
        return found

    def _attributes(self, flags: int, depth: int) -> dict[str, R]:
        return _named(self.item(depth)) if flags & 0x200 else {}

    def item(self, depth: int, flags: int | None = None) -> R:
        self._objects, depth = self._objects + 1, depth + 1
        if depth > limits.RDS_NESTING or self._objects > limits.RDS_OBJECTS:
            raise ValueError("its objects are too many, or nested too deeply")
        flags = self.integer() if flags is None else flags
        kind = flags & 0xFF
        if kind == 9:
            size = self.integer()
            encoding = (
                "latin-1" if flags & (4 << 12) else "utf-8" if flags & (8 << 12) else self.encoding
            )
            return R("string", None if size == -1 else self.read(size).decode(encoding, "replace"))
        if kind in _WITHOUT_CONTENT:
            return NULL
        if kind == 255:
            return self._seen[(flags >> 8 or self.integer()) - 1]
        if kind == 1:
            return self._keep(R("symbol", self.item(depth).value))
        if kind in (247, 248, 249):
            self.integer()
            self._items(depth)
            return self._keep(NULL)
        if kind in _PAIRS:
            return self._pairs(flags, depth)
        if kind == 238:
            return _expand(self.item(depth), self.item(depth), self.item(depth))
        if kind == 4:
            self._keep(NULL)
            self.integer()
            for _ in range(4):
                self.item(depth)
            return NULL
        return self._vector(kind, flags, depth)

    def _vector(self, kind: int, flags: int, depth: int) -> R:
        name, value = "other", list[Any]()
        if kind in _NUMBERS:
            dtype = np.dtype(_NUMBERS[kind])
            array = np.frombuffer(self.read(self._length() * dtype.itemsize), dtype)
            return R("numbers", array, self._attributes(flags, depth), logical=kind == 10)
        if kind == 16:
            name, value = (
                "strings",
                [each.value if each.kind == "string" else None for each in self._items(depth)],
            )
        elif kind in (19, 20):
            name, value = "list", self._items(depth)
        elif kind in (22, 23):
            self._keep(NULL)
            for _ in range(2 * (kind == 22)):
                self.item(depth)
        elif kind in (7, 8):
            self.read(self.integer())
        elif kind == 21:
            self.integer()
            self._bytecode(depth)
        elif kind != 25:
            raise ValueError(f"it holds an object of unknown type {kind}")
        return R(name, value, self._attributes(flags, depth))

    def _pairs(self, flags: int, depth: int) -> R:
        kind, values, tags, attributes = _PAIRS[flags & 0xFF], [], [], None
        while flags & 0xFF in _PAIRS:
            own = self._attributes(flags, depth)
            attributes = own if attributes is None else attributes
            tag = self.item(depth) if flags & 0x400 else NULL
            tags.append(tag.value if tag.kind == "symbol" else None)
            values.append(self.item(depth))
            flags = self.integer()
        self.item(depth, flags)
        return R(kind, values, attributes or {}, tuple(tags))

    def _bytecode(self, depth: int) -> None:
        """Step over compiled code."""
        self.item(depth)
        for _ in range(self._length()):
            kind = self.integer()
            if kind == 21:
                self._bytecode(depth + 1)
            else:
                self._compiled_call(kind, depth + 1)

    def _compiled_call(self, kind: int, depth: int) -> None:
        while kind in (2, 6, 239, 240, 244):
            if kind == 244:
                _, kind = self.integer(), self.integer()
            if kind in (239, 240):
                self.item(depth)
            self.item(depth)
            self._compiled_call(self.integer(), depth + 1)
            kind = self.integer()
        self.integer() if kind == 243 else self.item(depth)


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


def read_rds(path: Path) -> R:
    """The object in a file written by `saveRDS`."""
    try:
        with path.open("rb") as raw:
            opener = _OPENERS.get(raw.peek(2)[:2])
            reader = _Reader(io.BufferedReader(opener(raw), 1 << 20) if opener else raw)
            if (start := reader.read(2)) != b"X\n":
                saved = "it was written by save(), so write the fit with saveRDS()"
                raise ValueError(
                    saved
                    if start == b"RD"
                    else "it does not start as one, or its compression is unknown"
                )
            version, _, _ = reader.integer(), reader.integer(), reader.integer()
            if version == 3 and b"UTF" not in reader.read(reader.integer()).upper():
                reader.encoding = "cp1252"
            return reader.item(0)
    except EOFError:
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
    raise ReportError(f"{path} cannot be read as an .rds file: {cause}.")


def deparse(node: R) -> str:
    """A formula as R would print it."""
    if node.kind == "symbol":
        return str(node.value)
    if node.kind != "call":
        cells = [f'"{cell}"' if node.kind == "strings" else cell for cell in node.cells()]
        if len(cells) > 1:
            return f"c({', '.join(cells)})"
        return cells[0] if cells else "NULL" if node.kind == "null" else "…"
    head, *args = map(deparse, node.value)
    if head == "(":
        return f"({args[0]})"
    if head in ("[", "[["):
        # R stores an empty index as it does NULL.
        indices = ", ".join("" if arg == "NULL" else arg for arg in args[1:])
        return f"{args[0]}{head}{indices}{']' * len(head)}"
    if head[:1].isalpha() or head.startswith(".") or len(args) > 2:
        named = (
            f"{tag} = {arg}" if tag else arg for tag, arg in zip(node.tags[1:], args, strict=True)
        )
        return f"{head}({', '.join(named)})"
    return (
        head + args[0]
        if len(args) == 1
        else (head if head in (":", "^", "/", "$", "::") else f" {head} ").join(args)
    )
