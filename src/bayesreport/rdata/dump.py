"""The text that R's `dump` and RStan's `stan_rdump` write. Nothing in it is run."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.files import read_text

_MOST_VALUES = 50_000_000
_NAME = re.compile(r"""^[ \t]*["'`]?([\w.]+)["'`]?[ \t]*<-""", re.MULTILINE)
_ARRAY = re.compile(r"structure\((.*),(?:\.Dim|dim)=([^=]*)\)")
_EMPTY = re.compile(r"(integer|numeric|double)\(0?\)|c\(\)")
_WORDS = {"TRUE": "1", "FALSE": "0", "NA": "nan", "NA_integer_": "nan", "NA_real_": "nan"}


def _vector(text: str, room: int) -> Any:
    if _EMPTY.fullmatch(text):
        return np.empty(0)
    items = (text[2:-1] if text.startswith("c(") and text.endswith(")") else text).split(",")
    if ":" not in text:
        return np.array([float(_WORDS.get(item, item).removesuffix("L")) for item in items])
    (first, last), *others = (map(int, item.replace("L", "").split(":")) for item in items)
    if others or abs(last - first) > room:
        raise ValueError
    return np.linspace(first, last, abs(last - first) + 1)


def _value(text: str, room: int) -> Any:
    if array := _ARRAY.fullmatch(text):
        shape = _vector(array[2], 32).astype(int)
        return _vector(array[1], room).reshape(shape, order="F")
    values = _vector(text, room)
    return values[0] if values.size == 1 and not text.startswith("c(") else values


def read_dump(path: Path) -> dict[str, Any]:
    """Numbers, vectors and arrays by name."""
    before, *pieces = _NAME.split(re.sub("#.*", "", read_text(path)))
    if before.strip() or not pieces:
        raise ReportError(f"{path} is not an R dump, which holds only lines such as N <- 8.")
    found, room = dict[str, Any](), _MOST_VALUES
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        try:
            with np.errstate(invalid="ignore"):
                found[name] = _value("".join(text.split()).rstrip(";"), room)
        except (ValueError, OverflowError):
            raise ReportError(
                f"{path}: {name} is not a plain number, vector or array, or is too long. "
                "R code is not run, so save the values with dump() or saveRDS()."
            ) from None
        room -= np.size(found[name])
    return found
