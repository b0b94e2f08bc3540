"""Between the variables that are sampled and those that a fit stores, which differ in Bambi."""

from dataclasses import dataclass, field
from typing import Any

import xarray as xr


@dataclass(frozen=True)
class Storage:
    """By default, the two are the same."""

    means: dict[str, dict[str, xr.DataArray]] = field(default_factory=dict)
    """For each centred intercept, the mean of each coefficient's columns."""
    offsets: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each standardised effect that is not stored, the effect and its SD."""

    def _shift(self, intercept: str, posterior: xr.Dataset) -> Any:
        terms = self.means[intercept].items()
        return sum((posterior[name] * mean).sum(mean.dims, skipna=False) for name, mean in terms)

    def sampled(self, posterior: xr.Dataset) -> xr.Dataset:
        """From what was stored."""
        centred = {name: posterior[name] + self._shift(name, posterior) for name in self.means}
        offsets = {name: posterior[u] / posterior[sd] for name, (u, sd) in self.offsets.items()}
        return posterior.assign(centred | offsets)

    def stored(self, posterior: xr.Dataset) -> xr.Dataset:
        """From what was sampled."""
        plain = {name: posterior[name] - self._shift(name, posterior) for name in self.means}
        return posterior.assign(plain).drop_vars(list(self.offsets), errors="ignore")
