"""A PyTensor graph as an expression. Only forms that are known to print truly are written."""

from functools import reduce
from itertools import count
from typing import Any

import numpy as np

from bayesreport.backends.pymc.graph import constant, operation, single
from bayesreport.language import syntax as s
from bayesreport.language.syntax import Expr
from bayesreport.model import latex

_OPERATORS = {"Add": "+", "Sub": "-", "Mul": "*", "TrueDiv": "/", "Pow": "^"}
_FUNCTIONS = {"Exp": "exp", "Log": "log", "Sqrt": "sqrt", "Sigmoid": "inv_logit"}
_FUNCTIONS |= {"Sqr": "square", "Abs": "abs", "Tanh": "tanh", "Sin": "sin", "Cos": "cos"}
_TRANSPARENT = ("ViewOp", "SpecifyShape", "Identity", "CheckParameterValue")
_DEEPEST = 60


class _NoShortForm(Exception):
    pass


def _wide(variable: Any) -> bool:
    return not all(variable.type.broadcastable)


def _unchanged(variable: Any) -> bool:
    """Whether an operation leaves every value, and which axis is which, as they were."""
    kind, source = operation(variable), variable.owner.inputs[0]
    if kind == "DimShuffle":
        order = list(variable.owner.op.new_order)
        axes = [axis for axis in order if axis != "x"]
        return not _wide(source) or (order[len(order) - len(axes) :] == sorted(axes))
    if kind == "Cast":
        return bool(variable.dtype.startswith("float") or not source.dtype.startswith("float"))
    return kind in _TRANSPARENT


class Writer:
    """Arrays that the model does not name get names of their own, if `naming` allows it."""

    def __init__(self, model: Any, naming: bool = False) -> None:
        self.model, self.naming = model, naming
        self.named = set(model.named_vars.values())
        self.unnamed: dict[tuple[object, ...], str] = {}

    def __call__(self, variable: Any, expand: bool = False) -> Expr | None:
        """With `expand`, a named variable's definition. None where there is no short form."""
        try:
            return self._made(variable, 0) if expand else self._written(variable, 0)
        except _NoShortForm:
            return None

    def _written(self, variable: Any, depth: int, letter: str = "x") -> Expr:
        if variable in self.named:
            return s.name(variable.name)
        if depth > _DEEPEST or not hasattr(variable, "ndim"):
            raise _NoShortForm
        if (value := single(variable)) is not None and np.isfinite(value):
            return s.number(value)
        try:
            return self._made(variable, depth, letter)
        except _NoShortForm:
            values = constant(variable) if self.naming else None
            if values is None or values.dtype.kind not in "biuf" or values.size < 2:
                raise
            return self._name(values, letter)

    def _name(self, values: Any, letter: str) -> Expr:
        taken = {latex.symbol(name) for name in (*self.model.named_vars, *self.unnamed.values())}
        free = (f"{letter}_{i}" for i in count(1) if latex.symbol(f"{letter}_{i}") not in taken)
        content = (values.shape, values.astype(float).tobytes())
        return s.name(self.unnamed.setdefault(content, next(free)))

    def _made(self, variable: Any, depth: int, letter: str = "x") -> Expr:
        if variable.owner is None or not variable.owner.inputs:
            raise _NoShortForm
        kind, inputs = operation(variable), variable.owner.inputs

        def part(each: Any, letter: str = "x") -> Expr:
            return self._written(each, depth + 1, letter)

        if _unchanged(variable):
            return part(inputs[0], letter)
        if kind in _OPERATORS:
            sign = ".*" if kind == "Mul" and sum(map(_wide, inputs)) > 1 else _OPERATORS[kind]
            parts = [part(each) for each in inputs]
            parts = [each for each in parts if sign != "+" or each != s.number(0.0)] or parts[:1]
            # Without brackets, a / b c would read as a / (b c).
            parts = [Expr("(", (p,)) if p.op == "/" and kind == "Mul" else p for p in parts]
            return reduce(lambda a, b: Expr(sign, (a, b)), parts)
        if kind == "Neg":
            return Expr("prefix", (part(inputs[0]),), "-")
        if kind in _FUNCTIONS:
            return s.call(_FUNCTIONS[kind], part(inputs[0]))
        if kind in ("Dot", "MatMul") and inputs[0].ndim == 2 and not inputs[0].broadcastable[0]:
            right = inputs[1]
            if operation(right) == "DimShuffle" and list(right.owner.op.new_order) == [0, "x"]:
                right = right.owner.inputs[0]
            if "literal" not in {(a := part(inputs[0])).op, (b := part(right)).op}:
                return Expr("*", (a, b))
        if len(inputs) == 2 and inputs[0] in self.named and inputs[0].ndim == 1:
            if kind.startswith("AdvancedSubtensor") and inputs[1].dtype != "bool":
                if (index := part(inputs[1], "g")).op == "name":
                    return Expr("index", (part(inputs[0]), index))
            elif kind == "Subtensor" and variable.ndim == 0:
                return Expr("index", (part(inputs[0]), self._label(*inputs)))
        raise _NoShortForm

    def _label(self, vector: Any, index: Any) -> Expr:
        """An element goes by the same label as in the tables."""
        position = single(index)
        (dimension,) = self.model.named_vars_to_dims.get(vector.name) or (None,)
        labels = self.model.coords.get(dimension)
        if position is None or position < 0:
            raise _NoShortForm
        label = str(int(position) if labels is None else labels[int(position)])
        if not (label.isdigit() or label.isalpha()) or label in self.model.named_vars:
            raise _NoShortForm
        return s.name(label)
