"""Several models as one paper."""

import json
import shutil

import numpy as np
import pytest
from support import MEAN_DATA, MEAN_MODEL, SHARED, command, expected, make_project, schema_errors

import bayesreport
from bayesreport.progress import Progress

PROJECT = """
format = 2
[model]
data = "data.json"
marginal_likelihood = true
[sensitivity]
run = false
[priors."*"]
why = "They are wide."
[models.wide]
stan = "wide.stan"
label = "Wide"
[models.far]
stan = "far.stan"
label = "Far"
[[models.far.hypotheses]]
label = "It is positive"
inequality = "mu > 0"
[models.other]
stan = "wide.stan"
data = "other.json"
"""
FAR = MEAN_MODEL.replace("normal(0, 2)", "normal(4, 0.1)")


def project(folder, toml=PROJECT):
    other = {"N": 6, "y": [1.0, 2, 3, 1, 2, 2.5]}
    files = {"wide_stan": MEAN_MODEL, "far_stan": FAR, "data_json": MEAN_DATA, "other_json": other}
    return make_project(folder, toml, **files)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("paper"))
    paper = bayesreport.collect(folder)
    paper.write(folder / "out", "md")
    return folder, paper


def read(built, name):
    return (built[0] / "out" / f"{name}.md").read_text().replace("\u00a0", " ")


def closed_forms(mean, sd):
    """Each leave-one-out log density, and the log marginal likelihood."""
    from scipy.stats import multivariate_normal, norm

    y, precision = np.array(MEAN_DATA["y"]), 9 + sd**-2
    left_out = norm.logpdf(y, (y.sum() - y + mean / sd**2) / precision, (1 + 1 / precision) ** 0.5)
    return left_out, multivariate_normal.logpdf(y, np.full(10, mean), np.eye(10) + sd**2)


def test_only_models_of_the_same_observations_are_compared(built):
    evidence = built[1].evidence
    assert list(evidence["models"]) == ["wide", "far", "other"]
    (found,) = evidence["comparisons"]
    (far, far_marginal), (wide, wide_marginal) = closed_forms(4, 0.1), closed_forms(0, 2)
    assert (found["model"], found["reference"], found["clear"]) == ("far", "wide", True)
    assert found["elpd_difference"] == pytest.approx((far - wide).sum(), abs=0.3)
    assert found["se"] == pytest.approx(np.sqrt(10) * (far - wide).std(ddof=1), abs=0.1)
    assert found["log_bayes_factor"] == pytest.approx(far_marginal - wide_marginal, abs=0.05)
    assert schema_errors(evidence) == []
    text = read(built, "manuscript")
    assert "*Wide* predicted clearly better than *Far*" in text
    assert "The model *other* was not compared" in text


def test_what_is_shared_is_said_once(built):
    methods = read(built, "manuscript").split("## Results")[0]
    for sentence in ("We ran four chains", "They are wide.", "Posteriors are summarised"):
        assert methods.count(sentence) == 1
    assert "*Far.* The parameter `mu` had a Normal(4, 0.1) prior." in methods


def test_numbering_runs_on_and_each_model_has_its_verdicts(built):
    import re

    appendix = read(built, "appendix")
    numbers = [int(n) for n in re.findall(r"\*\*Table (\d+)\.\*\*", appendix)]
    assert numbers == list(range(1, len(numbers) + 1))
    assert "| Check | Wide | Far | other |" in " ".join(appendix.split())
    assert appendix.count("## References") == 1
    assert set(built[1].checks["model"]) == {"wide", "far", "other"}
    assert len(built[1].evidence["models"]["far"]["hypotheses"]) == 1
    assert built[1].evidence["models"]["wide"]["hypotheses"] == []


class Stages(Progress):
    def __init__(self):
        self.seen = []

    def stage(self, description, steps=None):
        self.seen.append(description)


def test_a_change_to_one_model_recomputes_only_that_one(built, tmp_path):
    folder = shutil.copytree(built[0], tmp_path / "copy")
    (folder / "far.stan").write_text(FAR.replace("4, 0.1", "3, 0.1"))
    bayesreport.collect(folder, progress=(stages := Stages()))
    assert stages.seen.count("Sampling") == stages.seen.count("Reading the fit") == 1


def test_one_bad_model_does_not_stop_the_others(built, tmp_path):
    folder = shutil.copytree(built[0], tmp_path / "copy")
    (folder / "far.stan").write_text("not a program")
    done = command("check", folder, "--json")
    assert done.returncode == 1
    assert "far is not reported" in done.stderr
    evidence = json.loads(done.stdout)
    assert (list(evidence["models"]), evidence["unreported"]) == (["wide", "other"], ["far"])


def test_a_published_paper_is_verified_and_an_edited_comparison_found(built, tmp_path):
    evidence, cache = built[1].evidence, built[0] / ".bayesreport-cache"
    evidence["comparisons"][0]["elpd_difference"] += 1
    (tmp_path / "e.json").write_text(json.dumps(evidence))
    done = command("check", built[0], "--against", tmp_path / "e.json", "--json", "--cache", cache)
    found = json.loads(done.stdout)["differences"]
    assert [each["name"] for each in found] == ["comparisons.far.elpd_difference"]


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ("[priors.nu]\nwhy = 'x'", "names nu, which no model has"),
        ("[models.far.output]\npaper = 'a4'", "belongs at the top level"),
        ("[models.'a b']\nstan = 'wide.stan'", "letters, digits"),
        ("[models.last]\nstna = 'wide.stan'", r"\[models.last\]: stna is not a known key"),
    ],
)
def test_a_mistake_is_named(built, tmp_path, added, message):
    cache = built[0] / ".bayesreport-cache"
    with pytest.raises(bayesreport.ReportError, match=message):
        bayesreport.collect(project(tmp_path, PROJECT + added), cache=cache)


@pytest.mark.needs("shared")
def test_the_epilepsy_models_give_rs_differences_and_no_winner(tmp_path):
    files = sorted((SHARED / "fits/brms_epilepsy").glob("*.rds"))
    paper = bayesreport.collect(files)
    assert set(paper.comparisons["reference"]) == {"fit"}
    for each in paper.evidence["comparisons"]:
        theirs = expected("brms_epilepsy")["others"][each["model"]]
        assert [each[k] for k in theirs] == pytest.approx(list(theirs.values()), abs=0.05)
    paper.write(tmp_path, "md")
    assert "we prefer no model" in (tmp_path / "manuscript.md").read_text()
