"""A hypothesis means what its author meant, and goes on meaning it after the plan is frozen."""

import numpy as np
import pytest
from scipy.stats import norm
from support import fit_of, mean_posterior, mean_project, texts

import bayesreport
from bayesreport import ReportError

RISK = {"rd": np.random.default_rng(0).normal(-0.087, 0.04, (4, 4000))}
OVER_FIVE = norm.cdf(-0.05, -0.087, 0.04)


def risk(inequality, format=None, unit="percentage points", draws=RISK, **keys):
    hypothesis = {"label": "h", "inequality": inequality, "threshold": 0.8, **keys}
    settings = {"format": format, "quantities": {"rd": {"unit": unit}}, "hypotheses": [hypothesis]}
    return bayesreport.collect(fit_of(draws), settings=settings)


@pytest.mark.parametrize(
    ("inequality", "keys"),
    [
        ("rd < -5", {}),
        ("rd < -0.05", {}),
        ("rd < -5", {"format": 2}),
        ("-rd > 5 && rd < 0", {"format": 2}),
        ("rd < -0.05", {"format": 1}),
        ("rd < -5", {"format": 1, "units": "printed"}),
        ("rd < -0.05", {"format": 2, "units": "raw"}),
    ],
)
def test_five_points_are_five_points(inequality, keys):
    main = risk(inequality, **keys).evidence["hypotheses"][0]["main"]
    assert main["probability"] == pytest.approx(OVER_FIVE, abs=0.01)
    assert main["decision"] == "supported"


@pytest.mark.parametrize(("inequality", "format"), [("rd < -0.5", None), ("rd < -5", 1)])
def test_a_number_that_could_be_either_shows_both_readings(inequality, format):
    with pytest.raises(ReportError, match=r"probability is 0\.(98|8\d)\..*it is 0\.00"):
        risk(inequality, format)


def test_a_stored_ratio_above_one_is_not_taken_for_percent():
    ratio = {"rd": 1.2 + RISK["rd"]}
    stored = risk("rd > 1.1", 1, "percent", ratio)
    assert stored.evidence["hypotheses"][0]["main"]["probability"] == pytest.approx(0.63, abs=0.02)
    assert "(with `rd` as a proportion)" in texts(stored)["manuscript"]
    with pytest.raises(ReportError, match="two readings"):
        risk("rd > 1.1", None, "percent", ratio)


NULL = """
[sampling]
draws = 4000
[sensitivity]
longer = false
[[hypotheses]]
label = "No effect"
quantity = "mu"
null = -0.2
threshold = 0.55
"""


def exact_factor(prior_sd):
    return norm.pdf(-0.2, 0, prior_sd) / norm.pdf(-0.2, *mean_posterior(0, prior_sd))


def test_a_bayes_factor_says_what_is_favoured_whatever_the_label(tmp_path):
    report = bayesreport.collect(mean_project(tmp_path, NULL))
    text = texts(report)["manuscript"]
    assert "favours `mu` differing from −0.2 over its being −0.2" in text
    assert "is supported" not in text
    assert "say whether H1 claims an effect or the null" in text
    low, high = map(float, text.split("it ranged from ")[1].split(". ")[0].split(" to "))
    assert (low, high) == pytest.approx((exact_factor(20), exact_factor(1)), rel=0.5)


def test_an_author_who_claims_the_null_is_contradicted_by_an_effect(tmp_path):
    report = bayesreport.collect(mean_project(tmp_path, NULL + 'claim = "null"'))
    main = report.evidence["hypotheses"][0]["main"]
    assert main["probability"] == pytest.approx(1 / (1 + exact_factor(2)), abs=0.06)
    assert "over its being −0.2, so the hypothesis is contradicted" in texts(report)["manuscript"]


PLANNED = """
[sensitivity]
run = false
[quantities.p]
formula = "inv_logit(mu)"
{unit}
{first}
[[hypotheses]]
label = "Near a half"
quantity = "p"
equivalence = [40, 80]
threshold = 0.9
"""


def test_a_change_of_unit_is_a_deviation(tmp_path):
    mean_project(tmp_path, PLANNED.format(unit='unit = "percent"', first=""))
    bayesreport.preregister(tmp_path, tmp_path / "plan", "md", freeze=True)
    assert bayesreport.collect(tmp_path).evidence["deviations"] == []
    report = bayesreport.collect(mean_project(tmp_path, PLANNED.format(unit="", first="")))
    assert [each["section"] for each in report.evidence["deviations"]] == ["units"]
    assert report.evidence["hypotheses"][0]["exploratory"]
    assert "preregistered" not in texts(report)["manuscript"]


def test_a_registered_hypothesis_keeps_its_number(tmp_path):
    unit = 'unit = "percent"'
    bayesreport.preregister(
        mean_project(tmp_path, PLANNED.format(unit=unit, first="")),
        tmp_path / "o",
        "md",
        freeze=True,
    )
    added = '[[hypotheses]]\nlabel = "New"\ninequality = "mu < -1"\nthreshold = 0.9\n'
    for name, key in (("", "h2"), ('name = "harm"', "harm")):
        mean_project(tmp_path, PLANNED.format(unit=unit, first=added + name))
        numbers = bayesreport.collect(tmp_path).numbers
        assert numbers["hypotheses.h1.decision"] == "supported"
        assert numbers[f"hypotheses.{key}.decision"] == "contradicted"
