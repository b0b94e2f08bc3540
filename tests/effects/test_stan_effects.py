"""The effects of a Stan program with a table, beside the same sums done by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import EXAMPLE, texts

import bayesreport

SHORT = {"sampling": {"chains": 2, "warmup": 300, "draws": 300, "seed": 1}}
DATA = "data { int N; vector[N] x; vector[N] treated; vector[N] y; }"
PARAMETERS = "parameters { real a; real b; real c; real<lower=0> s; }"
PRIORS = "a ~ normal(0, 5); b ~ normal(0, 5); c ~ normal(0, 5); s ~ exponential(1);"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    x, treated = rng.normal(10, 2, 60), np.arange(60) % 2
    return pd.DataFrame({"x": x, "treated": treated, "y": x / 2 + treated + rng.normal(size=60)})


def fitted(folder, table, mean, transformed="", **settings):
    (folder / "model.stan").write_text(
        f"{DATA} transformed data {{ {transformed} }} {PARAMETERS}"
        f" model {{ {PRIORS} y ~ normal({mean}, s); }}"
    )
    report = bayesreport.collect(model=folder / "model.stan", data=table, settings=SHORT | settings)
    draws = report.to_datatree().posterior
    return report, {name: draws[name].to_numpy().ravel() for name in "abc"}


def ends(report, name):
    return report.effects.set_index("name").loc[name, ["point", "lower", "upper"]].tolist()


def summary(draws):
    return pytest.approx(np.quantile(draws, [0.5, 0.025, 0.975]), abs=1e-9)


@pytest.mark.parametrize(
    ("mean", "transformed"),
    [
        ("a + b * z + c * treated", "vector[N] z = (x - mean(x)) / sd(x);"),
        ("a + b * (x - mean(x)) / sd(x) + c * treated", ""),
    ],
)
def test_a_program_that_scales_its_predictor_keeps_the_constants(
    tmp_path, table, mean, transformed
):
    report, d = fitted(tmp_path, table, mean, transformed)
    assert ends(report, "step_x") == summary(d["b"] / table.x.std())
    assert ends(report, "difference_treated[1]") == summary(d["c"])
    assert ends(report, "mean_treated[0]") == summary(d["a"])


def test_an_interaction_is_found_and_given_within_each_level(tmp_path, table):
    report, d = fitted(tmp_path, table, "a + b * x + c * x .* treated")
    assert ends(report, "step_x_by_treated[0]") == summary(d["b"])
    assert ends(report, "step_x_by_treated[1]") == summary(d["b"] + d["c"])
    assert ends(report, "difference_treated[1]") == summary(d["c"] * table.x.mean())


def test_no_effect_is_given_where_a_row_depends_on_the_others(tmp_path, table):
    report, _ = fitted(tmp_path, table, "a + b * cumulative_sum(x) / 100 + c * treated")
    assert report.effects.empty
    assert "No effects on the scale of the outcome are given" in texts(report)["manuscript"]


def test_a_column_that_is_computed_from_another_follows_it(tmp_path, table):
    squared = table.assign(treated=table.x**2)
    report, d = fitted(tmp_path, squared, "a + b * x + c * treated")
    assert ends(report, "step_x") == summary(d["b"] + d["c"] * (2 * table.x.mean() + 1))
    assert "treated" not in set(report.effects.predictor)


def test_the_example_projects_effects_equal_its_formulas():
    settings = SHORT | {"effects": {"at": {"relig": 0}}, "sensitivity": {"run": False}}
    report = bayesreport.collect(EXAMPLE, settings=settings)
    draws = report.to_datatree().posterior
    by_formula = draws["state_difference"].to_numpy()
    assert ends(report, "difference_state_cond[0.5]") == summary(by_formula)
    by_country = draws["country_difference"].to_numpy().mean(axis=-1)
    assert ends(report, "difference_state_cond_observed[0.5]") == summary(by_country)
    bodily = expit(draws["alpha"] - draws["b_state"] / 2).to_numpy()
    assert ends(report, "mean_state_cond[-0.5]") == summary(bodily)
    new, theirs = ends(report, "difference_state_cond_new[0.5]"), draws["new_difference"]
    assert new == pytest.approx(np.quantile(theirs, [0.5, 0.025, 0.975]), abs=0.07)


@pytest.mark.parametrize("gap", [0, 20])
def test_arms_that_do_not_overlap_are_called_an_extrapolation(tmp_path, table, gap):
    rows = table.assign(x=table.x + gap * table.treated)
    report, _ = fitted(tmp_path, rows, "a + b * x + c * treated")
    assert ("are extrapolations" in texts(report)["manuscript"]) == bool(gap)


def test_wild_predictions_get_no_r2(tmp_path, table):
    report, _ = fitted(tmp_path, table, "a + 100 * x + 0.001 * (b * x + c * treated)")
    assert (report.evidence["r2"], "accounted for" in texts(report)["manuscript"]) == (None, False)


@pytest.mark.parametrize(("mean", "idle"), [("a + b * x", True), ("a + b * x + c", False)])
def test_a_parameter_that_the_data_cannot_inform_is_said_to_be_so(tmp_path, table, mean, idle):
    report, _ = fitted(tmp_path, table, mean)
    assert ("Nothing links `c` to the likelihood" in texts(report)["manuscript"]) == idle
