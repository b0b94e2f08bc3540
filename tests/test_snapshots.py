"""The documents and evidence of a spread of fits. `scripts/snapshots` writes them anew."""

import json
import os
import shutil

import numpy as np
import pytest
from support import ROOT, SCHEMA, SCHOOLS, autoregressive, fit_of, texts

import bayesreport
from bayesreport.evidence.json_schema import json_schema
from bayesreport.evidence.serialise import dumps

FOLDER = ROOT / "tests" / "snapshots"
FIXTURES = ROOT / "tests" / "fixtures"


def planned(folder):
    stored = shutil.copytree(FIXTURES / "release_0_1_0", folder / "stored")
    settings = {"output": {"guidelines": ["barg"]}}
    return bayesreport.collect(stored / "project", cache=stored / "fits", settings=settings)


def unconverged(_):
    chains = autoregressive(np.random.default_rng(0), 0.9, (4, 300)) + np.arange(4)[:, None]
    return bayesreport.collect(fit_of({"b": chains}))


def brms(name):
    return lambda _: bayesreport.collect(FIXTURES / "brms" / f"{name}.rds")


FITS = {
    "schools": lambda _: bayesreport.collect(SCHOOLS),
    "chains_alone": lambda f: bayesreport.collect(
        [shutil.copy(c, f) for c in SCHOOLS.glob("*.csv")]
    ),
    "planned": planned,
    "unconverged": unconverged,
    **{f"brms_{name}": brms(name) for name in ("names", "counts", "imputed")},
}


def five_digits(text):
    value = float(text)
    return float(f"{value:.5g}") if abs(value) > 1e-9 else 0.0


def compare(text, path):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert text.splitlines() == path.read_text(encoding="utf-8").splitlines(), path


@pytest.mark.parametrize("name", FITS)
def test_nothing_changes_unnoticed(name, tmp_path):
    report = FITS[name](tmp_path)
    files = {f"{key}.md": text.split("## References")[0] for key, text in texts(report).items()}
    evidence = json.loads(dumps(report.evidence), parse_float=five_digits)
    files["evidence.json"] = json.dumps(evidence, indent=0, ensure_ascii=False) + "\n"
    for file, text in files.items():
        compare(text, FOLDER / name / file)


def test_the_published_schema_is_the_declared_one():
    compare(json.dumps(json_schema(), ensure_ascii=False, indent=1) + "\n", SCHEMA)
