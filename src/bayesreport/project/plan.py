"""`plan.json`: the frozen plan, and its dated amendments. `docs/preregistration.md`
describes it."""

import datetime
import hashlib
import json
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from bayesreport.errors import ReportError
from bayesreport.files import read_text, replacing
from bayesreport.roles import Private, Wording

FORMAT = 1

Content = dict[str, dict[str, str]]
"""Sections of items, each item in one canonical text."""


class Version(BaseModel):
    """The plan as first frozen, or as amended. Its hash covers the versions before it too."""

    date: datetime.date
    reason: Wording[str | None] = None
    hash: str
    content: Private[Content]


class Plan(BaseModel):
    """Every version, oldest first."""

    format: int = FORMAT
    versions: list[Version]

    def text(self) -> str:
        """The file's content."""
        return self.model_dump_json(indent=1) + "\n"


def _hash(date: datetime.date, reason: str | None, content: Content, earlier: list[Version]) -> str:
    record = [date.isoformat(), reason, content, earlier[-1].hash if earlier else None]
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def plan_file(model: str = "") -> str:
    """Of several models, each has a plan of its own."""
    return f"plan{model and '.'}{model}.json"


def read_plan(folder: Path | None, model: str = "") -> Plan | None:
    """The plan beside a project file, if there is one. One that was edited is refused."""
    if folder is None or not (path := folder / plan_file(model)).exists():
        return None
    try:
        plan = Plan.model_validate_json(read_text(path))
    except ValidationError:
        raise ReportError(
            f"{path} is not a plan that this version of bayesreport can read."
        ) from None
    if plan.format > FORMAT or not plan.versions:
        raise ReportError(f"{path} is in format {plan.format}, which this version cannot read.")
    for i, version in enumerate(plan.versions):
        if version.hash != _hash(version.date, version.reason, version.content, plan.versions[:i]):
            raise ReportError(
                f"{path} was edited after it was frozen: its hash no longer matches. Restore it."
            )
    return plan


def amended(plan: Plan | None, content: Content, date: datetime.date, reason: str | None) -> Plan:
    """The plan with `content` as its latest version. Earlier versions are never changed."""
    earlier = plan.versions if plan else []
    # A plan that lacks a section is not amended just to gain it.
    if plan and all(items == content.get(key) for key, items in earlier[-1].content.items()):
        return plan
    reason = reason if earlier else None
    version = Version(
        date=date, reason=reason, hash=_hash(date, reason, content, earlier), content=content
    )
    return Plan(versions=[*earlier, version])


def freeze(folder: Path, plan: Plan, model: str = "") -> None:
    """Write the plan, provided that it only adds to what is there."""
    path = folder / plan_file(model)
    try:
        with FileLock(folder / ".bayesreport.lock", timeout=60):
            stored = read_plan(folder, model)
            if stored and stored.versions != plan.versions[: len(stored.versions)]:
                raise ReportError(
                    f"{path} changed while the attachment was made. Run prereg again."
                )
            if stored != plan:
                with replacing(path) as scratch:
                    scratch.write_text(plan.text(), encoding="utf-8")
    except OSError as error:
        raise ReportError(f"Cannot write {path}: {error.strerror}.") from None


def canonical(value: object) -> str:
    """A number, a range or a word as a plan holds it."""
    if isinstance(value, tuple):
        return " to ".join(map(canonical, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)
