"""Derived quantities: formulas in Stan's syntax, evaluated over the draws by walking their tree."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.language.operators import ARITHMETIC, FUNCTIONS, PREFIXES
from bayesreport.language.parser import parse_expression
from bayesreport.language.printer import show
from bayesreport.language.syntax import Expr
from bayesreport.names import suggestion
from bayesreport.stats.arrays import Floats

_REDUCTIONS: dict[str, Any] = {"mean": np.mean, "sum": np.sum, "min": np.min, "max": np.max}
_REDUCTIONS["sd"] = lambda x, axis: np.std(x, axis=axis, ddof=1)
_OTHERS = ("Phi", "normal_rng", "new_group", "q")


@dataclass(frozen=True)
class Value:
    """An array whose last two axes are chain and draw, and the levels along the others."""

    array: Floats
    axes: tuple[tuple[str, ...], ...] = ()


class Formula:
    """One formula, evaluated on one fit. Its random numbers depend on its name alone."""

    def __init__(
        self,
        fit: Fit,
        where: str,
        earlier: Mapping[str, Value] | None = None,
        factor: Callable[[str], float] | None = None,
    ) -> None:
        """`factor` gives what each quantity is to be multiplied by."""
        self._fit, self._where, self._earlier, self._factor = fit, where, earlier or {}, factor
        self._shape = (fit.posterior.chains, fit.posterior.length)
        self._rng = np.random.default_rng(zlib.crc32(where.encode()))

    def evaluate(self, text: str) -> Value:
        """The value for every draw."""
        expr = parse_expression(text, self._where)
        try:
            with np.errstate(all="ignore"):
                value = self._value(expr)
        except (TypeError, ValueError, IndexError):
            raise self._error("the number or the sizes of some arguments do not fit") from None
        shape = (*map(len, value.axes), *self._shape)
        return Value(np.broadcast_to(value.array, shape).astype(float), value.axes)

    def _error(self, cause: str) -> ReportError:
        return ReportError(f"{self._where}: {cause}{'' if cause.endswith('?') else '.'}")

    def _variable(self, name: str) -> Value:
        draws = self._fit.posterior
        if self._factor and (names := draws.expand(name)):
            factors = np.array([self._factor(each) for each in names])[:, None, None]
            keys = (draws.keys[draws.positions[each]] for each in names)
            draws = Draws.of(keys, factors * draws.stack(names))
        if name in self._earlier:
            return self._earlier[name]
        if name in draws:
            return Value(draws[name])
        if name not in draws.variables:
            hint = suggestion(name, [*draws.variables, *self._earlier])
            raise self._error(f"{name} is not a quantity of the fit{hint and f'.{hint}'}")
        named = self._fit.levels.get(name) or [None] * 9
        axes = tuple(
            levels or tuple(own) for own, levels in zip(draws.axes(name), named, strict=False)
        )
        return Value(draws.array(name), axes)

    def _place(self, index: Expr, levels: tuple[str, ...], variable: str) -> int:
        """A level's name or, failing that, its position from 1."""
        text = show(index).strip('"')
        if text in levels and not (
            text.isdigit() and variable in self._fit.levels and index.text == text
        ):
            return levels.index(text)
        if text.isdigit() and 1 <= int(text) <= len(levels) and levels[0] != "0":
            return int(text) - 1
        raise self._error(f"{variable} has no element {text}. It has {', '.join(levels[:8])}")

    def _value(self, expr: Expr) -> Value:
        if expr.op == "name":
            return self._variable(expr.text)
        if expr.op == "literal":
            return Value(np.full((1, 1), float(expr.text)))
        if expr.op == "index":
            base, indices = self._value(expr.args[0]), expr.args[1:]
            if len(indices) > len(base.axes):
                raise self._error(f"{show(expr)} has too many indices")
            places = [
                (
                    slice(None)
                    if show(index) == ":"
                    else self._place(index, levels, show(expr.args[0]))
                )
                for index, levels in zip(indices, base.axes, strict=False)
            ]
            kept = [
                a
                for i, a in enumerate(base.axes)
                if i >= len(places) or isinstance(places[i], slice)
            ]
            return Value(base.array[tuple(places)], tuple(kept))
        if expr.op == "call" and expr.text == "q" and len(expr.args) == 1:
            return self._variable(expr.args[0].text.strip('"'))
        args = [self._value(arg) for arg in expr.args]
        if expr.op == "call" and expr.text in _REDUCTIONS and len(args) == 1:
            return Value(
                _REDUCTIONS[expr.text](args[0].array, axis=tuple(range(len(args[0].axes))))
            )
        if expr.op == "call" and expr.text == "new_group" and 1 <= len(args) <= 2:
            return self._new_group(*args)
        shapes = {arg.axes for arg in args if arg.axes}
        if len({tuple(map(len, axes)) for axes in shapes}) > 1:
            raise self._error(f"the parts of {show(expr)} have different sizes")
        axes = next((arg.axes for arg in args if arg.axes), ())
        result = self._operation(expr, axes, len(args))(*(arg.array for arg in args))
        return Value(np.asarray(result, dtype=float), axes)

    def _operation(self, expr: Expr, axes: tuple[tuple[str, ...], ...], count: int) -> Any:
        if expr.op == "prefix":
            return PREFIXES[expr.text]
        if expr.op in ARITHMETIC:
            return ARITHMETIC[expr.op]
        if expr.text == "normal_rng" and count == 2:
            return lambda mean, sd: (
                mean + sd * self._rng.normal(size=(*map(len, axes), *self._shape))
            )
        if expr.text == "Phi" and count == 1:
            from scipy.special import ndtr

            return ndtr
        # NumPy would take a spare argument as the place to write its result.
        if (
            expr.op == "call"
            and expr.text in FUNCTIONS
            and count == getattr(FUNCTIONS[expr.text], "nin", count)
        ):
            return FUNCTIONS[expr.text]
        known = ", ".join(sorted([*FUNCTIONS, *_REDUCTIONS, *_OTHERS]))
        raise self._error(f"{show(expr)} cannot be used in a formula. The functions are {known}")

    def _new_group(self, sd: Value, cholesky: Value | None = None) -> Value:
        noise = self._rng.normal(size=(*map(len, sd.axes), *self._shape))
        if cholesky is not None:
            noise = np.einsum("ijcd,jcd->icd", cholesky.array, noise)
        return Value(sd.array * noise, sd.axes)


def with_formulas(fit: Fit, formulas: Mapping[str, str]) -> Fit:
    """The fit with a quantity for each formula. A formula may use those before it."""
    values: dict[str, Value] = {}
    for name, text in formulas.items():
        if name in fit.posterior.variables:
            raise ReportError(f"[quantities.{name}] has a formula, but the fit already has {name}.")
        values[name] = Formula(fit, f"The formula of {name}", values).evaluate(text)
    if not values:
        return fit
    arrays = {name: np.moveaxis(value.array, (-2, -1), (0, 1)) for name, value in values.items()}
    derived = Draws.from_arrays(arrays, {name: value.axes for name, value in values.items()})
    return replace(fit, posterior=fit.posterior.extended(derived))
