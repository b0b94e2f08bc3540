"""The effects on each outcome, arranged for its prose and its tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from bayesreport.effects.listing import MOST_CONTRASTS, Listing
from bayesreport.effects.settings import is_factor
from bayesreport.fits.effects import Effect
from bayesreport.fits.expectation import Expectation, Groups, Scale
from bayesreport.results.analysis import Analysis
from bayesreport.results.effect_plots import Forest, Plot, forest, plots
from bayesreport.results.quantities import Estimate
from bayesreport.results.sample import Observed, Sample, by_cell, sample_of

_MOST_ROWS = 12


@dataclass(frozen=True, kw_only=True)
class Row:
    """A level with its mean and its comparison with a reference, or a step."""

    level: str | None = None
    reference: str | None = None
    step: float | None = None
    observed: Observed | None = None
    mean: Estimate | None = None
    difference: Estimate | None = None
    ratio: Estimate | None = None
    """Of the means or, for a probability, of the odds."""
    lead: Estimate | None = None
    """Whichever of those two is reported, if this comparison is."""
    change: Estimate | None = None
    """How that differs from the same at the first level of what is given."""


@dataclass(frozen=True, kw_only=True)
class Block:
    """One predictor's rows. With no predictor, the one row has the overall mean."""

    predictor: str | None
    given: Mapping[str, str]
    groups: Groups
    category: str | None
    rows: tuple[Row, ...]

    @property
    def leading(self) -> list[Row]:
        """The comparisons that are reported."""
        return [row for row in self.rows if row.lead]

    def mean_at(self, level: str) -> Estimate | None:
        """None where it is not defined."""
        return next((row.mean for row in self.rows if row.level == level), None)


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What the study found about one outcome."""

    outcome: str
    scale: Scale
    sample: Sample
    groups: Groups
    """Those that the prose describes."""
    weighted: bool
    told: tuple[str, ...]
    untold: tuple[str, ...]
    categories: tuple[str | None, ...]
    """Those that the prose reports."""
    ordered: bool
    within: Mapping[str, tuple[str, ...]]
    """The predictors within whose levels each one's effect is reported."""
    straight: tuple[str, ...]
    unobserved: tuple[tuple[str, str], ...]
    """Pairs of interacting factors, some of whose combinations do not occur."""
    apart: Mapping[str, str]
    """For a factor, a numeric predictor on which two of its levels do not overlap."""
    blocks: tuple[Block, ...]
    plots: tuple[Plot, ...]
    forest: Forest | None

    @property
    def tabled(self) -> list[Block]:
        """The blocks of the manuscript's table. Where it would have one row, the prose has it."""
        found = []
        for name in self.told:
            own = [b for b in self.blocks if b.predictor == name and b.groups == self.groups]
            within = [[by] for by in self.within[name] if self.scale != "category"]
            chosen = [b for b in own if not b.given or list(b.given) in within]
            found += [b for b in chosen if len(b.rows) <= _MOST_ROWS]
        return found if sum(len(b.rows) for b in found) > 1 else []

    @property
    def headlines(self) -> list[str]:
        """The names of the comparisons that the prose reports, or else of the overall means."""
        blocks = (b for n in self.told for by in (None, *self.within[n]) for b in self.find(n, by))
        found = [row.lead.name for block in blocks for row in block.rows if row.lead]
        return found or [row.mean.name for b in self.find(None) for row in b.rows if row.mean]

    @property
    def ratios(self) -> bool:
        """Whether a figure of them shows more than a sentence would, and can be read."""
        count = sum(bool(row.ratio) for block in self.tabled for row in block.leading)
        return self.scale in ("ratio", "probability") and 3 <= count <= 2 * _MOST_ROWS

    def find(
        self, predictor: str | None, by: str | None = None, groups: Groups = None
    ) -> list[Block]:
        """The blocks of the categories that are told, overall or within another predictor."""
        return [
            each
            for each in self.blocks
            if (each.predictor, each.groups) == (predictor, groups or self.groups)
            and list(each.given) == [by] * bool(by)
            and each.category in self.categories
        ]


