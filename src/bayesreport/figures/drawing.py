"""Turn a request for a figure into files' bytes. A new figure is registered here."""

import io
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import matplotlib
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.text import Text
from PIL import Image

from bayesreport.evidence.labels import Labels
from bayesreport.figures import (
    calibration,
    convergence,
    effective_sample_size,
    effects,
    estimates,
    histograms,
    longer_run,
    model_sensitivity,
    posterior_predictive,
    prior_predictive,
    priors,
    sample_size,
    sampler,
    sensitivity,
)
from bayesreport.figures.fonts import font_with
from bayesreport.figures.sheet import Sheet
from bayesreport.figures.style import RC

_FUNCTIONS: tuple[Callable[..., None], ...] = (
    priors.prior_densities,
    priors.posteriors,
    prior_predictive.prior_predictions,
    convergence.traces,
    convergence.ranks,
    convergence.shrink_factor,
    sampler.divergences,
    histograms.histograms,
    effective_sample_size.autocorrelation,
    posterior_predictive.predictive,
    posterior_predictive.predictive_groups,
    posterior_predictive.observed_means,
    posterior_predictive.loo_pit,
    posterior_predictive.pareto_k,
    estimates.groups,
    effects.effect_means,
    effects.effect_ratios,
    effects.forest,
    calibration.calibration_ranks,
    sample_size.power_curves,
    longer_run.longer_histograms,
    sensitivity.variant_estimates,
    sensitivity.variant_densities,
    sensitivity.variant_groups,
    model_sensitivity.model_predictions,
    model_sensitivity.model_means,
)
FIGURES = {function.__name__: function for function in _FUNCTIONS}

# No dates and no web addresses, so that the same figure is the same bytes.
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}},
    "pdf": {"metadata": {"CreationDate": None, "Creator": None, "Producer": None}},
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
    "tiff": {},
}


@cache
def _family(file: str) -> str:
    fontManager.addfont(file)
    return str(FontProperties(fname=file).get_name())


def _flattened(tiff: io.BytesIO, sheet: Sheet) -> bytes:
    """Journals ask for TIFF files with no alpha channel."""
    flat, dpi = io.BytesIO(), sheet.output.dpi
    with Image.open(tiff) as image:
        opaque = image.convert("L" if sheet.output.greyscale else "RGB")
    opaque.save(flat, "tiff", compression="tiff_lzw", dpi=(dpi, dpi))
    return flat.getvalue()


def draw(
    name: str, subjects: Sequence[Any], labels: Labels, formats: Sequence[str]
) -> dict[str, bytes]:
    """One figure in each format, and its `text`. The user's Matplotlib settings play no part."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | RC):
        sheet = Sheet(labels)
        FIGURES[name](sheet, *subjects)
        figure, files = sheet.finish(), {"text": "".join(sheet.lettered).encode()}
        # Only text outside the usual font needs the figure searched for it.
        if others := sorted(set(map(font_with, files["text"].decode())) - {None, font_with("a")}):  # type: ignore[type-var]
            families = [*RC["font.family"], *(_family(str(file)) for file in others)]
            for text in figure.findobj(Text):
                text.set_fontfamily(families)
        for format in formats:
            buffer = io.BytesIO()
            dpi = min(200, sheet.output.dpi) if format == "svg" else sheet.output.dpi
            figure.savefig(buffer, format=format, dpi=dpi, **_OPTIONS[format])
            files[format] = _flattened(buffer, sheet) if format == "tiff" else buffer.getvalue()
    return files
