"""Plans from any backend, sample sizes, and deviations beside their results."""

import re

import numpy as np
import pandas as pd
import pytest
from pymc_support import SAMPLING
from scipy.stats import norm
from support import MEAN_MODEL, SHARED, command, make_project, mean_posterior, mean_project, texts

import bayesreport

WORDS = """
format = 2
question = "Does it work?"
[priors."*"]
why = "They are wide."
[preregistration]
data_seen = false
stopping_rule = "We stop at the planned size."
on_failure = "We will run longer chains."
"""
RULE = '[[hypotheses]]\nlabel = "It works"\ninequality = "{}"\nthreshold = {}\n'
NO_RUNS = "[sensitivity]\nrun = false\n"


def attachment(folder, **options):
    written = bayesreport.preregister(folder, folder / "out", "md", **options)
    return written, (folder / "out/preregistration.md").read_text().replace("\u00a0", " ")


def test_a_plan_with_placeholders_is_a_draft_unless_it_is_frozen_on_request(tmp_path):
    folder = mean_project(tmp_path)
    written, text = attachment(folder)
    assert written.placeholders
    assert "This is a draft" in text
    assert not (folder / "plan.json").exists()
    assert command("prereg", folder, "-o", folder / "out", "--format", "md", "--freeze").stdout
    assert (folder / "plan.json").exists()


def test_a_finished_plan_is_frozen_unless_a_draft_is_asked_for(tmp_path):
    own = WORDS + 'exclusions = "None."\n[model]\nstan = "m.stan"\ndata = "d.csv"\n'
    folder = make_project(tmp_path, own, m_stan=TRIAL, d_csv="arm\n" + "0\n1\n1\n" * 10)
    attachment(folder, freeze=False)
    assert not (folder / "plan.json").exists()
    _, text = attachment(folder)
    assert "This plan was frozen" in text
    assert "We plan 30 observations. By `arm`, they are allocated as 10 at `arm` = 0 and 20" in text
    assert "**Exclusions.** None." in text


@pytest.mark.needs("shared")
def test_a_plan_from_a_brms_prior_fit_holds_for_the_final_fit(tmp_path):
    def write(name):
        own = f'[model]\nfit = "{SHARED}/fits/{name}/fit.rds"\n'
        rules = RULE.format("b_Trt1 < 0", 0.9) + RULE.format('ratio_Trt[\\"1\\"] < 1', 0.9)
        return make_project(tmp_path, WORDS + own + rules + NO_RUNS)

    with pytest.raises(bayesreport.ReportError, match="holds a posterior"):
        attachment(write("brms_epilepsy"))
    _, text = attachment(write("brms_epilepsy_prior"))
    assert "236 observations, in 59 levels of `patient`" in text
    report = bayesreport.collect(write("brms_epilepsy"))
    assert report.evidence["deviations"] == []
    assert [each["exploratory"] for each in report.evidence["hypotheses"]] == [False, False]
    assert "By the preregistered threshold of 0.9" in texts(report)["manuscript"]
    assert not {"model", "priors"} & set(report.record.adherence.uncompared)
    smaller = bayesreport.collect(SHARED / "fits/brms_epilepsy/additive.rds", project=tmp_path)
    assert {"model", "priors.b_zAge"} <= {each["id"] for each in smaller.evidence["deviations"]}


@pytest.mark.needs("pymc")
def test_a_plan_from_a_bambi_model_holds_for_the_final_fit(tmp_path):
    import bambi

    rng, arm = np.random.default_rng(0), np.arange(60) % 2
    design = pd.DataFrame({"arm": np.array(["control", "drug"])[arm], "site": list("abcdef") * 10})
    design["site"] = np.sort(design["site"])
    formula = "y ~ arm + (1 | site)"
    rules = RULE.format('arm[\\"drug\\"] > 0', 0.9) + RULE.format(
        'difference_arm[\\"drug\\"] > 0', 0.9
    )
    folder = make_project(tmp_path, WORDS + rules + NO_RUNS)
    _, text = attachment(folder, model=bambi.Model(formula, design.assign(y=rng.normal(size=60))))
    assert "30 for control and 30 for drug" in text
    model = bambi.Model(formula, design.assign(y=10 + 3 * arm + 2 * rng.normal(size=60)))
    evidence = bayesreport.collect(
        model.fit(draws=200, tune=200, **SAMPLING), model=model, project=folder
    ).evidence
    assert evidence["deviations"] == []
    assert [each["exploratory"] for each in evidence["hypotheses"]] == [False, False]


