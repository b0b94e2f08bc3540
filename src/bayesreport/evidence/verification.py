"""Does a published `evidence.json` come from these draws?"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bayesreport.checks.registry import CHECKS
from bayesreport.errors import ReportError
from bayesreport.evidence import publishing
from bayesreport.evidence.paper import PaperEvidence
from bayesreport.evidence.record import Evidence
from bayesreport.evidence.schema import FORMAT, Published
from bayesreport.evidence.serialise import Uncompared, plain
from bayesreport.files import read_text
from bayesreport.project.blinding import MASK
from bayesreport.project.schema import Hypothesis, Project

_ALWAYS_THERE = ("hypotheses", "plan", "deviations", "checks")
"""Lists that lose no item when the documents are built from fewer inputs or other options."""
_UNCHANGED_SINCE_FIRST = ("convergence", "sampler", "effective_sample_size", "longer_run")
"""The checks whose rules are those of version 0.1.0."""
_IDENTIFIERS = ("id", "name", "parameter", "run", "outcome")
_ABSENT = "nothing"


@dataclass(frozen=True)
class Difference:
    """One value that is not as published."""

    name: str
    published: Any
    recomputed: Any


@dataclass(frozen=True)
class Verification:
    """What was compared, what differs, and what these inputs could not recompute."""

    compared: int
    differences: tuple[Difference, ...]
    not_recomputed: tuple[str, ...]


def read_published(path: Path) -> dict[str, Any]:
    """An `evidence.json`."""
    try:
        published = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError):
        raise ReportError(f"{path} is not valid JSON.") from None
    models = published.get("models", {"": published}) if isinstance(published, dict) else None
    keys = {"format", "fingerprint", "checks"}
    whole = isinstance(models, dict) and models and "format" in published
    if not (whole and all(isinstance(m, dict) and keys <= set(m) for m in (models or {}).values())):
        raise ReportError(f"{path} is not an evidence.json written by bayesreport.")
    if published["format"] != FORMAT:
        raise ReportError(
            f"{path} is in format {published['format']}, which this version cannot read."
        )
    return dict(published)


def settings_of(published: dict[str, Any], own: Project) -> dict[str, Any]:
    """The choices behind the published numbers, as far as the project at hand does not make them.

    A record cannot be allowed to say which hypotheses there were, where a project says so too.
    """
    try:
        stated = [
            {k: v for k, v in each.items() if k in Hypothesis.model_fields and v is not None}
            | ({"units": "raw"} if "inequality" in each and "units" not in each else {})
            for each in published.get("hypotheses", [])
        ]
        alone = not own.hypotheses and not any("against" in each for each in stated)
        return {
            "estimates": dict(published["summary"]),
            "thresholds": {
                key: value
                for key, value in published["thresholds"].items()
                if key not in own.thresholds.model_fields_set
            },
            "quantities": {
                name: about
                for name, about in published.get("described", {}).items()
                if name not in own.quantities
            },
            "hypotheses": stated if alone else None,
            # A record from before there were effects has none among its quantities.
            "effects": {
                key: value
                for key, value in published.get("effect_settings", {"compute": False}).items()
                if key not in own.effects.model_fields_set and value not in (None, {})
            },
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        raise ReportError(
            "The published evidence.json lacks its settings, or they are malformed."
        ) from None


def _keyed(items: list[Any], identifiers: Sequence[str]) -> dict[str, Any]:
    """A list by its items' own names, so that one missing item does not shift the rest."""
    key = next(
        (k for k in identifiers if all(isinstance(item, dict) and k in item for item in items)),
        None,
    )
    named = {str(item[key]): item for item in items} if key else {}
    return named if len(named) == len(items) else {str(i + 1): item for i, item in enumerate(items)}


def _pairs(name: str, theirs: Any, ours: Any, whole: bool) -> Iterator[tuple[str, Any, Any]]:
    """Each published value beside ours. With `whole`, a value that only we have is paired too."""
    listed = isinstance(theirs, list) and isinstance(ours, list) and bool(ours or not theirs)
    if listed:
        # Without a plan at hand, the names that it gave the hypotheses are not known.
        keys = () if name == "hypotheses" else _IDENTIFIERS
        theirs, ours = _keyed(theirs, keys), _keyed(ours, keys)
    if not (isinstance(theirs, dict) and isinstance(ours, dict)):
        yield name, theirs, ours
        return
    if name.startswith("checks.") and name.count(".") == 1 and ours.get("why"):
        if not theirs.get("why"):
            yield name, theirs, None
        return
    if name.startswith("checks.") and theirs.get("why") and theirs.get("id"):
        # A check that ran here may have lacked an input there, but cannot then hold a caution back.
        if ours["status"] in ("caution", "fail"):
            yield f"{name}.status", theirs.get("status"), ours["status"]
        return
    for key in (*theirs, *(key for key in ours if key not in theirs)):
        if isinstance(ours.get(key), Uncompared):
            continue
        if key not in theirs:
            if (whole or (listed and name in _ALWAYS_THERE)) and ours[key] not in (None, []):
                yield f"{name}.{key}", _ABSENT, "present"
        elif name != "checks" or key not in (each.id for each in CHECKS if not each.run):
            yield from _pairs(f"{name}.{key}", theirs[key], ours.get(key), whole)


