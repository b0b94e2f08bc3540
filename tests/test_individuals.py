"""No output names someone who may be a participant, or gives away a small group's data."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import finding, make_project

import bayesreport
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Factor, Fit

MODEL = """data { int N; int G; array[N] int who; vector[N] y; }
parameters { real a; real<lower=0> tau; vector[G] z; }
transformed parameters { vector[G] u = tau * z; }
model { a ~ normal(0, 9); tau ~ normal(0, 2); z ~ std_normal(); y ~ normal(a + u[who], 1); }"""


def project(folder, column, sizes, extra=""):
    levels = np.repeat([f"Zq{7 * i + 11}" for i in range(len(sizes))], sizes)
    data = pd.DataFrame({column: levels, "y": np.random.default_rng(0).normal(5, 1.5, len(levels))})
    toml = (
        '[model]\nstan = "model.stan"\ndata = "data.csv"\n[sampling]\ndraws = 300\nwarmup = 300\n'
        f'[sensitivity]\nrun = false\n[data]\ncolumns = {{ who = "{column}" }}\n{extra}'
    )
    return make_project(folder, toml, model_stan=MODEL, data_csv=data.to_csv(index=False)), data


def everything(report, folder):
    files = report.write(folder / "out", "md,html").files
    return "".join(file.read_text() for file in files if file.suffix != ".png")


def named(text):
    return set(re.findall(r"(?<![A-Za-z0-9+/])Zq\d+\b", text))


@pytest.mark.parametrize(
    ("column", "sizes"), [("ward", [2] * 8), ("ward", [5] * 31), ("PatientID", [6] * 6)]
)
def test_levels_that_may_be_people_are_numbered(tmp_path, column, sizes):
    report = bayesreport.collect(project(tmp_path, column, sizes)[0])
    assert named(everything(report, tmp_path)) == set()
    assert report.evidence["numbered"] == [column]


@pytest.mark.parametrize(
    ("column", "sizes", "extra"),
    [("ward", [6] * 6, ""), ("study", [1] * 8, ""), ("patient", [6] * 6, 'named = "patient"')],
)
def test_other_levels_keep_their_names(tmp_path, column, sizes, extra):
    report = bayesreport.collect(project(tmp_path, column, sizes, extra)[0])
    assert len(named(everything(report, tmp_path))) == len(sizes)


def test_a_name_that_the_author_typed_stays_and_still_means_that_level(tmp_path):
    extra = """[quantities.own]\nformula = 'u["Zq25"]'"""
    report = bayesreport.collect(project(tmp_path, "subject", [6] * 6, extra)[0])
    assert named(everything(report, tmp_path)) == {"Zq25"}
    means = report.quantities.set_index("quantity")["mean"]
    assert means["own"] == means["u[3]"]


def test_no_small_group_has_its_observed_mean_given(tmp_path):
    folder, data = project(tmp_path, "ward", [1, 4, 5, 9, 9, 9])
    (grouping,) = finding(bayesreport.collect(folder), "posterior_predictive").outcomes[0].groupings
    wanted = data.groupby("ward")["y"].mean()[2:]
    assert {m.level: m.observed for m in grouping.means} == pytest.approx(wanted.to_dict())


def test_names_within_quantities_are_numbered_and_the_fingerprint_is_unchanged(tmp_path):
    rng, levels = np.random.default_rng(0), [f"Zq{i}" for i in range(6)]
    names = [*(f"r_id[{v},Intercept]" for v in levels), *(f"b_child{v}x" for v in levels[1:])]
    draws = Draws.of(map(Key.parse, names), rng.normal(size=(len(names), 2, 200)))
    child = Factor(tuple(f"{v}x" for v in levels), np.arange(60) % 6)
    report = bayesreport.collect(Fit(posterior=draws, factors={"child": child}))
    assert list(report.quantities["quantity"][[0, 6]]) == ["r_id[1,Intercept]", "b_child2"]
    assert report.evidence["fingerprint"] == draws.fingerprint
    values = xr.DataArray(rng.normal(size=(2, 200, 6)), dims=("chain", "draw", "participant"))
    tree = xr.DataTree.from_dict({"posterior": xr.Dataset({"u": values}, {"participant": levels})})
    assert named(everything(bayesreport.collect(tree), tmp_path)) == set()
