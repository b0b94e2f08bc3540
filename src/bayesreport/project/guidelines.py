"""Reporting guidelines as data: each maps its items to findings and author statements."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from pydantic import Field, model_validator

from bayesreport.errors import ReportError
from bayesreport.project.schema import Names, Section
from bayesreport.project.toml import read_toml, validate


class Item(Section):
    """One row of a checklist."""

    id: str
    text: str
    checks: Names = ()
    facts: Names = ()
    ask: dict[str, str] = Field(default_factory=dict)
    """Questions for the author, by the key of `[statements]` that answers each."""
    only_if: str | None = None
    unconfirmed: bool = False
    """The wording has not been checked against the guideline's own text."""

    @model_validator(mode="after")
    def _rests_on_something(self) -> "Item":
        if not (self.checks or self.facts or self.ask):
            raise ValueError("an item needs checks, facts or ask")
        return self


class Guideline(Section):
    """A whole file."""

    name: str
    about: str = ""
    items: tuple[Item, ...]


def load_guidelines(names: Iterable[str]) -> list[Guideline]:
    """Bundled guidelines by name, and the user's own by path."""
    folder = Path(str(files("bayesreport_templates") / "guidelines"))
    bundled = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    found = []
    for name in names:
        path = Path(name) if name.endswith(".toml") else bundled.get(name.lower())
        if path is None:
            raise ReportError(
                f"{name} is not a known guideline. Choose from {', '.join(bundled)}, "
                "or give the path of a .toml file."
            )
        found.append(validate(Guideline, read_toml(path), str(path)))
    return found
