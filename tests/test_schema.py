"""The declared keys of the evidence, and the roles of its fields and of the project's."""

import json
from dataclasses import dataclass
from typing import Literal, get_args, get_origin

import numpy as np
import pytest
from support import ROOT, SCHEMA, schema_errors

from bayesreport.evidence.serialise import plain
from bayesreport.project.schema import Section
from bayesreport.roles import Private, Role, fields_of, mark_of

SNAPSHOTS = sorted((ROOT / "tests" / "snapshots").glob("*/evidence.json"))


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", SNAPSHOTS, ids=lambda path: path.parent.name)
def test_evidence_follows_the_published_schema(path):
    assert schema_errors(read(path)) == []


def test_the_schema_refuses_an_unknown_key_and_a_wrong_type():
    evidence = read(ROOT / "tests/snapshots/schools/evidence.json")
    evidence["estimates"][0]["mode"] = 1
    evidence["sampler"]["chains"] = "four"
    at = next(i for i, check in enumerate(evidence["checks"]) if check["id"] == "sampler")
    evidence["checks"][at]["divergences"] = "none"
    assert {"$.estimates[0]", "$.sampler.chains", f"$.checks[{at}]"} <= set(schema_errors(evidence))


def test_the_schema_gives_roles_and_leaves_out_what_is_private():
    parts = read(SCHEMA)["$defs"]
    estimate = parts["schema.EstimateEntry"]["properties"]
    assert (estimate["mean"]["role"], estimate["label"]["role"]) == ("verified", "wording")
    assert "k" not in parts["loo.Loo"]["properties"]


def holds_text(hint):
    if get_origin(hint) is Literal:
        return False
    inner = get_args(hint)[1:] if get_origin(hint) is dict else get_args(hint)
    return hint is str or any(map(holds_text, inner))


def test_all_text_in_a_project_says_whether_it_is_blinded():
    tables = (each for each in Section.__subclasses__() if each.__module__ == Section.__module__)
    fields = (field for table in tables for field in fields_of(table))
    texts = [field for field in fields if holds_text(field.hint)]
    assert len(texts) > 30
    assert [field.name for field in texts if not mark_of(field.hint, Role)] == []


def test_an_array_is_never_published_unmarked():
    @dataclass
    class Marked:
        count: int
        rows: Private[np.ndarray]

    @dataclass
    class Unmarked:
        rows: np.ndarray

    assert plain(Marked(2, np.ones(2))) == {"count": 2}
    with pytest.raises(TypeError, match="Private"):
        plain(Unmarked(np.ones(2)))
