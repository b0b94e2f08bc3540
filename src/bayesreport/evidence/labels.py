"""Readable names for quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bayesreport.fits.draws import Key
from bayesreport.jobs.request import Request
from bayesreport.project.schema import Project


@dataclass(frozen=True)
class Labels:
    """The author's label comes first, then one that the fit implies."""

    project: Project
    implied: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, tuple[tuple[str, ...] | None, ...]] = field(default_factory=dict)
    phrases: Mapping[str, str] = field(default_factory=dict)

    def _stated(self, name: str) -> str | None:
        about, noun = (
            self.project.quantities.get(name),
            self.phrases.get(name, "").partition(" ")[2],
        )
        return (about and about.label) or noun[:1].upper() + noun[1:] or self.implied.get(name)

    def phrase(self, name: str) -> str | None:
        """A quantity's name within a sentence, where the author or the fit's software gives one."""
        about = self.project.quantities.get(name)
        return about.phrase if about and (about.phrase or about.label) else self.phrases.get(name)

    def label(self, name: str) -> str | None:
        """None where there is nothing better than the model's own name."""
        if stated := self._stated(name):
            return stated
        key = Key.parse(name)
        axes = self.levels.get(key.variable) or [None] * len(key.place)
        place = tuple(
            axis[int(at) - 1] if axis and at.isdigit() and 0 < int(at) <= len(axis) else at
            for axis, at in zip(axes, key.place, strict=False)
        )
        if len(place) == 2 and (column := self._stated(f"{key.variable}[,{key.place[1]}]")):
            return f"{column} ({place[0]})"
        if place and (whole := self._stated(key.variable)):
            return f"{whole} ({', '.join(filter(None, place))})"
        return None if place == key.place else f"{key.variable} ({', '.join(filter(None, place))})"

    def text(self, name: str) -> str:
        """The label, or else the name."""
        return self.label(name) or name

    def titled(self, name: str) -> str:
        """The same with its unit, for an axis or a row."""
        unit = self.project.about(name).unit
        unit = {"percent": "%", "percentage points": "%\u00a0points"}.get(unit or "", unit)
        return f"{self.text(name)} ({unit})" if unit else self.text(name)

    def run(self, request: Request | None) -> str | None:
        """The author's label for a run. The standard runs are named by the templates."""
        listing = request and request.listing(self.project)
        return listing.label if listing else None

    def factor(self, name: str) -> float:
        """What a value is multiplied by when it is shown."""
        return self.project.about(name).factor