TRIAL = """data { int N; vector[N] arm; vector[N] y; } parameters { real a; real b; }
model { a ~ normal(0, 100); b ~ normal(0, 100); y ~ normal(a + b * arm, 1); }"""


def powers(text):
    """Each row's size, with its percentages and their errors."""
    rows = re.findall(r"^\| (\d+) +((?:\| +[\d.]+ \([\d.]+\) +)+)\|$", text, re.MULTILINE)
    return {int(n): np.array(re.findall(r"([\d.]+) \(([\d.]+)\)", c), float) for n, c in rows}


def trial(folder, study):
    own = (
        WORDS + study + '\n[model]\nstan = "m.stan"\ndata = "d.csv"\n' + RULE.format("b > 0", 0.975)
    )
    return make_project(folder, own, m_stan=TRIAL, d_csv="arm\n" + "0\n1\n" * 15)


def test_the_power_curve_of_a_normal_trial_is_its_closed_form_and_amends_no_plan(tmp_path):
    attachment(trial(tmp_path, ""))
    plan = (tmp_path / "plan.json").read_text()
    study = "design = 150\nsizes = [20, 80]\ntrue_effects = { b = [0.6] }\ntrue_values = { a = 0 }"
    found = powers(attachment(trial(tmp_path, study))[1])
    assert list(found) == [20, 80]
    for size, cells in found.items():
        wanted = 100 * norm.cdf(np.array([0, 0.6]) * np.sqrt(size) / 2 - norm.ppf(0.975))
        errors = np.sqrt(wanted * (100 - wanted) / 150)
        assert (np.abs(cells[:, 0] - wanted) < 3 * errors).all()
        np.testing.assert_allclose(cells[:, 1], errors, atol=0.7)
    assert (tmp_path / "plan.json").read_text() == plan
    assert (tmp_path / "out/figures/prereg-power-curve-0.png").exists()


def test_assurance_under_a_design_prior(tmp_path):
    study = 'design = 200\nsizes = [200]\ndesign_prior = { b = "normal(0.45, 0.4)" }'
    ((share, error),) = powers(attachment(trial(tmp_path, study))[1])[200]
    se = 2 / np.sqrt(200)
    assert abs(share - 100 * norm.cdf((0.45 - 1.96 * se) / np.hypot(se, 0.4))) < 3 * error


@pytest.mark.needs("shared")
def test_a_brms_design_has_more_power_with_a_larger_effect(tmp_path):
    own = "design = 8\nsizes = [118]\ntrue_effects = { b_Trt1 = [-2] }\n"
    own += "[preregistration.true_values]\n"
    own += 'Intercept = 2\nb_zAge = 0\nb_zBase = 0.5\n"b_zBase:Trt1" = 0\nsd = 0.3\n'
    own += f'[model]\nfit = "{SHARED}/fits/brms_epilepsy_prior/fit.rds"\n'
    folder = make_project(tmp_path, WORDS + own + RULE.format("b_Trt1 < 0", 0.99))
    (strong, _), (null, _) = powers(attachment(folder)[1])[118]
    assert (strong, null < 30) == (100, True)


def test_a_deviation_is_told_with_the_result_under_the_registered_prior_and_rule(tmp_path):
    def write(prior, threshold, words=WORDS):
        own = '[model]\nstan = "model.stan"\ndata = "data.json"\n' + RULE.format(
            "mu > 0", threshold
        )
        code = MEAN_MODEL.replace("normal(0, 2)", prior)
        mean_project(tmp_path, model_stan=code)
        return make_project(tmp_path, words + own)

    attachment(write("normal(0, 0.2)", 0.9))
    folder = write("normal(0, 2)", 0.8, WORDS.replace("at the planned size", "when we like"))
    report = bayesreport.collect(folder)
    results = texts(report)["manuscript"].split("## Results")[1]
    ids = {each["id"] for each in report.evidence["deviations"]}
    assert ids == {"priors.mu", "hypotheses.mu > 0", "statements.stopping_rule"}
    assert "The stopping rule differed from the registered one" in results
    mean, sd = mean_posterior(0, 0.2)
    point = re.search(r"Under the registered prior, `mu` was ([\d.]+)", results)[1]
    assert float(point) == pytest.approx(mean, abs=0.02)
    said = r"the probability was ([\d.]+), and by the registered threshold of 0.9 the decision "
    said += "is “undecided”"
    assert float(re.search(said, results)[1]) == pytest.approx(norm.cdf(mean / sd), abs=0.03)
    assert "the hypothesis is supported" in results
