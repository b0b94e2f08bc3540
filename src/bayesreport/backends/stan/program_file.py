"""A Stan program in a file. Implements `ModelFile`."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bayesreport.backends.stan.binding import bind
from bayesreport.backends.stan.data import conform
from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.design import StanDesign
from bayesreport.backends.stan.finding_files import bind_program, data_beside
from bayesreport.backends.stan.refitter import StanRefitter
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import ReportError
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import digest
from bayesreport.language.parser import read_program
from bayesreport.language.printer import show_program
from bayesreport.language.syntax import declared
from bayesreport.model.description import Model
from bayesreport.project.data import load_data
from bayesreport.project.inputs import Inputs
from bayesreport.project.schema import DataTable
from bayesreport.tables.dataset import Dataset


@dataclass(frozen=True)
class ProgramFile:
    """The file is read when something is first asked of it."""

    path: Path

    @cached_property
    def _bare(self) -> StanModel:
        return StanModel(*read_program(self.path), {})

    @property
    def text(self) -> str:
        """With its includes, and without its comments."""
        return self._bare.code

    @property
    def fingerprint(self) -> str:
        """Its generated quantities are no part of the model."""
        return digest(show_program(replace(self._bare.program, generated_quantities=())))[:12]

    @property
    def data_names(self) -> dict[str, bool]:
        """Those of its data block."""
        return {name: bool(type.shape) for name, type in self._bare.flow.data.items()}

    @property
    def variables(self) -> list[str]:
        """Its parameters, and what it computes from them."""
        p = self._bare.program
        return list(declared((*p.parameters, *p.transformed_parameters, *p.generated_quantities)))

    def describe(self, data: Path | None) -> Model:
        """Priors, likelihood and equations."""
        source = load_data(data) if data else {}
        if isinstance(source, Dataset):
            return describe(bind(self._bare, source, DataTable(), str(data)).stan)
        bare = self._bare
        values = conform(source, bare.flow, str(data), set(bare.flow.data)) if data else {}
        return describe(StanModel(bare.program, bare.code, values))

    def design(self, inputs: Inputs) -> StanDesign:
        """With all its data but the outcomes."""
        return StanDesign(bind_program(self.path, inputs.data, inputs.project.data, False), inputs)

    def refitter(self, inputs: Inputs, runner: Runner) -> StanRefitter:
        """With the data given, or else those beside the program or the draws."""
        options = inputs.project.data
        bound = bind_program(self.path, inputs.data, options)
        if bound.stan.missing and isinstance(inputs.fit, list):
            source = inputs.fit[0]
            bound = data_beside(bound.stan, source if source.is_dir() else source.parent, options)
        if inputs.fit is None and (missing := bound.stan.missing):
            raise ReportError(
                f"{self.path} needs data ({', '.join(missing)}). Give them with --data."
            )
        return StanRefitter(bound, runner, inputs.project.sampling.sampler)
