"""The estimates that the documents report: focal quantities and group-level effects."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bayesreport.fits.draws import Draws, Key
from bayesreport.model.description import GroupEffect
from bayesreport.names import variable_of
from bayesreport.results.analysis import Analysis
from bayesreport.results.coefficients import Coefficients, coefficients
from bayesreport.results.densities import Overlay, overlay
from bayesreport.results.focal import BOOKKEEPING, group_effects, require_known
from bayesreport.results.quantities import Estimate
from bayesreport.roles import Private
from bayesreport.stats.arrays import Floats

_MOST_SERIES = 4
_MOST_TOLD = 6


@dataclass(frozen=True, kw_only=True)
class Series:
    """One effect across its groups, in increasing order."""

    name: str
    """The variable, or one column of it, as in `r[,2]`."""
    size: int
    known_groups: bool
    """The model or the author says that the elements are groups."""
    deviation: bool
    overall: Estimate | None
    overall_is_average: bool
    lowest: Estimate
    highest: Estimate
    lowest_level: str
    highest_level: str
    signed: bool
    names: Private[np.ndarray]
    levels: Private[np.ndarray]
    values: Private[Floats]
    """Rows of points, lower limits and upper limits."""


@dataclass(frozen=True)
class Results:
    """Focal estimates, which of them have a sign worth reporting, and their densities."""

    focal: tuple[Estimate, ...]
    signed: tuple[str, ...]
    series: tuple[Series, ...]
    densities: Private[tuple[Overlay, ...]]
    coefficients: Coefficients
    leading: tuple[Estimate, ...]
    """The focal quantities that the prose gives, apart from the effects of each predictor."""
    omitted: tuple[str, ...]
    """The variables, main or varying, that are not wholly among the focal quantities."""


def all_series(analysis: Analysis) -> list[Series]:
    """The group-level effects that the author describes, or else those of the model."""
    groups = group_effects(analysis.fit, analysis.project)
    stated = [group for group in groups if analysis.project.about(group.variable).overall]
    chosen = (stated or groups)[:_MOST_SERIES]
    return [series for group in chosen for series in _series(analysis, group)][:_MOST_SERIES]


def _leading(analysis: Analysis) -> list[str]:
    """The author's list. Failing that, what they derived comes before the parameters."""
    project, model, effects = analysis.project, analysis.fit.model, analysis.fit.effects
    if project.estimates.focal:
        return [
            name
            for name in analysis.focal
            if name not in effects.reported or project.effects.predictors is None
        ][:_MOST_TOLD]
    own = [name for name in analysis.focal if name not in effects.reported]
    described = [name for name in own if name in project.quantities]
    sampled = model.sampled if model and model.sampled and not model.formulas else None
    derived = [
        name
        for name in own
        if project.about(name).formula or (sampled and variable_of(name) not in sampled)
    ]
    if not effects.expectations:
        own = [*effects.reported, *own]
    if (effects.reported and effects.expectations) or analysis.fit.regression:
        own = []
        described = [
            n for n in described if n in derived or project.about(n).expect or n in effects.names
        ]
    sizes = Counter(map(variable_of, analysis.focal))
    chosen = sorted(described or own, key=lambda name: name not in derived)
    chosen = [name for name in chosen if described or sizes[variable_of(name)] <= 3] or chosen[
        :1
    ] * (len(chosen) < 4)
    return chosen[:_MOST_TOLD]


def results(analysis: Analysis) -> Results:
    """Gather them."""
    table = analysis.table
    continuous = [n for n in analysis.panels() if not table.summary.discrete[table.positions[n]]]
    draws, model, focal = analysis.fit.posterior, analysis.fit.model, set(analysis.focal)
    focal |= analysis.fit.effects.names
    main = dict.fromkeys(model.main if model else ())
    omitted = {
        key.variable
        for key, varies in zip(draws.keys, table.varying, strict=True)
        if (varies or key.variable in main)
        and key.name not in focal
        and not BOOKKEEPING.fullmatch(key.variable)
    }
    shown, twins = set(draws.variables) - omitted, model.reported_as if model else {}
    omitted -= {name for name in omitted if twins.get(name) in shown}
    order = dict.fromkeys([*main, *draws.variables])
    return Results(
        tuple(table[name] for name in analysis.focal),
        tuple(filter(analysis.signed, analysis.varying_focal)),
        tuple(all_series(analysis)),
        tuple(overlay(analysis.fit, name) for name in continuous),
        coefficients(analysis),
        tuple(table[name] for name in _leading(analysis)),
        tuple(variable for variable in order if variable in omitted),
    )


def _series(analysis: Analysis, group: GroupEffect) -> list[Series]:
    """A matrix is split along its shorter axis, which holds the coefficients."""
    fit, table = analysis.fit, analysis.table
    draws, axes = fit.posterior, fit.posterior.axes(group.variable)
    if not 1 <= len(axes) <= 2:
        return []
    along = 0 if len(axes) == 1 or not axes[0][0].isdigit() else int(len(axes[1]) > len(axes[0]))
    names = (fit.levels.get(group.variable) or [None] * len(axes))[along]
    columns: dict[str, list[int]] = {}
    for i in draws.variables[group.variable]:
        if table.varying[i]:
            rest = ("" if axis == along else at for axis, at in enumerate(draws.keys[i].place))
            name = Key(group.variable, tuple(rest)).name if len(axes) == 2 else group.variable
            columns.setdefault(name, []).append(i)
    found = []
    for name, positions in columns.items():
        if len(positions) < 2:
            continue
        centre = group.centres.get(draws.keys[positions[0]].place[-1])
        own, table = draws, analysis.table
        if centre:
            own = Draws.of(
                (draws.keys[i] for i in positions),
                draws.store[draws.rows[positions]] + draws[centre],
            )
            table, positions, name = (
                analysis.summarised(own),
                list(range(len(positions))),
                name.replace("[,", "[+,"),
            )
        order = np.array(positions)[np.argsort(table.points[positions], stable=True)]
        places = [own.keys[i].place[along] for i in order]
        levels = [names[int(place) - 1] for place in places] if names else places
        overall = None
        if centre:
            overall = analysis.table[centre]
        elif group.overall:
            overall = table[require_known(fit, group.overall, f"[quantities.{name}] overall")[0]]
        elif not group.deviation:
            average = sum(draws.store[row] for row in draws.rows[order]) / len(order)
            mean = Draws.of([Key(name)], np.asarray(average)[None])
            overall = analysis.summarised(mean).at(0)
        s = table.summary
        found.append(
            Series(
                name=name,
                size=len(order),
                known_groups=bool(group.overall or (fit.model and fit.model.sampled is not None)),
                deviation=group.deviation and not centre,
                overall=overall,
                overall_is_average=not (group.overall or centre),
                lowest=table.at(order[0]),
                highest=table.at(order[-1]),
                lowest_level=levels[0],
                highest_level=levels[-1],
                signed=group.deviation or analysis.signed(table.names[order[0]]),
                names=np.array([table.names[i] for i in order]),
                levels=np.array(levels),
                values=np.stack([table.points[order], s.lower[order], s.upper[order]]),
            )
        )
    return found
