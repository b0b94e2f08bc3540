"""How long work tells its caller what it is doing."""


class Progress:
    """Ignores every message. The command line and notebooks subclass it."""

    def stage(self, description: str, steps: int | None = None) -> None:
        """A new stage of work begins."""

    def advance(self, note: str | None = None) -> None:
        """One step of the stage is done."""

    def within(self, note: str) -> None:
        """How far a step has got."""
