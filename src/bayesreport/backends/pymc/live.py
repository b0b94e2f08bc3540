"""A live PyMC model beside its fit. The user's model and draws are never changed."""

import logging
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import cloudpickle
import pymc as pm
import xarray as xr

from bayesreport.backends.arviz.reader import groups_of
from bayesreport.backends.pymc.describe import describe
from bayesreport.backends.pymc.evaluation import Values
from bayesreport.backends.pymc.graph import constant
from bayesreport.backends.pymc.groups import groupings
from bayesreport.backends.pymc.likelihoods import has_known_errors
from bayesreport.backends.pymc.storage import Storage
from bayesreport.backends.pymc.variants import Replacements, with_priors
from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Fit
from bayesreport.jobs.sampling import Sampling
from bayesreport.reasons import Reason
from bayesreport.workers import in_worker

_LONGEST_MESSAGE = 160


@contextmanager
def quietly() -> Iterator[None]:
    """Without PyMC's messages, and with its failures as reasons."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except NotDerivable:
        raise
    except Exception as error:  # PyMC and PyTensor raise errors of every kind.
        # What follows the first sentence may hold data, and a path may name its owner.
        said = re.split(r"\n|\. ", str(error).strip())[0].rstrip(".: ")
        fit_to_print = 0 < len(said) <= _LONGEST_MESSAGE and not set(said) & set("/\\")
        kind = type(error).__name__
        raise NotDerivable(
            Reason("pymc_said", kind, said) if fit_to_print else Reason("pymc_stopped", kind)
        ) from None
    finally:
        logger.setLevel(level)


@dataclass(frozen=True)
class PymcModel:
    """A `pymc.Model`, and how a fit stores its variables."""

    graph: Any
    storage: Storage = field(default_factory=Storage)

    def __reduce__(self) -> tuple[Any, ...]:
        # The workers' own pickler cannot take the methods that PyMC adds to a model.
        return _revive, (cloudpickle.dumps(self.graph), self.storage)

    def described(self, fit: Fit) -> Fit:
        """The fit with its priors, likelihood, equations and groupings."""
        return replace(
            fit,
            model=describe(self.graph, fit),
            groupings={**fit.groupings, **groupings(self.graph, fit)},
            known_errors=any(map(has_known_errors, self.graph.observed_RVs)),
        )

    def _array(self, posterior: xr.Dataset, name: str) -> Any:
        array, own = posterior[name], self.graph.named_vars_to_dims.get(name, ())
        order = own if set(own) == set(array.dims) - {"chain", "draw"} else (...,)
        return array.transpose("chain", "draw", *order).to_numpy()

    def missing(self, posterior: xr.Dataset) -> tuple[str, ...]:
        """The parameters that the draws lack, or have at another size."""
        model, lacking = self.graph, []
        if any(hasattr(rv.type, "dims") for rv in model.basic_RVs):
            raise NotDerivable(Reason("pymc_dims"))
        for rv in model.free_RVs:
            name = self.storage.offsets.get(rv.name, (rv.name,))[0]
            sizes = list(rv.type.shape)
            for axis, dimension in enumerate(model.named_vars_to_dims.get(rv.name, ())):
                if (length := dimension and constant(model.dim_lengths[dimension])) is not None:
                    sizes[axis] = sizes[axis] or int(length)
            shape = self._array(posterior, name).shape[2:] if name in posterior else None
            if (
                shape is None
                or len(shape) != len(sizes)
                or any(size not in (None, n) for size, n in zip(sizes, shape, strict=True))
            ):
                lacking.append(name)
        return tuple(lacking)

    def values(self, posterior: xr.Dataset) -> Values:
        """The draws of the free variables, as the sampler had them."""
        sampled = self.storage.sampled(posterior)
        return {rv.name: self._array(sampled, rv.name) for rv in self.graph.free_RVs}

    def under(self, replacements: Replacements) -> "PymcModel":
        """A copy with other priors."""
        return PymcModel(with_priors(self.graph, replacements), self.storage)

    def sample(self, settings: Sampling, kept: Mapping[str, Any]) -> dict[str, xr.Dataset]:
        """A fit's groups. PyMC's own sampler is named, so that the settings are the ones stated."""
        model = self.graph
        nuts = {"target_accept": settings.target_accept, "max_treedepth": settings.max_depth}
        names = [rv.name for rv in model.free_RVs]
        total = settings.warmup + settings.draws

        def tell(draw: Any, **_: Any) -> None:
            if (draw.draw_idx + 1) % 100 == 0 and in_worker():
                print(f"Chain {draw.chain + 1} Iteration: {draw.draw_idx + 1} / {total}")

        result = pm.sample(
            settings.draws,
            tune=settings.warmup,
            chains=settings.chains,
            random_seed=settings.seed,
            cores=1,
            model=model,
            var_names=names + [each.name for each in model.deterministics if each.name in kept],
            nuts_sampler="pymc",
            progressbar=False,
            callback=tell,
            compute_convergence_checks=False,
            **({"nuts": nuts} if model.continuous_value_vars else {}),
        )
        groups = groups_of(result)
        return groups | {"posterior": self._as_kept(groups["posterior"], kept)}

    def prior_draws(self, count: int, seed: int, kept: Mapping[str, Any]) -> dict[str, xr.Dataset]:
        """Draws from the priors as a posterior group, with the outcomes simulated from them."""
        groups = groups_of(pm.sample_prior_predictive(count, model=self.graph, random_seed=seed))
        return groups | {"posterior": self._as_kept(groups["prior"], kept)}

    def _as_kept(self, draws: xr.Dataset, kept: Mapping[str, Any]) -> xr.Dataset:
        """The main fit's variables, with its order of dimensions."""
        stored = self.storage.stored(draws)
        stored = stored[[name for name in stored.data_vars if name in kept]]
        for name, order in kept.items():
            if name in stored and set(stored[name].dims) == {"chain", "draw", *order}:
                stored[name] = stored[name].transpose("chain", "draw", *order)
        return stored


def _revive(graph: bytes, storage: Storage) -> PymcModel:
    return PymcModel(cloudpickle.loads(graph), storage)
