"""What stands for the fit of a live model that has not been fitted."""

import copy
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.initial_point import make_initial_point_fn

from bayesreport.backends.pymc.bambi import name_of, response_of
from bayesreport.backends.pymc.live import quietly
from bayesreport.errors import NotDerivable, ReportError

_DRAWS = 50


def stand_in(model: Any) -> xr.DataTree:
    """Points near the model's starting values, under the names that its fit will have."""
    formula = hasattr(model, "formula")
    try:
        with quietly():
            if formula and not model.built:
                model = copy.copy(model)
                model.build()
            graph = model.backend.model if formula else model
            rows = {"__obs__", f"{name_of(response_of(model))}_obs"} if formula else set()
            dims = graph.named_vars_to_dims
            kept = [
                each
                for each in (*graph.free_RVs, *graph.deterministics)
                if not (
                    formula
                    and (each.name.endswith("_offset") or rows & set(dims.get(each.name, ())))
                )
            ]
            start = make_initial_point_fn(model=graph, jitter_rvs=set(graph.free_RVs))
            compute = graph.compile_fn(
                graph.replace_rvs_by_values(kept), inputs=graph.value_vars, on_unused_input="ignore"
            )
            values = zip(*(compute(start(seed)) for seed in range(_DRAWS)), strict=True)
            arrays = {
                each.name: np.array(own)[None] for each, own in zip(kept, values, strict=True)
            }
    except NotDerivable as refusal:
        raise ReportError(f"The model cannot be read, because {refusal.reason}.") from None
    from arviz_base import from_dict

    tree: xr.DataTree = from_dict(
        {"posterior": arrays},
        coords={name: list(levels) for name, levels in graph.coords.items() if levels is not None},
        dims={name: list(dims[name]) for name in arrays if name in dims and all(dims[name])},
    )
    tree["posterior"].attrs |= {
        "inference_library": "pymc",
        "inference_library_version": pm.__version__,
    }
    tree["posterior"].attrs |= {"modeling_interface": "bambi"} if formula else {}
    return tree
