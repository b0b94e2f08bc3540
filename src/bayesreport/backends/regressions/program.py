"""A Stan program, with its data, for a regression under given priors.

Only generated names and numbers go into it, and nothing that the author wrote.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesreport.backends.regressions.likelihood_code import LikelihoodCode
from bayesreport.errors import NotDerivable
from bayesreport.model.description import Model, Prior
from bayesreport.model.families import FAMILIES, support
from bayesreport.model.regression import Deviation, Predictor, Response, Rows
from bayesreport.reasons import Reason
from bayesreport.regression.density import bounds_of, fixed_value, numbers_of
from bayesreport.regression.design import loadings, matrix
from bayesreport.regression.links import LINKS
from bayesreport.regression.parameters import Free, Parameters, centring

_MASSES = ("zi", "hu", "zoi", "coi")


def _vector(names: list[str]) -> str:
    return f"[{', '.join(names)}]'"


def _require_restatable(prior: Prior, free: Free) -> None:
    kinds = {
        "correlation": ("lkj_corr", "lkj_corr_cholesky", "flat"),
        "simplex": ("dirichlet", "flat"),
    }
    joint = prior.family in FAMILIES and FAMILIES[prior.family].support == "joint"
    known = prior.family in kinds.get(
        free.kind, ("decov", "flat") if joint else (*FAMILIES, "flat")
    )
    fixed = prior.fixed and free.kind == "scalar"
    if prior.rotated or prior.approximated or prior.level != "top" or not (known or fixed):
        raise NotDerivable(Reason("not_restatable", prior.parameter))
    fixed_value(prior) if fixed else (numbers_of(prior), bounds_of(prior))


def obstacle(parameters: Parameters, model: Model) -> Reason | None:
    """Why the model cannot be sampled again."""
    try:
        for free in parameters.free.values():
            for prior in free.priors(model):
                _require_restatable(prior, free)
    except NotDerivable as refusal:
        return refusal.reason
    return None


class Program:
    """`code` and `data` are ready once it is made."""

    def __init__(
        self, parameters: Parameters, model: Model, rows: "Rows | None" = None, last: str = ""
    ) -> None:
        """`rows` take the place of the fitted ones, and `last` is one more statement."""
        if reason := obstacle(parameters, model):
            raise NotDerivable(reason)
        self._parameters, self._model, self._regression = parameters, model, parameters.regression
        self._rows = self._regression.data if rows is None else rows
        self._data: dict[str, Any] = {}
        self._locals: list[str] = []
        self._fixed: list[str] = []
        self._scaled: dict[str, str] = {}
        declared = [
            each for key, free in parameters.free.items() for each in self._declared(key, free)
        ]
        priors = [each for key, free in parameters.free.items() for each in self._priors(key, free)]
        likelihood = list(self._likelihood())
        body = "\n".join([*self._locals, *priors, *likelihood, *filter(None, [last])])
        used = set(re.findall(r"\bd\d+\b", body))
        self.data = {name: each for name, each in self._data.items() if name in used}
        blocks = {
            "data": "\n".join(f"{_type_of(each)} {name};" for name, each in self.data.items()),
            "parameters": "\n".join(declared),
            "transformed parameters": "\n".join(self._fixed),
            "model": body,
        }
        self.code = "".join(f"{name} {{\n{text}\n}}\n" for name, text in blocks.items() if text)

    def _add(self, values: Any) -> str:
        self._data[name := f"d{len(self._data) + 1}"] = np.array(values)
        return name

    def _local(self, kind: str, value: str) -> str:
        self._locals.append(f"{kind} {(name := f'v{len(self._locals) + 1}')} = {value};")
        return name

    def _key(self, quantity: str) -> str:
        return self._parameters.keys[quantity]

    def _declared(self, key: str, free: Free) -> Iterator[str]:
        size, rows = len(free.quantities), len(free.sds)
        if free.kind == "standard":
            yield (
                f"matrix[{rows}, {size // rows}] {key};" if free.pairs else f"vector[{size}] {key};"
            )
        elif free.kind == "correlation":
            yield f"cholesky_factor_corr[{max(j for _, j in free.pairs) + 1}] {key};"
        elif free.kind != "scalar":
            yield f"{free.kind}[{size}] {key};"
        elif (prior := free.priors(self._model)[0]).fixed:
            self._fixed.append(f"real {key} = {fixed_value(prior)!r};")
        else:
            (lower, upper), (low, high) = bounds_of(prior), support(prior)
            sides = {
                "lower": low if lower is None else max(lower, low),
                "upper": high if upper is None else min(upper, high),
            }
            stated = ", ".join(f"{k}={float(v)!r}" for k, v in sides.items() if np.isfinite(v))
            yield f"real<{stated}> {key};" if stated else f"real {key};"

    def _priors(self, key: str, free: Free) -> Iterator[str]:
        if free.kind == "standard":
            yield f"{f'to_vector({key})' if free.pairs else key} ~ std_normal();"
        for place, prior in enumerate(free.priors(self._model)):
            if prior.fixed or prior.family == "flat":
                continue
            values, family = [repr(each) for each in numbers_of(prior)], prior.family
            unit = self._key(prior.relative_to) if prior.relative_to else None
            if family == "decov":
                yield from [self._decov(prior, unit or "1.0")] * (
                    free.quantities == prior.covers[:1]
                )
            elif free.kind == "simplex":
                each = values * (len(free.quantities) // len(values))
                yield f"{key} ~ dirichlet({_vector(each)});"
            elif unit:
                listed = ", ".join(values)
                yield f"target += {family}_lpdf({key} / {unit} | {listed}) - log({unit});"
            else:
                family = "lkj_corr_cholesky" if free.kind == "correlation" else family
                subject = f"{key}[{place + 1}]" if free.kind == "ordered" else key
                yield f"{subject} ~ {family}({', '.join(values)});"

    def _decov(self, prior: Prior, unit: str) -> str:
        """The SDs' density, when their root mean square is gamma and their shares Dirichlet."""
        (shape, scale, concentration), count = numbers_of(prior), len(prior.covers)
        sds = self._local(
            f"vector[{count}]", f"{_vector([*map(self._key, prior.covers)])} / {unit}"
        )
        size = self._local("real", f"sqrt(dot_self({sds}) / {count}) / {scale!r}")
        return (
            f"target += {shape - 2 * count * concentration!r} * log({size}) - {size}"
            f" + {2 * concentration - 1!r} * sum(log({sds})) - {count} * log({unit});"
        )

    def _by_group(self, deviation: Deviation) -> str:
        """Its value in each group."""
        key = self._key(deviation.quantities[0])
        free, levels = self._parameters.free[key], len(deviation.quantities)
        if not free.pairs:
            return self._local(f"vector[{levels}]", f"{self._key(deviation.sd)} * {key}")
        if key not in self._scaled:
            factor, sds = self._key(next(iter(free.pairs.values()))), [*map(self._key, free.sds)]
            value = f"(diag_pre_multiply({_vector(sds)}, {factor}) * {key})'"
            self._scaled[key] = self._local(f"matrix[{levels}, {len(sds)}]", value)
        return self._local(
            f"vector[{levels}]", f"col({self._scaled[key]}, {free.sds.index(deviation.sd) + 1})"
        )

    def _terms(self, response: Response, predictor: Predictor, rows: Rows) -> Iterator[str]:
        means = centring(response, predictor, self._regression)
        if plain := [each for each in predictor.coefficients if not each.monotonic]:
            columns = matrix((c.column for c in plain), rows) - [
                means.get(c.quantity, 0) for c in plain
            ]
            yield f"{self._add(columns)} * {_vector([self._key(c.quantity) for c in plain])}"
        for each in (each for each in predictor.coefficients if each.monotonic):
            factors = [
                f"{self._key(each.quantity)} * {self._add(matrix([each.column], rows)[:, 0])}"
            ]
            for step in each.monotonic:
                climbed = len(step.shares) * (
                    step.steps(rows)[:, None] > np.arange(len(step.shares))
                )
                factors.append(
                    f"({self._add(climbed.astype(float))} * {self._key(step.shares[0])})"
                )
            yield " .* ".join(factors)
        for smooth in predictor.smooths:
            sizes = np.cumsum([len(smooth.unpenalised), *map(len, smooth.penalised.values())])
            first, *rest = np.split(smooth.basis(rows), sizes[:-1], axis=1)
            if smooth.unpenalised:
                yield f"{self._add(first)} * {_vector([*map(self._key, smooth.unpenalised)])}"
            for basis, (sd, names) in zip(rest, smooth.penalised.items(), strict=True):
                yield f"{self._add(basis)} * ({self._key(sd)} * {self._key(names[0])})"
        for deviation in predictor.deviations:
            values, members = self._by_group(deviation), deviation.grouping.members(rows)
            for places, by in zip(members.T, loadings(deviation, rows).T, strict=True):
                factor = "" if (by == 1).all() else f" .* {self._add(by)}"
                yield f"{values}[{self._add(places + 1)}]{factor}"
        if predictor.offset:
            yield self._add(predictor.offset(rows))

    def _named(self, response: Response, rows: Rows) -> tuple[dict[str, str], dict[str, str], str]:
        """The parameters that are vectors, those that are not, and the mean's predictor."""
        kind, vectors, scalars, linear = f"vector[{len(rows)}]", {}, {}, {}
        for name, each in response.parameters.items():
            if isinstance(each, Predictor):
                terms = (
                    " + ".join(self._terms(response, each, rows)) or f"rep_vector(0, {len(rows)})"
                )
                vectors[name] = linear[name] = self._local(kind, terms)
                if each.link != "identity" and not (response.thresholds and name == "mu"):
                    vectors[name] = self._local(kind, LINKS[each.link].stan % linear[name])
                continue
            scalars[name] = self._key(each) if isinstance(each, str) else repr(each)
            if name in _MASSES:
                vectors[name] = self._local(kind, f"rep_vector({scalars[name]}, {len(rows)})")
        if response.errors:
            variances, own = self._add(response.errors(rows) ** 2), (scalars | vectors)["sigma"]
            vectors["sigma"] = self._local(kind, f"sqrt({variances} + square({own}))")
        return vectors, scalars, linear.get("mu", "")

    def _likelihood(self) -> Iterator[str]:
        if self._regression.residual_correlations:
            yield self._jointly()
            return
        for response in self._regression.responses:
            rows = response.own(self._rows)
            vectors, scalars, linear = self._named(response, rows)
            ordered = response.family == "cumulative"
            cuts = [
                self._key(q) + f"[{k + 1}]" * ordered for k, q in enumerate(response.thresholds)
            ]
            yield from LikelihoodCode(response, rows, self._add, vectors, scalars).statements(
                linear, cuts
            )

    def _jointly(self) -> str:
        rows, count, residuals, volumes = (
            self._rows,
            len(self._regression.responses),
            [],
            [],
        )
        for response in self._regression.responses:
            vectors, scalars, _ = self._named(response, rows)
            p = scalars | vectors
            residuals.append(
                f"(({self._add(response.observed(rows))} - {p['mu']}) ./ {p['sigma']})'"
            )
            volumes.append(
                f"sum(log({p['sigma']}))"
                if "sigma" in vectors
                else f"{len(rows)} * log({p['sigma']})"
            )
        factor = self._key(next(iter(self._regression.residual_correlations.values())))
        volumes.append(f"{len(rows)} * sum(log(diagonal({factor})))")
        distances = f"columns_dot_self(mdivide_left_tri_low({factor}, [{', '.join(residuals)}]))"
        kernel = f"-sum({distances}) / 2"
        if nu := p.get("nu"):
            constant = f"lgamma(({nu} + {count}) / 2) - lgamma({nu} / 2) - {count / 2} * log({nu})"
            tails = f"sum(log1p({distances} / {nu}))"
            kernel = f"{len(rows)} * ({constant}) - ({nu} + {count}) / 2 * {tails}"
        return f"target += {kernel} - {' - '.join(volumes)};"


def _type_of(values: Any) -> str:
    sizes = ", ".join(map(str, values.shape))
    if values.dtype.kind in "iu":
        return f"array[{sizes}] int"
    return f"vector[{sizes}]" if values.ndim == 1 else f"matrix[{sizes}]"
