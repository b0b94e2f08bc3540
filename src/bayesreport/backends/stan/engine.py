"""The embedded engine. This is the only module that calls `stanli`, and it runs in workers.

Values are dictionaries of arrays shaped (draw, ...), one for each variable.
"""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from bayesreport.backends.stan.workarounds import prepared
from bayesreport.errors import NotDerivable
from bayesreport.jobs.sampling import Sampling
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats
from bayesreport.workers import in_worker, parallel_chains

Values = Mapping[str, Floats]


class Unsupported(NotDerivable):
    """The engine lacks something that a valid program uses."""


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (RuntimeError, ValueError) as error:
        lines = [
            line.strip()
            for line in str(error).rpartition("-----\n")[2].splitlines()
            if line.strip()
        ]
        cause = " ".join(lines)
        kind = (
            Unsupported
            if re.search("unsupported|not supported|stanli compile", cause)
            else NotDerivable
        )
        raise kind(Reason("engine_stopped", cause[:240].rstrip("."))) from None


@lru_cache(maxsize=6)
def _load(code: str, data: str) -> Any:
    import stanli

    with _explained():
        return stanli.bridgestan_model(stan_code=prepared(code), data=data)


def _sampler(code: str, data: str, seed: int) -> Any:
    import stanli

    with _explained(), warnings.catch_warnings(record=True, action="always") as notes:
        model = stanli.Model(stan_code=prepared(code), data=data, seed=seed)
    for note in notes:
        if cause := re.search(
            r"failed at every probe point \((?:stanli \w+: )?(.*?)\), so", str(note.message)
        ):
            raise Unsupported(Reason("engine_stopped", cause[1][:240]))
    return model


def _matrix(names: list[str], values: Values) -> Floats:
    """The values as rows, in the order of Stan's flat names."""
    count = len(next(iter(values.values()))) if values else 1
    matrix = np.empty((count, len(names)))
    for column, name in enumerate(names):
        variable, *index = name.split(".")
        try:
            matrix[:, column] = values[variable].T[tuple(int(i) - 1 for i in index[::-1])]
        except (LookupError, ValueError):
            raise NotDerivable(Reason("tuple_parameter", variable)) from None
    return matrix


def generate(code: str, data: str, values: Values, seed: int = 1) -> Floats:
    """The generated quantities of a rewritten program, one row a draw, NaN where a draw fails."""
    model = _load(code, data)
    points, rng = _matrix(model.param_names(), values), model.new_rng(seed)
    if points.size:
        # The names run with the first index fastest, and an array's own values with the last.
        order = model.param_unconstrain(np.arange(points.shape[1], dtype=float))
        points = np.ascontiguousarray(points[:, order.astype(int)])
    skip, buffer = model.param_num(), np.empty(model.param_num(include_gq=True))
    if len(buffer) == skip:
        # stanli drops a block that it cannot run, and gives the cause only to its own `Model`.
        _sampler(code, data, seed)
    out = np.full((len(points), len(buffer) - skip), np.nan)
    failures: list[Exception] = []
    for row, point in zip(out, points, strict=True):
        try:
            model.param_constrain(point, include_gq=True, out=buffer, rng=rng)
            row[:] = buffer[skip:]
        except RuntimeError as error:
            failures.append(error)
    if failures and len(failures) == len(points):
        with _explained():
            raise failures[0]
    return out


@dataclass(frozen=True)
class Evaluation:
    """The log density with its Jacobian, and the stored variables that were asked for."""

    log_density: Floats
    points: Floats
    """The draws on the unconstrained scale."""
    names: list[str]
    outputs: Floats


def evaluate(code: str, data: str, values: Values, outputs: tuple[str, ...] = ()) -> Evaluation:
    """Evaluate a program at constrained values. A draw outside its support is NaN."""
    model = _load(code, data)
    draws = _matrix(model.param_names(), values)
    every = model.param_names(include_tp=True, include_gq=True) if outputs else []
    wanted = [i for i, name in enumerate(every) if name.partition(".")[0] in outputs]
    result = Evaluation(
        np.full(len(draws), np.nan),
        np.full((len(draws), model.param_unc_num()), np.nan),
        [every[i] for i in wanted],
        np.full((len(draws), len(wanted)), np.nan),
    )
    rng = model.new_rng(1)
    for i, draw in enumerate(draws):
        with suppress(RuntimeError):
            point = model.param_unconstrain(draw)
            result.points[i], result.log_density[i] = point, model.log_density(point)
            if wanted:
                result.outputs[i] = model.param_constrain(
                    point, include_tp=True, include_gq=True, rng=rng
                )[wanted]
    return result


def log_density(code: str, data: str, values: Values) -> Floats:
    """The log density alone."""
    return evaluate(code, data, values).log_density


def constrain(code: str, data: str, points: Floats) -> tuple[Values, Floats]:
    """The constrained values of unconstrained points, and their log densities."""
    model = _load(code, data)
    values, density = (
        np.full((len(points), model.param_num()), np.nan),
        np.full(len(points), -np.inf),
    )
    for i, point in enumerate(np.ascontiguousarray(points)):
        with suppress(RuntimeError):
            values[i], density[i] = model.param_constrain(point), model.log_density(point)
    return by_variable(model.param_names(), values), density


def by_variable(names: list[str], rows: Floats) -> dict[str, Floats]:
    """Gather columns under Stan's flat names, where the first index moves fastest."""
    columns: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        columns.setdefault(name.partition(".")[0], []).append(column)
    return {
        variable: rows[:, at].reshape(-1, *map(int, names[at[-1]].split(".")[1:]), order="F")
        for variable, at in columns.items()
    }


def sample(code: str, data: str, settings: Sampling) -> tuple[list[str], Floats]:
    """Column names, and values shaped (column, chain, draw)."""
    import stanli

    model = _sampler(code, data, settings.seed)
    with _explained():
        fit = model.sample(
            chains=settings.chains,
            seed=settings.seed,
            warmup=settings.warmup,
            samples=settings.draws * settings.thin,
            thin=settings.thin,
            delta=settings.target_accept,
            max_depth=settings.max_depth,
            refresh=100 * in_worker(),
            parallel_chains=parallel_chains(),
        )
    names = [*stanli.SAMPLER_COLUMNS, *fit.names]
    values = np.array([fit[name] for name in names]).reshape(len(names), settings.chains, -1)
    return names, values
