"""brms fits of many kinds, against the priors in `fixtures/brms/make.R`."""

import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest
from support import SHARED, texts

import bayesreport
from bayesreport import limits
from bayesreport.backends.registry import read_files
from bayesreport.errors import ReportError

FOLDER = Path(__file__).parents[1] / "fixtures" / "brms"
PRIORS = {
    "multivariate": {"b_y_x": ("normal", 0, 2), "b_w_x": ("flat",)},
    "distributional": {"b_sigma_z": ("normal", 0, 0.5), "b_x": ("flat",)},
    "nonlinear": {"b_a_Intercept": ("normal", 1, 2), "b_c_Intercept": ("gamma", 2, 5)},
    "smooth": {"sds_sx_1": ("exponential", 2)},
    "monotonic": {"bsp_modose": ("normal", 0, 3)},
    "horseshoe": {"b_x": ("unrecognised",)},
    "no_centring": {"b_Intercept": ("normal", 0, 5), "b_z": ("cauchy", 0, 1)},
    "nested": {
        "sd_land__Intercept": ("exponential", 3),
        "sd_land:site__Intercept": ("student_t", 3, 0, 2.5),
    },
    "names": {"b_x": ("normal", 0, 1)},
    "ordinal": {"b_x": ("normal", 0, 1)},
}


@pytest.mark.parametrize("name", PRIORS)
def test_each_parameter_has_the_prior_that_it_was_given(name):
    report = bayesreport.collect(FOLDER / f"{name}.rds")
    found = {
        prior["parameter"]: (prior["family"], *prior["arguments"].values())
        for prior in report.evidence["priors"]
    }
    assert {key: found[key] for key in PRIORS[name]} == PRIORS[name]
    assert "two chains" in texts(report)["manuscript"]


def test_level_names_keep_their_letters():
    names = " ".join(read_files([FOLDER / "names.rds"]).posterior.names)
    assert all(level in names for level in ("Ελλάδα", "日本", "Tomé"))


def test_any_damage_gives_a_fit_or_a_message(tmp_path):
    whole, rng = lzma.decompress((FOLDER / "nested.rds").read_bytes()), np.random.default_rng(0)
    refused = 0
    for turn in range(120):
        damaged = bytearray(whole[: rng.integers(len(whole))] if turn % 4 == 0 else whole)
        for place in rng.integers(len(damaged), size=3):
            damaged[place] = rng.integers(256)
        (tmp_path / "fit.rds").write_bytes(gzip.compress(damaged, 1))
        try:
            assert read_files([tmp_path / "fit.rds"]).posterior.chains == 2
        except ReportError:
            refused += 1
    assert 30 <= refused < 120


def test_a_file_that_expands_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RDS_BYTES", 20_000)
    with pytest.raises(ReportError, match=r"limit|more than|larger"):
        read_files([FOLDER / "nested.rds"])


def test_the_link_of_a_second_formula_is_stated():
    text = texts(bayesreport.collect(FOLDER / "distributional.rds"))["manuscript"]
    assert "We regressed the residual SD on `z`, with a log link." in text
    assert "Left out" not in text


@pytest.mark.needs("shared")
@pytest.mark.parametrize(
    ("name", "contrasts", "dropped"),
    [("brms_airquality", {"Month": "sum"}, 42), ("brms_tooth", {}, 0)],
)
def test_other_contrasts_and_dropped_rows_are_stated(name, contrasts, dropped):
    report = bayesreport.collect(SHARED / "fits" / name / "fit.rds")
    assert (report.evidence["model"]["contrasts"], report.evidence["model"]["dropped"]) == (
        contrasts,
        dropped,
    )
    assert ("42 rows had missing values" in texts(report)["manuscript"]) == bool(dropped)
