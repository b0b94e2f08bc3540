"""A copy of a PyMC model under other priors, and a name for what a model is."""

import hashlib
from collections.abc import Iterator
from typing import Any

import cloudpickle
import numpy as np
import pymc as pm
from pymc.distributions.transforms import _default_transform
from pymc.model.fgraph import ModelFreeRV, fgraph_from_model, model_from_fgraph
from pymc.model.transform.conditioning import change_value_transforms

from bayesreport.backends.pymc.distributions import in_pymc
from bayesreport.backends.pymc.graph import ancestry, stored
from bayesreport.errors import NotDerivable
from bayesreport.model.description import Prior
from bayesreport.reasons import Reason

Replacements = dict[str, tuple[tuple[int, ...], list[Prior]]]
"""For each variable, its shape, and one prior or one for each of its elements."""


def _distribution(name: str, shape: tuple[int, ...], priors: list[Prior]) -> Any:
    forms = [in_pymc(prior) for prior in priors]
    if len({(family, *keywords) for family, keywords in forms}) > 1:
        raise NotDerivable(Reason("mixed_families", name))
    keywords = {
        key: np.reshape([each[key] for _, each in forms], shape if forms[1:] else ())
        for key in forms[0][1]
    }
    family = getattr(pm, forms[0][0])
    if family is pm.Uniform or "lower" not in keywords:
        return family.dist(shape=shape, **keywords)
    ends = {side: keywords.pop(side) for side in ("lower", "upper")}
    bounds = {side: None if np.isinf(end).all() else end for side, end in ends.items()}
    return pm.Truncated.dist(family.dist(**keywords), shape=shape, **bounds)


def _transform(old: Any, new: Any, prior: Prior, model: Any) -> Any:
    """The old transform would keep the old bounds, so it stays only for the sake of an order."""
    own = _default_transform(new.owner.op, new)
    if prior.constraint != "ordered":
        return own
    if own is not _default_transform(old.owner.op, old):
        raise NotDerivable(Reason("bounded_and_ordered", old.name))
    return model.rvs_to_transforms[old]


def with_priors(model: Any, replacements: Replacements) -> Any:
    """The model itself is left as it is."""
    if not replacements:
        return model
    # PyMC cannot rewrite a model that has initial values.
    model = cloudpickle.loads(cloudpickle.dumps(model))
    starts = {rv.name: value for rv, value in model.rvs_to_initial_values.items()}
    for rv in model.free_RVs:
        model.set_initval(rv, None)
    graph, transforms = fgraph_from_model(model)[0], {}
    for node in graph.toposort():
        if isinstance(node.op, ModelFreeRV) and (name := node.outputs[0].name) in replacements:
            new, prior = _distribution(name, *replacements[name]), replacements[name][1][0]
            new.name, transforms[name] = name, _transform(model[name], new, prior, model)
            starts[name] = starts[name] if prior.constraint == "ordered" else None
            graph.change_node_input(node, 0, new, import_missing=True, check=False)
    changed = change_value_transforms(model_from_fgraph(graph), transforms)
    for name, value in starts.items():
        changed.set_initval(changed[name], value)
    return changed


def _content(outputs: list[Any]) -> Iterator[bytes]:
    nodes = {node: place for place, node in enumerate(ancestry(outputs))}
    for node in nodes:
        value = stored(node)
        if node.owner:
            yield f"{node.owner.op}{node.index}{[nodes[i] for i in node.owner.inputs]}".encode()
            inner = getattr(node.owner.op, "fgraph", None)
            yield from _content(inner.outputs) if inner else ()
        elif hasattr(value, "tocoo"):
            yield from (part.tobytes() for part in (value.data, *value.tocoo().coords))
        elif isinstance(value, np.ndarray | np.generic):
            yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
        else:
            yield f"{node.name}{node.type}".encode()


def fingerprint(model: Any) -> str:
    """From the density's graph and data, since a model's pickle differs from run to run."""
    outputs = [*model.logp(sum=False), *model.replace_rvs_by_values(model.deterministics)]
    starts = [np.asarray(value).tolist() for value in model.rvs_to_initial_values.values()]
    content = hashlib.sha256(f"{list(model.named_vars)}{starts}".encode())
    for part in _content(outputs):
        content.update(part + b"\0")
    return content.hexdigest()
