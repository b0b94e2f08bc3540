"""Prior densities, alone and against the posterior."""

from collections.abc import Sequence

from bayesreport.figures import marks
from bayesreport.figures.sheet import Panel, Sheet
from bayesreport.figures.style import DASHES, INK
from bayesreport.results.densities import Overlay, Shape


def prior_densities(sheet: Sheet, shapes: Sequence[Shape]) -> None:
    """One panel for each prior."""
    titles = [
        sheet.labels.text(shape.prior.parameter)
        + (": any one correlation" if shape.prior.family.startswith("lkj") else "")
        for shape in shapes
    ]
    for panel, shape in zip(sheet.grid(titles, height=0.9), shapes, strict=True):
        panel.axes.plot(shape.curve.x, shape.curve.y, color=INK, ls=DASHES[1])
        marks.density_axes(panel, shape.curve)


def posteriors(sheet: Sheet, overlays: Sequence[Overlay]) -> None:
    """Posteriors, solid, with their priors, dashed."""
    panels = sheet.grid([sheet.labels.titled(overlay.name) for overlay in overlays], height=0.95)
    overlay_panels(sheet, panels, overlays)


def overlay_panels(sheet: Sheet, panels: Sequence[Panel], overlays: Sequence[Overlay]) -> None:
    """Draw one pair of densities on each panel."""
    for panel, overlay in zip(panels, overlays, strict=True):
        factor, posterior = sheet.labels.factor(overlay.name), overlay.posterior
        panel.axes.fill_between(
            posterior.x * factor, posterior.y, color=sheet.colour(0), alpha=0.15, lw=0
        )
        panel.axes.plot(posterior.x * factor, posterior.y, color=sheet.colour(0))
        if overlay.prior:
            panel.axes.plot(
                overlay.prior.x * factor, overlay.prior.y, color=INK, ls=DASHES[1], lw=0.9
            )
        marks.density_axes(panel, *filter(None, (posterior, overlay.prior)))
    if any(overlay.prior for overlay in overlays):
        sheet.key("Posterior", color=sheet.colour(0))
        sheet.key("Prior", color=INK, ls=DASHES[1], lw=0.9)
