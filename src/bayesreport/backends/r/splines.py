"""Spline bases at any values of their predictors.

R keeps each basis at the rows that were fitted, after constraints and rescaling that are all
linear. So a plain basis of the same space is built, and mapped onto the stored one.
"""

from functools import reduce
from typing import Any

import numpy as np
from scipy.interpolate import BSpline, CubicSpline
from scipy.special import xlogy

from bayesreport.backends.r.calls import argument, deparse, head
from bayesreport.backends.r.expressions import as_labels, as_numbers, compiled
from bayesreport.backends.r.frames import matrix_of
from bayesreport.errors import NotDerivable
from bayesreport.model.regression import ByRow, Rows
from bayesreport.rdata.objects import R
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


def _mapped(plain: ByRow, data: Rows, stored: Floats, label: str) -> ByRow:
    fitted = plain(data)
    size = np.abs(fitted).max(axis=0)
    size = np.where(size > 0, size, 1)
    weights, _, rank, _ = np.linalg.lstsq(fitted / size, stored)
    if rank < len(size):
        raise NotDerivable(Reason("unknown_term", label))
    return lambda rows: plain(rows) / size @ weights


def _natural(knots: Floats, x: Floats) -> Floats:
    """Cubic between the knots, and straight beyond them."""
    spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return np.asarray(spline(inside) + (x - inside)[:, None] * spline(inside, 1))


def regression_spline(call: R, data: Rows, stored: Floats) -> ByRow:
    """For `bs` or `ns`, as R rewrote the call with its knots."""
    inner = compiled(argument(call, "x", 0), data)
    ends, within = (argument(call, name).value for name in ("Boundary.knots", "knots"))
    if len(ends) != 2:
        raise NotDerivable(Reason("unknown_term", deparse(call)))
    knots = np.array([ends[0], *within, ends[1]], float)
    degree = int(argument(call, "degree").first or 3)

    def plain(rows: Rows) -> Floats:
        x = as_numbers(inner(rows))
        if head(call) == "ns":
            return _natural(knots, x)
        return np.asarray(
            BSpline.design_matrix(x, np.pad(knots, degree, "edge"), degree, True).toarray()
        )

    return _mapped(plain, data, stored, deparse(call))


def _values(name: str, rows: Rows) -> Any:
    if name not in rows:
        raise NotDerivable(Reason("unknown_term", name))
    return compiled(R("symbol", name), rows)(rows)


def _plain(smooth: R, rows: Rows) -> Floats:
    """One of mgcv's: a thin plate or cubic regression spline, or a tensor product of them."""
    kind = smooth.attribute("class").first
    if kind == "t2.smooth":
        margins = (_plain(each, rows) for each in smooth["margin"].value)
        return reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), -1), margins)
    x = np.column_stack([as_numbers(_values(name, rows)) for name in smooth["term"].value])
    if kind in ("cr.smooth", "cs.smooth"):
        return _natural(smooth["xp"].value.astype(float), x[:, 0])
    second_order = smooth["p.order"].cells() in (["0"], ["2"], ["NA"]) and x.shape[1] <= 2
    if kind not in ("tprs.smooth", "ts.smooth") or not second_order:
        raise NotDerivable(Reason("unknown_term", smooth["label"].first))
    x, knots = x - smooth["shift"].value, matrix_of(smooth["Xu"])
    weights = matrix_of(smooth["UZ"])[: len(knots), : -1 - x.shape[1]]
    radial = []
    for part in np.array_split(x, 1 + len(x) * len(knots) // 2_000_000):
        apart = np.linalg.norm(part[:, None] - knots, axis=2)
        radial.append((apart**3 if x.shape[1] == 1 else xlogy(apart**2, apart)) @ weights)
    return np.column_stack([np.vstack(radial), np.ones(len(x)), x])


def penalised_spline(smooth: R, data: Rows, stored: Floats) -> ByRow:
    """With any `by` variable, which multiplies it or picks the rows of one level."""

    def plain(rows: Rows) -> Floats:
        basis, by, level = _plain(smooth, rows), smooth["by"].first, smooth["by.level"].first
        if by == "NA":
            return basis
        values = _values(by, rows)
        factor = as_numbers(values) if level is None else as_labels(values) == level
        return np.asarray(basis * factor[:, None])

    return _mapped(plain, data, stored, smooth["label"].first)
