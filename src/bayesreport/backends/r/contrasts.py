"""How R codes a factor's levels as columns."""

from typing import Literal

import numpy as np

from bayesreport.backends.r.frames import levels_of, matrix_of
from bayesreport.errors import NotDerivable
from bayesreport.rdata.objects import R
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


def contrast_matrix(coding: R, levels: tuple[str, ...], ordered: bool) -> tuple[Floats, list[str]]:
    """With a row for each level, and the suffix of each column."""
    count, name = len(levels), coding.first if coding.kind == "strings" else None
    numbers = [str(k + 1) for k in range(count - 1)]
    if coding.kind == "numbers":
        given, names = matrix_of(coding), coding.attribute("dimnames").value
        return given, (names[-1].cells() if names else []) or numbers[: given.shape[1]]
    match name or ("contr.poly" if ordered else "contr.treatment"):
        case "contr.treatment":
            return np.eye(count)[:, 1:], list(levels[1:])
        case "contr.SAS":
            return np.eye(count)[:, :-1], list(levels[:-1])
        case "contr.sum":
            return np.vstack([np.eye(count - 1), -np.ones(count - 1)]), numbers
        case "contr.helmert":
            return (np.diag(np.arange(count)) - np.triu(np.ones((count, count)), 1))[:, 1:], numbers
        case "contr.poly":
            q, r = np.linalg.qr(np.vander(np.arange(count) - (count - 1) / 2, increasing=True))
            names = [".L", ".Q", ".C", *(f"^{k}" for k in range(4, count))]
            return (q * np.sign(np.diag(r)))[:, 1:], names[: count - 1]
    raise NotDerivable(Reason("unknown_term", name))


def unusual_coding(
    coding: R, column: R
) -> tuple[Literal["sum", "polynomial", "other"], str] | None:
    """Its kind and the suffix of its first column, unless the columns indicate levels."""
    levels = tuple(levels_of(column))
    try:
        matrix, suffixes = contrast_matrix(coding, levels, False)
    except NotDerivable:
        return "other", ""
    if np.isin(matrix, (0, 1)).all() and (matrix.sum(axis=0) == 1).all():
        return None
    if np.array_equal(matrix, contrast_matrix(R("strings", ["contr.sum"]), levels, False)[0]):
        return "sum", suffixes[0]
    return "polynomial" if suffixes[0] == ".L" else "other", suffixes[0]