def _uncomparable(
    published: dict[str, Any], ours: dict[str, Any], names: Sequence[str]
) -> set[str]:
    """The parts that these inputs, or the rules of this version, cannot give as published."""
    checks = {check["id"]: check for check in published["checks"]}
    parts = set() if ours["plan"] else {"plan", "deviations"}
    variants = {f"hypotheses.{i + 1}.variants" for i in range(len(published["hypotheses"]))}
    if published["runs"] and not ours["runs"]:
        parts |= variants
        parts |= {f"checks.{name}" for name, check in checks.items() if check.get("variants")}
    folds = (
        [each.get("folds") for each in side.get("loo_by_outcome", ())] for side in (published, ours)
    )
    if len(set(map(any, folds))) > 1:
        parts |= {"loo", "loo_by_outcome"}
    for i, pair in enumerate(zip(published["hypotheses"], ours["hypotheses"], strict=False), 1):
        theirs, own = (bool(each.get("main", {}).get("pinned")) for each in pair)
        parts |= {f"hypotheses.{i}.main"} if theirs != own else set()
    if published["bayesreport"] == "0.1.0":
        parts |= {f"checks.{name}" for name in checks if name not in _UNCHANGED_SINCE_FIRST}
        parts |= {"runs", "groups", "response_scale", *variants}
        parts |= {"effects", "r2", "variance_shares", "data"}
        # That version left these out of its fingerprint.
        if any(re.search(r"(rep|ppc)($|\[)|^rep_", name) for name in names):
            parts.add("fingerprint")
    return parts


def _agree(theirs: Any, ours: Any) -> bool:
    numbers = all(isinstance(value, int | float) for value in (theirs, ours))
    return math.isclose(theirs, ours, rel_tol=1e-6, abs_tol=1e-300) if numbers else theirs == ours


def verify(published: dict[str, Any], record: Published, names: Sequence[str] = ()) -> Verification:
    """Numbers agree if they do to six digits. `names` are those of the fit's quantities."""
    recomputed = plain(record, verified=True)
    try:
        left_out = _uncomparable(published, recomputed, names)
    except (KeyError, TypeError, AttributeError):
        raise ReportError("The published evidence.json lacks a part, or is malformed.") from None
    alike = published["bayesreport"] == record.bayesreport
    compared, differences, skipped = 0, [], dict[str, None]()
    for key in (key for key, value in recomputed.items() if not isinstance(value, Uncompared)):
        whole = alike and key in (*_ALWAYS_THERE, "estimates")
        for name, theirs, ours in _pairs(key, published.get(key, _ABSENT), recomputed[key], whole):
            part = next((p for p in left_out if f"{name}.".startswith(f"{p}.")), None)
            if part or theirs in (None, []):
                if theirs not in (None, [], _ABSENT):
                    skipped[part or name] = None
                elif part or ours in (None, []) or not (whole or key == "plan"):
                    continue
                else:
                    differences.append(Difference(name, theirs, ours))
                continue
            declared = (
                key in ("sampler", "hypotheses", "observations")
                or isinstance(theirs, dict | list)
                or name.count(".") < 2
            )
            if ours in (None, []) and declared and key not in ("estimates", "deviations"):
                skipped[name] = None
                continue
            compared += 1
            masked = key in ("deviations", "hypotheses") and MASK in str(theirs)
            if not (_agree(theirs, ours) or masked):
                differences.append(Difference(name, theirs, ours))
    return Verification(compared, tuple(differences), tuple(skipped))


def verify_one(published: dict[str, Any], evidence: Evidence) -> Verification:
    """The same from a model's evidence."""
    return verify(published, publishing.published(evidence), evidence.measured.table.names)


def verify_paper(published: dict[str, Any], paper: PaperEvidence) -> Verification:
    """Each model, and then the comparisons that were made in the same way."""
    count, differences, skipped = 0, list[Difference](), list[str]()
    for name, theirs in published["models"].items():
        if name not in paper.models:
            raise ReportError(f"{name}: {paper.unreported[name]}")
        found = verify_one(theirs, paper.models[name])
        count += found.compared
        differences += (replace(d, name=f"models.{name}.{d.name}") for d in found.differences)
        skipped += (f"models.{name}.{each}" for each in found.not_recomputed)
    ours = {each.model: vars(each) for rivals in paper.rivals for each in rivals.comparisons}
    for theirs in published.get("comparisons", ()):
        name, pair = (
            f"comparisons.{theirs.get('model')}",
            (theirs.get("model"), theirs.get("reference")),
        )
        if any(f"models.{each}.loo" in skipped for each in pair):
            skipped.append(name)
            continue
        for key, value in ((k, v) for k, v in theirs.items() if v is not None):
            count += 1
            if not _agree(value, own := ours.get(pair[0], {}).get(key)):
                differences.append(Difference(f"{name}.{key}", value, own))
    return Verification(count, tuple(differences), tuple(skipped))
