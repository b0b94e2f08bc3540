"""The tables and keys of `bayesreport.toml`. `docs/project-file.md` explains each."""

import datetime
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationInfo,
    model_validator,
)

from bayesreport.model.description import Prior
from bayesreport.names import variable_of
from bayesreport.roles import Authored, Private, Verified, Wording

FORMAT = 2
EVERY_OTHER = "*"


def _beside_project(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "")) / str(path).replace("\\", "/")


def _ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if not pair[0] < pair[1]:
        raise ValueError("the first number must be below the second")
    return pair


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


File = Annotated[Path, AfterValidator(_beside_project)]
Files = Annotated[tuple[File, ...], BeforeValidator(_listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Share = Annotated[float, Field(gt=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(gt=0, le=10**7)]
AnyCase = BeforeValidator(_lowered)


class Section(BaseModel):
    """A table whose keys are all known."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class DataTable(Section):
    """`[data]`: how a table's columns become the program's data."""

    columns: Verified[dict[str, Names]] = {}
    constants: Verified[dict[str, Any]] = {}
    conditions: Verified[Names] = ()
    levels: Verified[dict[str, Names]] = {}
    decimal: Literal[".", ","] | None = None
    named: Verified[Names] = ()
    sheet: Verified[str | None] = None
    missing: Annotated[Literal["refuse", "drop"], AnyCase] = "refuse"


class ModelTable(Section):
    """`[model]`."""

    stan: File | None = None
    data: File | None = None
    fit: Files = ()
    label: Wording[str | None] = None
    outcome: Wording[str | None] = None
    description: Wording[str | None] = None
    marginal_likelihood: bool = False
    r: bool = False


class SamplingTable(Section):
    """`[sampling]`. What is left out follows the main fit, and failing that Stan's defaults."""

    sampler: Annotated[Literal["stanli", "cmdstan"], AnyCase] = "stanli"
    chains: Annotated[int, Field(gt=0, le=256)] | None = None
    warmup: Count | None = None
    draws: Count | None = None
    thin: Count | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    target_accept: Share | None = None
    max_depth: Annotated[int, Field(gt=0, le=20)] | None = None


class Declared(Section):
    """`[declared]`: settings that the fit's file does not record."""

    software: Verified[str | None] = None
    version: Verified[str | None] = None
    algorithm: Verified[str | None] = None
    chains: Count | None = None
    warmup: Annotated[int, Field(ge=0)] | None = None
    thin: Count | None = None
    seed: int | tuple[int, ...] | Literal["none"] | None = None
    target_accept: Share | None = None
    max_depth: Count | None = None


class Estimates(Section):
    """`[estimates]`: how posteriors are summarised."""

    point: Annotated[Literal["median", "mean"], AnyCase] = "median"
    interval: Annotated[Literal["eti", "hdi"], AnyCase] = "eti"
    mass: Share = 0.95
    focal: Verified[Names] = ()


def _filled(labels: dict[str, str]) -> dict[str, str]:
    return {level: label for level, label in labels.items() if label.strip()}


class ColumnNote(Section):
    """`[columns.NAME]`: what a column of the data and its levels are called."""

    label: Wording[str | None] = None
    plural: Wording[str | None] = None
    unit: Wording[str | None] = None
    levels: Wording[Annotated[dict[str, str], AfterValidator(_filled)]] = {}


def _is_a_step(size: float) -> float:
    if not 0 < size < float("inf"):
        raise ValueError("a step must be above zero")
    return size


Level = bool | float | str


class EffectsTable(Section):
    """`[effects]`: other contrasts, values and steps, by the names of the data's columns."""

    compute: bool = True
    predictors: Verified[Names | None] = None
    step: Verified[dict[str, Annotated[float, AfterValidator(_is_a_step)]]] = {}
    values: Verified[
        dict[str, Annotated[tuple[Level, ...], Field(min_length=2, max_length=50)]]
    ] = {}
    contrasts: Verified[dict[str, tuple[tuple[Level, Level], ...]]] = {}
    by: Verified[dict[str, Names]] = {}
    at: Verified[dict[str, Level]] = {}

    @property
    def columns(self) -> list[str]:
        """All that it names."""
        tables = (self.predictors or (), self.step, self.values, self.contrasts, self.by, self.at)
        return [name for each in (*tables, *self.by.values()) for name in each]


class Thresholds(Section):
    """`[thresholds]`."""

    rhat_caution: Annotated[float, Field(gt=1)] = 1.01
    rhat_fail: Annotated[float, Field(gt=1)] = 1.1
    ess_per_chain: Positive = 100
    ess_fail: Positive = 100
    divergent_fail: Share = 0.01
    ebfmi: Positive = 0.3
    relative_bias: Positive = 5
    longer_shift: Positive = 0.1
    shift: Positive = 0.5
    width_ratio: Range = (0.75, 1.33)
    power_scaling: Positive = 0.05


class Quantity(Section):
    """`[quantities.NAME]`: a quantity of the fit, or a formula over them."""

    label: Wording[str | None] = None
    phrase: Wording[str | None] = None
    formula: Verified[str | None] = None
    unit: Authored[str | None] = None
    scale: Annotated[Literal["parameter", "response"], AnyCase] | None = None
    describes: Wording[str | None] = None
    expect: Annotated[Literal["positive", "negative", "either"], AnyCase] | None = None
    range: Range | None = None
    overall: Verified[str | None] = None
    earlier: Wording[tuple[float, ...]] = ()
    focal: bool = True

    @property
    def factor(self) -> float:
        """What a value is multiplied by when it is printed."""
        return 100 if self.unit in ("percent", "percentage points") else 1

    @property
    def on_response_scale(self) -> bool:
        """Whether it means the same under another likelihood."""
        return self.scale == "response" or (self.scale is None and self.factor == 100)


class PriorNote(Section):
    """`[priors.NAME]`: what the author says of a prior."""

    kind: Wording[
        Annotated[Literal["diffuse", "weakly informative", "informative"], AnyCase] | None
    ] = None
    why: Wording[str | None] = None
    sources: Wording[Names] = ()
    wording: Wording[str | None] = None
    distribution: Verified[str | None] = None
    lower: float | None = None
    upper: float | None = None
    top_level: bool = True


class PriorVariant(Section):
    """`[[sensitivity.priors]]` or `[[prior_predictive.candidates]]`."""

    label: Wording[str]
    set: Verified[dict[str, str]] = {}
    fit: Files = ()
    about: Annotated[Literal["variance", "effect"], AnyCase] | None = None
    implausible: Wording[bool] = False

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.set and not self.fit:
            raise ValueError("give the priors to change as set, or a fit made elsewhere as fit")
        return self


class ModelVariant(Section):
    """`[[sensitivity.models]]`."""

    label: Wording[str]
    stan: File | None = None
    data: File | None = None
    fit: Files = ()
    columns: Verified[dict[str, Names]] = {}
    constants: Verified[dict[str, Any]] = {}
    formulas: Verified[dict[str, str]] = {}

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.stan and not self.fit:
            raise ValueError("give a program as stan, or a fit made elsewhere as fit")
        return self


class PriorPredictive(Section):
    """`[prior_predictive]`."""

    range: Range | None = None
    draws: Annotated[int, Field(ge=100, le=100_000)] = 1000
    fit: Files = ()
    candidates: tuple[PriorVariant, ...] = ()


class Sensitivity(Section):
    """`[sensitivity]`: the extra runs."""

    run: bool = True
    longer: bool = True
    longer_fit: Files = ()
    widths: bool = True
    importance_sampling: bool = True
    priors: tuple[PriorVariant, ...] = ()
    models: tuple[ModelVariant, ...] = ()


class CrossValidation(Section):
    """`[cross_validation]`. Folds are sampled only where extra runs are allowed."""

    method: Annotated[Literal["loo", "kfold"], AnyCase] = "loo"
    folds: Annotated[int, Field(ge=2, le=500)] | None = None
    group: Verified[str | None] = None
    refit: bool = True


class Hypothesis(Section):
    """`[[hypotheses]]`: an inequality, an equivalence region, a point null, or another model."""

    label: Wording[str]
    name: Authored[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")] | None] = None
    inequality: Verified[str | None] = None
    units: Annotated[Literal["printed", "raw"], AnyCase] | None = None
    quantity: Verified[str | None] = None
    equivalence: Range | None = None
    null: float | None = None
    claim: Annotated[Literal["effect", "null"], AnyCase] | None = None
    against: Wording[str | None] = None
    threshold: Annotated[float, Field(gt=0.5, lt=1)] | None = None
    why: Wording[str | None] = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = (self.inequality, self.equivalence, self.null, self.against)
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("give exactly one of inequality, equivalence, null and against")
        if (self.quantity is None) != (self.equivalence is None and self.null is None):
            raise ValueError("quantity goes with equivalence or null, and they need it")
        if self.claim and self.null is None:
            raise ValueError("claim goes with null")
        if self.units and self.inequality is None:
            raise ValueError("units goes with inequality")
        return self


class Preregistration(Section):
    """`[preregistration]`."""

    stopping_rule: Wording[str | None] = None
    data_seen: Wording[bool | str | None] = None
    on_failure: Wording[str | None] = None
    estimand: Wording[str | None] = None
    exclusions: Wording[str | None] = None
    missing_data: Wording[str | None] = None
    interim_looks: Wording[str | None] = None
    calibration: Annotated[int, Field(ge=20, le=10_000)] | None = None
    design: Annotated[int, Field(ge=2, le=10_000)] | None = None
    true_values: Verified[dict[str, float | list[Any]]] = {}
    simulator: File | None = None
    sizes: Annotated[tuple[Annotated[int, Field(ge=2, le=10**6)], ...], Field(max_length=20)] = ()
    true_effects: Verified[
        Annotated[dict[str, Annotated[tuple[float, ...], Field(max_length=8)]], Field(max_length=1)]
    ] = {}
    design_prior: Verified[dict[str, str]] = {}

    @model_validator(mode="after")
    def _has_one_kind_of_truth(self) -> Self:
        if self.true_effects and self.design_prior:
            raise ValueError("give true_effects or design_prior, and not both")
        if both := {*self.true_effects, *self.design_prior} & set(self.true_values):
            raise ValueError(f"true_values also sets {min(both)}")
        return self


class Decision(Section):
    """`[[log]]`."""

    date: datetime.date
    decision: Wording[str]


def _name_or_file(name: str, info: ValidationInfo) -> str:
    return str(_beside_project(Path(name), info)) if name.endswith((".toml", ".csl")) else name


NameOrFile = Annotated[str, AfterValidator(_name_or_file)]


class Output(Section):
    """`[output]`: how the documents look."""

    guidelines: Verified[Annotated[tuple[NameOrFile, ...], BeforeValidator(_listed)]] = ("lecture",)
    paper: Annotated[Literal["a4", "letter"], AnyCase] = "a4"
    figure_width: Annotated[float, Field(ge=80, le=190)] = 160
    figure_formats: Annotated[
        tuple[Annotated[Literal["pdf", "svg", "png", "tiff"], AnyCase], ...],
        BeforeValidator(_listed),
    ] = ()
    dpi: Annotated[int, Field(ge=72, le=1200)] = 300
    greyscale: bool = False
    prefix: Verified[Annotated[str, Field(pattern=r"^[A-Za-z]{0,3}$")]] = ""
    short_methods: bool = False
    group_figure: bool = False
    numbers: Annotated[Literal["plain", "apa"], AnyCase] = "plain"
    decimals: Annotated[int, Field(ge=0, le=6)] | None = None
    blind: bool = False
    bibliography: Files = ()
    csl: Verified[NameOrFile] = "apa"
    templates: File | None = None


class Project(Section):
    """The whole file. With no file, these defaults apply."""

    format: int | None = None
    title: Wording[str | None] = None
    authors: Private[Names] = ()
    question: Wording[str | None] = None
    model: ModelTable = Field(default_factory=ModelTable)
    data: DataTable = Field(default_factory=DataTable)
    sampling: SamplingTable = Field(default_factory=SamplingTable)
    declared: Declared = Field(default_factory=Declared)
    sensitivity: Sensitivity = Field(default_factory=Sensitivity)
    cross_validation: CrossValidation = Field(default_factory=CrossValidation)
    estimates: Estimates = Field(default_factory=Estimates)
    effects: EffectsTable = Field(default_factory=EffectsTable)
    columns: Wording[dict[str, ColumnNote]] = {}
    thresholds: Thresholds = Field(default_factory=Thresholds)
    quantities: dict[str, Quantity] = {}
    priors: dict[str, PriorNote] = {}
    prior_predictive: PriorPredictive = Field(default_factory=PriorPredictive)
    comments: Wording[dict[str, str]] = {}
    statements: Wording[dict[str, str]] = {}
    hypotheses: tuple[Hypothesis, ...] = ()
    preregistration: Wording[Preregistration] = Field(default_factory=Preregistration)
    deviations: Wording[dict[str, str]] = {}
    log: Wording[tuple[Decision, ...]] = ()
    output: Wording[Output] = Field(default_factory=Output)
    _effects: dict[str, str | None] = PrivateAttr({})

    @model_validator(mode="after")
    def _compares_listed_models(self) -> Self:
        labels = [variant.label for variant in self.sensitivity.models]
        for hypothesis in self.hypotheses:
            if hypothesis.against is not None and hypothesis.against not in labels:
                raise ValueError(
                    f"against = “{hypothesis.against}” is not the label of a [[sensitivity.models]]"
                )
        names = [each.name.lower() for each in self.hypotheses if each.name]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two hypotheses are named {repeated[0]}")
        return self

    def with_effects(self, units: Mapping[str, str | None]) -> Self:
        """The project of a fit that has these effects, by name, and prints them in these units."""
        project = self.model_copy()
        project._effects = dict(units)
        return project

    @property
    def described(self) -> dict[str, Quantity]:
        """The quantities that the author describes, and the effects."""
        return {name: self.about(name) for name in (*self._effects, *self.quantities)}

    @property
    def quantity_text(self) -> str:
        """Every name and formula in which the author can mention a quantity."""
        texts = [*self.quantities, *self.estimates.focal]
        for about in self.quantities.values():
            texts += [about.formula or "", about.overall or ""]
        for each in self.hypotheses:
            texts += [each.inequality or "", each.quantity or ""]
        return " ".join(texts)

    def about(self, quantity: str) -> Quantity:
        """What the author says of a quantity, or else of its variable. An effect has its unit."""
        variable = variable_of(quantity)
        about = self.quantities.get(quantity) or self.quantities.get(variable) or _UNDESCRIBED
        if quantity not in self._effects:
            return about
        unit = about.unit or self._effects[quantity]
        return about.model_copy(update={"unit": unit, "scale": "response"})

    def note(self, prior: Prior | str) -> PriorNote:
        """What the author says of a prior, or else of its variable's, its class or all the rest."""
        names = (
            [prior] if isinstance(prior, str) else [prior.parameter, prior.parameter_class or ""]
        )
        names = [names[0], variable_of(names[0]), *names[1:], EVERY_OTHER]
        notes = (self.priors[name] for name in names if name in self.priors)
        return next((each for each in notes if each.model_fields_set), _UNEXPLAINED)


_UNDESCRIBED = Quantity.model_construct()
_UNEXPLAINED = PriorNote.model_construct()
