"""Fits for PyMC and Bambi models that cost no compilation."""

import numpy as np
import pytest
from arviz_base import from_dict
from scipy.special import softmax

SAMPLING = {
    "chains": 2,
    "cores": 1,
    "random_seed": 1,
    "progressbar": False,
    "compute_convergence_checks": False,
}


@pytest.fixture(scope="module")
def interpreted():
    """For a model of a few lines, compiling takes far longer than the draws do."""
    import pytensor

    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


def tree_of(posterior, lp=None, library="pymc", attrs=None, **more):
    """Draws as NUTS would leave them, with healthy statistics."""
    shape, rng = next(iter(posterior.values())).shape[:2], np.random.default_rng(0)
    statistics = {
        "diverging": np.zeros(shape, bool),
        "tree_depth": np.full(shape, 3),
        "energy": rng.normal(size=shape),
    } | ({} if lp is None else {"lp": lp})
    labels = {key: more.pop(key, None) for key in ("coords", "dims")}
    tree = from_dict({"posterior": posterior, "sample_stats": statistics} | more, **labels)
    tree["posterior"].attrs |= {"inference_library": library, "tuning_steps": 500} | (attrs or {})
    return tree


def on_grid(log_density, draws=250, **ranges):
    """Independent draws from a density of up to three variables, and its value at each."""
    rng = np.random.default_rng(1)
    axes = [np.linspace(*ends, 120 if len(ranges) < 3 else 25) for ends in ranges.values()]
    cells = [each.reshape(-1, 1) for each in np.meshgrid(*axes)]
    chosen = rng.choice(len(cells[0]), 2 * draws, p=softmax(log_density(*cells).ravel()))
    values = [
        cell[chosen] + (axis[1] - axis[0]) * rng.uniform(-0.5, 0.5, (2 * draws, 1))
        for cell, axis in zip(cells, axes, strict=True)
    ]
    posterior = {name: each.reshape(2, draws) for name, each in zip(ranges, values, strict=True)}
    return posterior, log_density(*values).reshape(2, draws)


def total(terms):
    return terms.sum(axis=1, keepdims=True)


def completed(tree, model):
    """The fit with all that its model adds."""
    from bayesreport.backends.arviz.reader import read_arviz
    from bayesreport.backends.pymc.refitter import complete_from_pymc

    return complete_from_pymc(tree, read_arviz(tree), model)


def described(model, **shapes):
    """A model's description, which needs the names of the draws and not their values."""
    from bayesreport.backends.arviz.reader import read_arviz
    from bayesreport.backends.pymc.live import PymcModel

    rng, dims, posterior = np.random.default_rng(0), {}, {}
    for each in (*model.free_RVs, *model.deterministics):
        own = model.named_vars_to_dims.get(each.name, ())
        shape = shapes.get(each.name) or [len(model.coords[d]) for d in own] or each.type.shape
        posterior[each.name], dims[each.name] = rng.normal(size=(2, 5, *shape)), list(own)
    coords = {name: list(labels) for name, labels in model.coords.items()}
    return PymcModel(model).described(read_arviz(tree_of(posterior, coords=coords, dims=dims)))
