"""The example project, from its plan to its report, with shorter chains."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from support import command, schema_errors

EXAMPLE = Path(__file__).parents[1] / "example_project"


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "project"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns(".*", "eight_schools"))
    edit(folder / "bayesreport.toml", "warmup = 500\ndraws = 1000", "warmup = 150\ndraws = 250")
    planned = command("prereg", folder, "--freeze", "-o", folder / "plan", "--format", "md")
    assert planned.returncode == 0, planned.stderr
    edit(folder / "models" / "binomial.stan", "b_relig ~ normal(0, 1)", "b_relig ~ normal(0, 2)")
    done = command("build", folder, "-o", folder / "out", "--format", "md", "--format", "html")
    assert done.returncode == 0, done.stderr
    return folder / "out", json.loads((folder / "out" / "evidence.json").read_text("utf-8"))


def test_every_point_of_the_checklist_is_run(built):
    out, evidence = built
    status = {check["id"]: check["status"] for check in evidence["checks"]}
    assert "not_run" not in status.values()
    assert [run["error"] for run in evidence["runs"] if run["error"]] == []
    assert schema_errors(evidence) == []
    assert (out / "appendix.md").exists() and (out / "appendix.html").exists()


def test_the_state_effect_agrees_with_the_odds_ratios_within_countries(built):
    data = pd.read_csv(EXAMPLE / "data" / "afterlife.csv")
    shares = data.pivot_table("response", "country", "state") / 3
    crude = np.mean(logit(shares["mind"]) - logit(shares["body"]))
    row = pd.read_csv(built[0] / "tables" / "quantities.csv", index_col=0).loc["b_state"]
    assert row["lower"] < crude < row["upper"]


def test_the_planted_misfit_and_the_changed_prior_are_both_reported(built):
    out, evidence = built
    status = {check["id"]: check["status"] for check in evidence["checks"]}
    assert status["posterior_predictive"] in ("caution", "fail")
    assert [each["id"] for each in evidence["deviations"]] == ["priors.b_relig"]
    assert "deviat" in (out / "manuscript.md").read_text("utf-8").lower()
