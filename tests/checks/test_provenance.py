import json
import shutil

import numpy as np
import pytest
from support import SCHOOLS, finding, statuses, texts, write_chains

import bayesreport
from bayesreport.backends.stan import engine


def edited(tmp_path, file, old, new):
    folder = shutil.copytree(SCHOOLS, tmp_path / "fit")
    text = (folder / file).read_text()
    assert old in text
    (folder / file).write_text(text.replace(old, new))
    return bayesreport.collect(folder)


def test_an_unedited_six_digit_fit_is_consistent(schools):
    assert statuses(schools)["provenance"] == "pass"
    appendix = texts(schools)["appendix"]
    assert "consistent with" in appendix
    assert "verified" not in appendix


@pytest.mark.parametrize(
    "edit",
    [
        ("model.stan", "normal(0, 20)", "normal(0, 21)"),
        ("model.stan", "tau ~ normal", "tau ~ cauchy"),
        ("model.stan", "mu + tau * z;", "mu - tau * z;"),
        ("data.json", "28", "27.9"),
    ],
)
def test_one_edit_fails_and_nothing_is_taken_from_the_program(tmp_path, edit):
    report = edited(tmp_path, *edit)
    assert statuses(report)["provenance"] == "fail"
    assert (report.evidence["priors"], report.evidence["loo"]) == ([], None)
    assert "Normal(" not in texts(report)["manuscript"]


def test_two_programs_beside_the_draws_are_not_chosen_between(tmp_path):
    folder = shutil.copytree(SCHOOLS, tmp_path / "fit")
    shutil.copy(folder / "model.stan", folder / "other.stan")
    assert "both model.stan and other.stan" in str(
        finding(bayesreport.collect(folder), "provenance").detail
    )


CONSTRAINED = """
parameters { simplex[4] p; cholesky_factor_corr[3] L; sum_to_zero_vector[4] u;
  ordered[3] c; real wide; }
model { p ~ dirichlet(rep_vector(2, 4)); L ~ lkj_corr_cholesky(2); u ~ normal(0, 1);
  c ~ normal(0, 1); wide ~ normal(0, 1000); 0.5 ~ normal(wide, 0.1); }
generated quantities { real twice = 2 * p[1]; real noise = normal_rng(0, 1); }
"""


@pytest.mark.parametrize("digits", [6, 8])
def test_rounded_draws_of_constrained_parameters_pass(tmp_path, digits):
    names, values = engine.sample(CONSTRAINED, "{}", engine.Sampling(2, 300, 300, 1, 1, 0.8, 10))
    columns = {
        name.replace("[", ".").replace(",", ".").rstrip("]"): column
        for name, column in zip(names, values, strict=True)
    }
    files = write_chains(
        tmp_path, {name: column for name, column in columns.items() if not name.endswith("__")}
    )
    for chain, file in enumerate(files):
        head, body = file.read_text().split("# Adaptation terminated\n")
        table = np.loadtxt(body.splitlines(), delimiter=",")
        table[:, 0] = columns["lp__"][chain]
        np.savetxt(file, table, f"%.{digits}g", ",", header=head.rstrip(), comments="")
    (tmp_path / "model.stan").write_text(CONSTRAINED)
    found = finding(bayesreport.collect(tmp_path), "provenance")
    assert (found.status, found.comparison.stored) == ("pass", ("twice",))
    (tmp_path / "model.stan").write_text(CONSTRAINED.replace("2 * p[1]", "2 * p[2]"))
    assert finding(bayesreport.collect(tmp_path), "provenance").comparison.stored_differ == (
        "twice",
    )


def test_a_prior_too_flat_to_test_is_named(tmp_path):
    (tmp_path / "m.stan").write_text(
        "data { real y; } parameters { real a; real b; } model { a ~ normal(0, 1e6); b ~ normal(0,"
        " 1); y ~ normal(a + b, 1); }"
    )
    (tmp_path / "d.json").write_text(json.dumps({"y": 1}))
    assert finding(bayesreport.collect(tmp_path / "m.stan"), "provenance").too_flat == ("a",)