def _rows(listing: Listing, effects: list[Effect], analysis: Analysis) -> list[Row]:
    means = {e.level: analysis.table[e.name] for e in effects if e.kind == "mean"}
    ratio = "odds_ratio" if listing.expectation.scale == "probability" else "ratio"
    fields = {
        "difference": "difference",
        "step": "difference",
        "step_ratio": "ratio",
        ratio: "ratio",
    }
    fields |= {"interaction": "change", "interaction_ratio": "change"}
    compared: dict[tuple[object, ...], Row] = {}
    for each in (each for each in effects if each.kind in fields):
        key, estimate = (each.level, each.reference, each.step), analysis.table[each.name]
        row = compared.get(key) or Row(level=each.level, reference=each.reference, step=each.step)
        found = {fields[each.kind]: estimate} | ({"lead": estimate} if listing.leads(each) else {})
        compared[key] = replace(row, **found)  # type: ignore[arg-type]
    rows = []
    for level, mean in means.items():
        own = [row for row in compared.values() if row.level == level and not row.step]
        first, *others = [row for row in own if row.lead] or [Row(level=level)]
        rows += [replace(first, mean=mean), *others]
    return rows + [row for row in compared.values() if row.step and row.lead]


def _blocks(listing: Listing, analysis: Analysis) -> Iterator[Block]:
    own, gathered = listing.expectation, dict[tuple[object, ...], list[Effect]]()
    for each in (e for e in analysis.fit.effects.each if e.outcome == own.outcome):
        key = (each.groups, each.predictor, *each.given.items(), each.category)
        gathered.setdefault(key, []).append(each)
    cells: dict[tuple[str, ...], dict[tuple[str, ...], Observed]] = {}
    for effects in gathered.values():
        like, rows = effects[0], _rows(listing, effects, analysis)
        names = (like.predictor, *like.given) if like.predictor else ()
        if names and all(is_factor(own, name) for name in names):
            if names not in cells:
                cells[names] = by_cell(own, list(names))
            seen, given = cells[names], tuple(like.given.values())
            rows = [
                replace(row, observed=seen.get((str(row.level), *given), Observed(rows=0)))
                if row.mean
                else row
                for row in rows
            ]
        yield Block(
            predictor=like.predictor,
            given=like.given,
            groups=like.groups,
            category=like.category,
            rows=tuple(rows),
        )


def _within(listing: Listing) -> dict[str, tuple[str, ...]]:
    """Each pair is told once: by the one with fewer comparisons, and best within a factor."""
    own, told = listing.expectation, listing.told
    pairs = [(name, by[0]) for name in told for by in listing.modifiers(name) if len(by) == 1]

    def effort(name: str, by: str) -> tuple[bool, int, bool, int]:
        asked = by in listing.options.by.get(name, ())
        return not asked, max(1, len(listing.pairs(name))), not is_factor(own, by), told.index(name)

    kept = [
        p
        for p in pairs
        if p[::-1] not in pairs or effort(*p) < effort(*p[::-1]) or not effort(*p)[0]
    ]
    kept = [pair for pair in kept if len(listing.pairs(pair[0])) <= MOST_CONTRASTS]
    return {name: tuple(by for each, by in kept if each == name) for name in told}


def _unobserved(own: Expectation) -> Iterator[tuple[str, str]]:
    for term in own.structure.interactions:
        if len(term) == 2 and all(
            n in own.structure.predictors and is_factor(own, n) for n in term
        ):
            rows = own.rows[list(term)]
            if len(rows.drop_duplicates()) < rows[term[0]].nunique() * rows[term[1]].nunique():
                yield term[0], term[1]


def _apart(own: Expectation, told: list[str]) -> Iterator[tuple[str, str]]:
    numeric = [name for name in own.structure.predictors if not is_factor(own, name)]
    for name in (name for name in told if name not in numeric):
        for other in numeric:
            ends = own.rows.groupby(name, observed=True)[other].agg(["min", "max", "size"])
            if (ends := ends[ends["size"] >= 5])["min"].max() > ends["max"].min():
                yield name, other
                break


def findings_of(analysis: Analysis) -> Iterator[Findings]:
    """One for each outcome that has an expected value."""
    for own in analysis.fit.effects.expectations:
        listing, structure = Listing(own, analysis.project.effects), own.structure
        blocks, within = tuple(_blocks(listing, analysis)), _within(listing)
        shown = {
            b.predictor
            for b in blocks
            if b.leading and b.groups == structure.groups[0] and not b.given
        }
        told = [name for name in listing.told if name in shown]
        yield Findings(
            outcome=own.outcome,
            scale=own.scale,
            sample=sample_of(own),
            groups=structure.groups[0],
            weighted=own.weighted,
            told=tuple(told),
            untold=tuple(name for name in structure.predictors if name in shown - set(told)),
            categories=listing.told_categories,
            ordered=own.ordered,
            within=within,
            straight=tuple(sorted(structure.straight)),
            unobserved=tuple(_unobserved(own)),
            apart=dict(_apart(own, told)),
            blocks=blocks,
            plots=tuple(plots(listing, told, analysis)),
            forest=forest(own, analysis),
        )
