"""Step over serialised R objects without building them. Most of a fit's file is compiled code."""

from struct import Struct

from bayesreport import limits
from bayesreport.rdata.objects import NULL, R

INTEGER = Struct(">i").unpack_from
_TWO = Struct(">ii").unpack_from
PAIRS = {2: "pairlist", 3: "function", 5: "promise", 6: "call", 17: "dots"}
WIDTHS = {10: 4, 13: 4, 14: 8, 15: 16, 24: 1}
WITHOUT_CONTENT = frozenset((241, 242, 250, 251, 252, 253, 254))
_COMPILED_CALLS = frozenset((2, 6, 239, 240, 244))


class Stream:
    """The bytes, and the symbols and environments that later objects may refer back to."""

    def __init__(self, content: bytes, encoding: str) -> None:
        self.content, self.encoding = content, encoding
        self.seen: list[R] = []

    def length(self, at: int) -> tuple[int, int]:
        """A vector's length, and where its elements start."""
        (length,) = INTEGER(self.content, at)
        if length == -1:
            high, low = _TWO(self.content, at + 4)
            length, at = (high << 32) + (low & 0xFFFFFFFF), at + 8
        if length < 0:
            raise ValueError("a length is impossible")
        if length > len(self.content) - at:
            raise EOFError
        return length, at + 4

    def text(self, at: int) -> tuple[str | None, int]:
        """One string, with its flags."""
        flags, size = _TWO(self.content, at)
        if size < 0:
            return None, at + 8
        marked = "latin-1" if flags & 0x4000 else "utf-8" if flags & 0x8000 else self.encoding
        return self.content[at + 8 : at + 8 + size].decode(marked, "replace"), at + 8 + size

    def skip(self, at: int, pending: int = 1, depth: int = 0) -> int:
        """The position after so many objects. An object's parts follow it, so a count will do."""
        content, seen = self.content, self.seen
        while pending:
            (flags,) = INTEGER(content, at)
            kind, at, pending = flags & 0xFF, at + 4, pending - 1
            if kind == 255:
                at += 0 if flags >> 8 else 4
            elif kind in WITHOUT_CONTENT:
                continue
            elif kind in PAIRS:
                pending += 2 + (flags >> 9 & 1) + (flags >> 10 & 1)
            elif kind == 9:
                at += 4 + max(0, INTEGER(content, at)[0])
            elif kind in WIDTHS:
                length, at = self.length(at)
                at, pending = at + length * WIDTHS[kind], pending + (flags >> 9 & 1)
            elif kind in (16, 19, 20):
                length, at = self.length(at)
                pending += length + (flags >> 9 & 1)
            elif kind == 1:
                name, at = self.text(at)
                seen.append(R("symbol", name))
            else:
                at, parts = self._rare(kind, at, depth)
                pending += parts + (flags >> 9 & 1 if kind in (7, 8, 21, 22, 23, 25) else 0)
        return at

    def _rare(self, kind: int, at: int, depth: int) -> tuple[int, int]:
        """Where an object's parts start, and how many there are before its attributes."""
        if kind in (4, 22, 23, 247, 248, 249):
            self.seen.append(NULL)
        if kind in (247, 248, 249):
            length, at = self.length(at + 4)
            return at, length
        if kind in (7, 8):
            length, at = self.length(at)
            return at + length, 0
        if kind == 21:
            return self._bytecode(at + 4, depth + 1), 0
        if kind not in (4, 22, 23, 25, 238):
            raise ValueError(f"it holds an object of unknown type {kind}")
        return at + 4 * (kind == 4), {4: 4, 22: 2, 238: 3}.get(kind, 0)

    def _bytecode(self, at: int, depth: int) -> int:
        if depth > limits.RDS_NESTING:
            raise ValueError("its objects are nested too deeply")
        content, skip = self.content, self.skip
        pending, at = self.length(skip(at, 1, depth))
        while pending:
            (kind,) = INTEGER(content, at)
            at, pending = at + 4, pending - 1
            if kind == 243:
                at += 4
            elif kind == 21:
                at = self._bytecode(at, depth + 1)
            elif kind in _COMPILED_CALLS:
                if kind == 244:
                    kind, at = INTEGER(content, at + 4)[0], at + 8
                # Any attributes and its tag, and then its head and its tail.
                untagged = kind < 239 and content[at + 3] == 254
                at = at + 4 if untagged else skip(at, 1 + (kind >= 239), depth)
                pending += 2
            elif content[at + 3] == 254 or (
                content[at + 3] == 255 and INTEGER(content, at)[0] >> 8
            ):
                at += 4
            else:
                at = skip(at, 1, depth)
        return at
