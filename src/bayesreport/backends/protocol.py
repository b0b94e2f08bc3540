"""What a piece of software can offer. Each backend overrides what it has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from bayesreport.backends.refitter import Refitter
from bayesreport.errors import ReportError
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.layout import Layout
from bayesreport.fits.provenance import Consistency
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model
from bayesreport.project.distributions import Changes
from bayesreport.project.inputs import Inputs
from bayesreport.reasons import Gaps, Reason
from bayesreport.stats.arrays import Ints


@dataclass(frozen=True)
class Format:
    """A kind of file that holds draws."""

    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Sequence[Path]], Fit]
    siblings: Callable[[Path], Sequence[Path]] = lambda _: ()
    """The other files that are read with one."""
    whole: bool = False
    """One file is a whole fit, so that several files are several fits."""
    last_resort: bool = False
    """In a folder that has draws in another format, such a file is taken for something else."""


def suffixed(*suffixes: str) -> Callable[[Path], bool]:
    """Recognise a file by its name."""
    return lambda path: path.suffix.lower() in suffixes


def only_file(paths: Sequence[Path]) -> Path:
    """For a format in which one file is a whole fit."""
    if len(paths) > 1:
        raise ReportError(f"{paths[0]} and {paths[1]} each hold a whole fit. Give one of them.")
    return paths[0]


@dataclass(frozen=True)
class LoadedFit:
    """A fit with what its model adds, and the reasons for what could not be had."""

    fit: Fit
    provenance: Consistency | None = None
    gaps: Gaps = field(default_factory=dict)
    refitter: Refitter | None = None
    source: Draws | None = None
    """The draws as they were read or sampled."""
    model_file: Path | None = None
    lasting: bool = True
    """False where the gaps depend on this machine, so that another try might close them."""


@dataclass(frozen=True)
class SimulatedFits:
    """Data sets simulated from a model, each fitted by it."""

    truths: Draws
    varied: Draws
    """Draws in which every quantity varies, even if the truths fix it."""
    fits: Iterator[tuple[int, Fit | None]]


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Some parameters are `fixed`, and the rest drawn from the model's priors or the `changes`."""

    count: int
    seed: int
    fixed: Mapping[str, Any] = field(default_factory=dict)
    changes: Changes = ()
    rows: int = 0
    """Unless it is 0, the design's rows are repeated or thinned to this many, in proportion."""

    def chosen(self, columns: Sequence[Any], size: int) -> Ints:
        """The positions of those rows among `size`, which have these predictors."""
        order = np.lexsort(sorted(columns, key=lambda c: -len(np.unique(c))) or [np.arange(size)])
        count = self.rows or size
        return np.asarray(order[((np.arange(count) + 0.5) * size / count).astype(int)])


class Design(Protocol):
    """A model with the design of its data, before any outcome is read."""

    @property
    def model(self) -> Model:
        """Its priors and likelihood."""

    @property
    def content(self) -> dict[str, dict[str, str]]:
        """The `model` and `data` sections of a plan."""

    @property
    def obstacle(self) -> Reason | None:
        """Why nothing can be simulated from it."""

    @property
    def layout(self) -> Layout:
        """Its size, groups and allocation."""

    def refitter(self, runner: Runner) -> Refitter | None:
        """For its prior predictions."""

    def as_fit(self, draws: Draws, runner: Runner) -> Fit:
        """Draws of its parameters, with the names and the expected outcome of a fit."""

    def simulated(self, runner: Runner, sampling: Sampling, scenario: Scenario) -> SimulatedFits:
        """Data sets from the scenario, each fitted by the model."""


class ModelFile(Protocol):
    """A model that is written in a file, with or without a fit."""

    @property
    def text(self) -> str:
        """All that it says, with whatever it includes."""

    @property
    def fingerprint(self) -> str:
        """A hash that its layout and comments do not change."""

    @property
    def data_names(self) -> Mapping[str, bool]:
        """The data that it declares, and whether each is an array."""

    @property
    def variables(self) -> Sequence[str]:
        """Those that a fit of it would have."""

    def describe(self, data: Path | None) -> Model:
        """Data that leave out some variables still fill in the rest."""

    def design(self, inputs: Inputs) -> Design:
        """For a plan."""

    def refitter(self, inputs: Inputs, runner: Runner) -> Refitter:
        """The means to sample it."""


class Backend:
    """Heavy imports belong inside the methods, since every backend is loaded for every fit."""

    formats: tuple[Format, ...] = ()
    advice = "default"
    """The template under `backends/` that tells its users how to supply what a check lacks."""

    def read_object(self, source: Any) -> Fit | None:
        """A fit that lives in this process, if it is this software's."""
        return None

    def made(self, software: Sequence[str]) -> bool:
        """Whether a fit that names these programs came from this software."""
        return False

    def open_model(self, path: Path) -> ModelFile | None:
        """The model in a file, if it is this software's."""
        return None

    def before_the_data(self, model: Any) -> Any:
        """Draws from a live model's priors in the form of a fit, if it is this software's."""
        return None

    def load(self, inputs: Inputs, fit: Fit | None, runner: Runner) -> LoadedFit | None:
        """Pair a fit with its model, or sample the model. None if neither is this software's."""
        return None
