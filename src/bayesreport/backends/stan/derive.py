"""Pointwise log-likelihoods, log priors and replicated outcomes for existing draws."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesreport.backends.stan import engine
from bayesreport.backends.stan.constants import Data
from bayesreport.backends.stan.data import to_json
from bayesreport.backends.stan.engine import Values
from bayesreport.backends.stan.rewrite import Product, Rewrite, jacobian_only
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import NotDerivable
from bayesreport.language.printer import show_program
from bayesreport.model.families import FAMILIES
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats, Ints, spread_out
from bayesreport.workers import Workers

_CHUNK_VALUES = 4_000_000
_DOUBLE_VALUES = 25_000_000
"""Beyond this many values, results are kept in single precision."""
_CHECKED_DRAWS = 12


def take(values: Values, rows: Ints | slice) -> dict[str, Floats]:
    """Some of the draws."""
    return {name: array[rows] for name, array in values.items()}


def count_draws(values: Values) -> int:
    """How many draws there are."""
    return len(next(iter(values.values())))


@dataclass(frozen=True)
class Terms:
    """Each outcome's log-likelihood (observation, draw), and each parameter's log prior."""

    log_lik: dict[str, Floats]
    log_prior: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Deriver:
    """Runs rewritten programs on draws of the parameters, shaped (draw, ...)."""

    stan: StanModel
    values: Values
    workers: Workers
    other_data: Data | None = None
    """In place of the program's own."""

    @cached_property
    def data(self) -> str:
        """The data, as the engine takes them."""
        return to_json(self.other_data or self.stan.data)

    @cached_property
    def _few(self) -> Values:
        return take(self.values, spread_out(count_draws(self.values), _CHECKED_DRAWS))

    def _generate(self, rewrite: Rewrite, values: Values) -> Floats:
        return self.workers.evaluate(engine.generate, rewrite.code(), self.data, values).result()

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of terms in each outcome's likelihood."""
        if doubts := self.stan.unclassified:
            raise NotDerivable(Reason("unclassified_statement", doubts[0].text))
        if not self.stan.outcomes:
            raise NotDerivable(Reason("no_likelihood"))
        counts = self._generate(
            Rewrite(self.stan, "count", dict.fromkeys(self.stan.outcomes, 0)), self._few
        )
        counts = counts[np.isfinite(counts).all(axis=1)]
        if (counts != counts[0]).any():
            raise NotDerivable(Reason("terms_vary"))
        return {name: int(n) for name, n in zip(self.stan.outcomes, counts[0], strict=True) if n}

    def _chunks(
        self, rewrite: Rewrite, values: Values, width: int, seed: int
    ) -> Iterator[tuple[slice, Floats]]:
        """Results a few million values at a time, with no more waiting than there are workers."""
        total, code = count_draws(values), rewrite.code()
        # The chunks fix the random numbers, so their size must not depend on the machine.
        step = max(1, min(1000, _CHUNK_VALUES // max(width, 1)))
        blocks = [slice(start, start + step) for start in range(0, total, step)]
        batch = self.workers.count if total * width > 1_000_000 else 1
        for first in range(0, len(blocks), batch):
            futures = [
                (
                    block,
                    self.workers.evaluate(
                        engine.generate, code, self.data, take(values, block), seed + block.start
                    ),
                )
                for block in blocks[first : first + batch]
            ]
            while futures:
                block, future = futures.pop(0)
                yield block, future.result()

    def terms(self) -> Terms:
        """The terms for every draw, once they are shown to add up to the program's own density."""
        rewrite = Rewrite(self.stan, "log_lik", self.sizes)
        self.dropped_constant()
        total, width = count_draws(self.values), sum(self.sizes.values())
        pointwise = np.empty(
            (width, total), float if width * total <= _DOUBLE_VALUES else np.float32
        )
        priors = np.empty((len(rewrite.prior_groups), total))
        for block, rows in self._chunks(rewrite, self.values, width, 1):
            pointwise[:, block], priors[:, block] = rows[:, :width].T, rows[:, width:].T
        split = np.split(pointwise, np.cumsum(list(self.sizes.values()))[:-1])
        return Terms(
            dict(zip(self.sizes, split, strict=False)),
            dict(zip(rewrite.prior_groups, priors, strict=True)),
        )

    def dropped_constant(self) -> float:
        """By how much the terms exceed the program's own density. It must be the same
        at each draw."""
        rewrite = Rewrite(self.stan, "log_lik", self.sizes)
        program = replace(self.stan.program, generated_quantities=())
        whole, jacobian = (
            self.workers.evaluate(engine.evaluate, code, self.data, self._few).result().log_density
            for code in (show_program(program), jacobian_only(program))
        )
        parts = self._generate(rewrite, self._few)
        usable = np.isfinite(whole - jacobian)
        gaps = (whole - jacobian - parts.sum(axis=1))[usable]
        size = np.abs(parts[usable]).sum(axis=1).max(initial=0)
        slack = 1e-6 + 1e-9 * size
        slack += (0.1 + 1e-3 * size) * self.stan.uses_solver
        if len(gaps) < min(2, len(whole)) or not np.ptp(gaps) <= slack:
            raise NotDerivable(Reason("terms_do_not_add_up"))
        return -float(np.median(gaps))

    def expected(self, outcome: str, rows: int, categories: int) -> Iterator[Floats]:
        """Some draws at a time, shaped (category, row, draw)."""
        width = rows * max(1, categories)
        rewrite = Rewrite(self.stan, "expected", {outcome: width}, (1, categories))
        for _, found in self._chunks(rewrite, self.values, width, 1):
            yield found.reshape(len(found), rows, -1).T

    def _for(self, outcome: str, product: Product) -> Rewrite:
        return Rewrite(self.stan, product, {outcome: self.sizes[outcome]})

    def observed(self, outcome: str) -> Floats:
        """An outcome's values, in the order of its terms."""
        terms = self.stan.outcomes[outcome]
        if len(terms) == 1 and terms[0].density and not terms[0].guards:
            known = self.stan.constants.value(terms[0].density.subject)
            if np.shape(known) == (self.sizes[outcome],):
                return np.asarray(known, dtype=float)
        rows = self._generate(self._for(outcome, "observed"), self._few)
        return np.asarray(rows[np.isfinite(rows).sum(axis=1).argmax()])

    def support(self, outcome: str, trust_rng: bool = True) -> tuple[int, int | None]:
        """A range over which the probabilities of a user's discrete density sum to 1.

        With `trust_rng`, a density that has its own generator need not be enumerated.
        """
        terms = self.stan.outcomes[outcome]
        audit = replace(self._for(outcome, "mass"), trust_rng=trust_rng)
        audit.code()  # Refuses at once what cannot be simulated at all.
        if all(
            t.kind == "likelihood" and t.density and t.density.family in FAMILIES for t in terms
        ):
            return 0, None
        largest = int(min(np.nan_to_num(self.observed(outcome)).max(), 1e9))
        for support in itertools.product((0, 1), (largest, None) if 0 < largest <= 30 else (None,)):
            try:
                mass = self._generate(replace(audit, support=support), take(self._few, slice(3)))
            except NotDerivable:
                continue
            if (np.abs(mass - 1) < 1e-5).all() and not self._overshoots(
                replace(audit, support=support)
            ):
                return support
        raise NotDerivable(Reason("not_a_distribution"))

    def _overshoots(self, audit: Rewrite) -> bool:
        """An endless sum is stopped when it reaches 1, and may have had further to go."""
        if audit.support[1] is not None:
            return False
        try:
            mass = self._generate(replace(audit, beyond=3), take(self._few, slice(3)))
        except NotDerivable:
            return False  # The density refuses values past the end of its support.
        return bool((mass > 1 + 1e-5).any())

    def replicates(self, outcome: str, count: int, seed: int) -> Floats:
        """Simulated values (observation, replicate), from `count` evenly spaced draws."""
        values = take(self.values, spread_out(count_draws(self.values), count))
        width, total = self.sizes[outcome], count_draws(values)
        result = np.empty(
            (width, total), float if width * total <= _DOUBLE_VALUES // 4 else np.float32
        )
        rewrite = replace(self._for(outcome, "replicate"), support=self.support(outcome))
        for block, rows in self._chunks(rewrite, values, width, seed):
            with np.errstate(over="ignore"):
                result[:, block] = rows.T
        return result
