"""The whole checklist for brms and rstanarm fits, on a machine with no R."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from scipy import stats
from support import ROOT, SHARED, command, expected, finding, loaded, put, read_r, statuses, texts

import bayesreport
from bayesreport.project.distributions import changed, parse_changes
from bayesreport.rdata.objects import R
from bayesreport.regression.censoring import censored_alike

FIXTURES = ROOT / "tests" / "fixtures"
WITH_LOO = "binomial_ml epilepsy inhaler kidney mcycle meta ordinal phd phd_rstan sleep tooth zib"


@pytest.fixture(autouse=True)
def no_r(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.mark.needs("shared")
@pytest.mark.parametrize("name", [*(f"brms_{each}" for each in WITH_LOO.split()), "rstanarm_cbpp"])
def test_loo_is_that_of_r_and_predictions_are_checked(name):
    report, theirs = bayesreport.collect(SHARED / "fits" / name / "fit.rds"), expected(name)["loo"]
    elpd = theirs.get("elpd") or theirs["r_eff_from_chains"]["elpd_loo"]
    assert report.evidence["loo"]["elpd"] == pytest.approx(elpd, abs=1e-3)
    assert (statuses(report)["provenance"], finding(report, "posterior_predictive").why) == (
        "pass",
        None,
    )


@pytest.mark.needs("shared")
def test_the_refits_match_the_fit_and_follow_their_priors(tmp_path):
    tight = {"label": "Tight", "set": {"b_age": "normal(1, 0.001)"}}
    report = bayesreport.collect(
        SHARED / "fits" / "brms_phd",
        refit=True,
        cache=tmp_path,
        settings={"sensitivity": {"widths": False, "priors": [tight]}},
    )
    assert statuses(report)["longer_run"] == "pass"
    (variant,) = finding(report, "effect_priors").variants
    (age,) = (each.estimate for each in variant.shifts if each.main.name == "b_age")
    assert age.mean == pytest.approx(1, abs=0.001)


def test_a_refit_under_decov_has_rstanarms_posterior(tmp_path):
    settings = {
        "sensitivity": {
            "widths": False,
            "priors": [{"label": "Same", "set": {"b": "normal(0, 4)"}}],
        }
    }
    report = bayesreport.collect(
        FIXTURES / "rstanarm/slopes.rds", refit=True, cache=tmp_path, settings=settings
    )
    drifts = finding(report, "longer_run").repeats[0].drifts
    assert {"sd_patient__x", "cor_patient__Intercept__x"} <= {each.initial.name for each in drifts}
    assert max(abs(each.errors) for each in drifts) < 3.5


def shifted(*path):
    def change(fit):
        for name in path[:-1]:
            fit = fit[name]
        values = fit[path[-1]].value.astype(float)
        values[3] += 1
        put(fit, path[-1], R("numbers", values, fit[path[-1]].attributes))

    return change


def brms_prior(fit):
    table = fit["prior"]
    table["prior"].value[table["class"].value.index("b")] = "normal(0, 1)"


def rstanarm_prior(fit):
    put(fit["prior.info"]["prior_intercept"], "location", R("numbers", np.array([0.0])))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("brms/sound", shifted("data", "y")),
        ("brms/sound", shifted("data", "x")),
        ("brms/smooth", shifted("data", "x")),
        ("brms/imputed", shifted("data", "y")),
        ("brms/terms", shifted("data", "log(s)")),
        ("brms/sound", brms_prior),
        ("rstanarm/linear", shifted("model", "y")),
        ("rstanarm/linear", shifted("data", "x")),
        ("rstanarm/linear", rstanarm_prior),
        ("rstanarm/nested", shifted("glmod", "fr", "k")),
        ("rstanarm/slopes", shifted("glmod", "fr", "x")),
        ("rstanarm/slopes", shifted("y")),
    ],
)
def test_an_edit_to_the_data_or_a_prior_fails_provenance(name, change):
    report = bayesreport.collect(read_r(FIXTURES / f"{name}.rds", change))
    assert statuses(report)["provenance"] == "fail"
    assert (report.evidence["model"], report.evidence["loo"]) == (None, None)
    assert "do not reproduce" in texts(report)["manuscript"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("brms/nonlinear", "the formula is non-linear"),
        ("brms/adjusted", "cannot evaluate mi()"),
        ("rstanarm/weighted_normal", "is not the weighted normal one"),
    ],
)
def test_what_cannot_be_evaluated_gets_its_formula_and_the_reason(name, words):
    report = bayesreport.collect(FIXTURES / f"{name}.rds")
    assert (statuses(report)["provenance"], report.evidence["loo"]) == ("not_run", None)
    assert words in texts(report)["appendix"]
    assert "The formula" in texts(report)["manuscript"]


def test_rstanarms_priors_have_their_scaled_widths_and_its_variances_are_sds():
    fit = read_r(FIXTURES / "rstanarm/slopes.rds")
    y, x = (fit.stored["data"][name].value for name in "yx")
    priors = {prior.parameter: list(prior.arguments.values()) for prior in fit.model.priors}
    assert priors["(Intercept)"] == pytest.approx([y.mean(), 2.5 * y.std(ddof=1)])
    assert priors["x"] == pytest.approx([0, 2.5 * y.std(ddof=1) / x.std(ddof=1)])
    assert priors["sigma"] == pytest.approx([1 / y.std(ddof=1)])
    summary = fit.stored["stan_summary"]
    row = summary.attribute("dimnames").value[0].value.index("Sigma[patient:x,x]")
    assert (fit.posterior["sd_patient__x"] ** 2).mean() == pytest.approx(summary.value[row])
    assert not [name for name in fit.posterior.names if "Sigma" in name or "_NEW_" in name]


def test_a_pass_without_the_log_density_says_that_the_priors_are_untested():
    text = texts(bayesreport.collect(FIXTURES / "rstanarm/slopes.rds"))
    assert "the priors are reported as it records them, untested" in text["appendix"]
    assert "Birch" not in "".join(text.values())


def test_draws_from_the_priors_have_their_closed_forms():
    draws = loaded([FIXTURES / "rstanarm/slopes.rds"]).refitter.simulate((), 4000, 1).draws
    squares = (draws["sd_patient__x"] ** 2 + draws["sd_patient__Intercept"] ** 2) / draws[
        "sigma"
    ] ** 2
    assert stats.kstest(np.sqrt(squares / 2)[0], stats.expon.cdf).pvalue > 0.01
    standardised = draws["r_patient[Patient_Ash,x]"] / draws["sd_patient__x"]
    assert stats.kstest(standardised[0], stats.norm.cdf).pvalue > 0.01
    fit = loaded([FIXTURES / "brms/multivariate_student.rds"])
    model = changed(fit.fit.model, parse_changes({"b": "normal(0, 1)"}, fit.fit.model, ""))
    draws = replace(fit.refitter, model=model).simulate((), 4000, 1).draws
    for name in ("rescor__y__w", "rescor__w__u"):
        assert stats.kstest(draws[name][0], stats.beta(1.5, 1.5, -1, 2).cdf).pvalue > 0.01


@pytest.mark.parametrize("side", [1, -1])
def test_censored_replicates_have_the_distribution_of_censored_data(side):
    rng = np.random.default_rng(1)
    times, limits = rng.exponential(size=(2, 3000))
    seen, marks = side * np.minimum(times, limits), side * (times > limits)
    made = censored_alike(side * rng.exponential(size=(3000, 5)), seen, marks.astype(float), rng)
    assert stats.kstest(side * made[:, 0], stats.expon(scale=0.5).cdf).pvalue > 0.01
    assert censored_alike(made, seen, np.resize([1.0, -1, 0], 3000), rng) is None


def test_one_reason_serves_a_whole_class_unless_a_prior_has_its_own():
    notes = {"b": {"why": "Small effects."}, "b_v": {"why": "Known."}, "sd": {"why": "Modest."}}
    report = bayesreport.collect(FIXTURES / "brms/counts.rds", settings={"priors": notes})
    why = {prior["parameter"]: prior["why"] for prior in report.evidence["priors"]}
    assert (why["b_u"], why["b_v"], why["sd_land__v"]) == ("Small effects.", "Known.", "Modest.")
    assert set(finding(report, "priors").unexplained) == {"Intercept", "cor_land"}
    assert texts(report)["appendix"].count("Small effects.") == 1


def test_the_one_fit_in_a_workspace_is_used_and_several_are_listed():
    folder = FIXTURES / "rstanarm"
    gamma, trials = (
        read_r(folder / f"{name}.rds").posterior.fingerprint for name in ("gamma", "trials")
    )
    assert bayesreport.collect(folder / "one.rda").evidence["fingerprint"] == gamma
    assert bayesreport.collect(folder / "several.RData/second").evidence["fingerprint"] == trials
    done = command("check", folder / "several.RData")
    assert done.returncode == 2
    assert "Choose from first, second, as in" in done.stderr
    with pytest.raises(bayesreport.ReportError, match="has no fit remarks"):
        bayesreport.collect(folder / "several.RData/remarks")


def test_a_bare_stanfit_gives_its_draws_and_settings():
    whole = read_r(FIXTURES / "brms/sound.rds")
    with patch("bayesreport.backends.r.fits.read_objects", return_value={"": whole.stored["fit"]}):
        evidence = bayesreport.collect(FIXTURES / "brms/sound.rds").evidence
    assert evidence["fingerprint"] == whole.posterior.fingerprint
    assert (evidence["sampler"]["warmup"], evidence["model"]) == (400, None)


def test_the_coding_of_factors_and_of_a_success_is_stated():
    text = texts(bayesreport.collect(FIXTURES / "rstanarm" / "coded.rds"))["manuscript"]
    assert "The model is of the probability of `failed` = no." in text
    assert "`site` had sum-to-zero contrasts" in text
    assert "`dose` had orthogonal polynomial contrasts" in text


def test_an_ordered_outcome_has_no_contrasts():
    assert loaded([FIXTURES / "brms" / "discrete.rds"]).fit.model.contrasts == {}


def test_a_predictor_can_have_any_name():
    """R's `log_lik` takes this coefficient for the SD, so it is no reference."""
    read = loaded([FIXTURES / "rstanarm" / "awkward.rds"])
    fit, found = read.fit, read.provenance
    assert ("fitted.values" in found.stored, found.mismatch) == (True, False)
    assert fit.model.formulas == ("y ~ sigma + log(1 + `body mass`) + (`body mass` | visit)",)
    assert fit.posterior["sigma"].min() > 0.5 > abs(fit.posterior["b_sigma"].mean())


def test_the_marginal_likelihood_is_the_integral(tmp_path):
    """Given the SD, the outcome is jointly normal, which leaves one dimension to sum over."""
    path = FIXTURES / "rstanarm" / "linear.rds"
    settings = {"model": {"marginal_likelihood": True}, "sensitivity": {"widths": False}}
    report = bayesreport.collect(path, refit=True, cache=tmp_path, settings=settings)
    fit = loaded([path]).fit
    (response,), rows, (*effects, scale) = (
        fit.regression.responses,
        fit.regression.data,
        fit.model.priors,
    )
    columns = [
        [np.ones(len(rows)), *(variable.columns(rows)[:, i] for variable, i in each.column.parts)]
        for each in response.predictors["mu"].coefficients
    ]
    x, y = np.column_stack([np.prod(each, axis=0) for each in columns]), response.observed(rows)
    x = np.column_stack([x[:, 0], x[:, 1:] - x[:, 1:].mean(axis=0)])
    means, sds = (np.array([each.arguments[key] for each in effects]) for key in ("mean", "sd"))
    grid, step = np.linspace(0.3, 4, 100, retstep=True)
    terms = [
        stats.multivariate_normal(x @ means, (x * sds**2) @ x.T + sd**2 * np.eye(len(y))).logpdf(y)
        + stats.expon.logpdf(sd, scale=1 / scale.arguments["rate"])
        for sd in grid
    ]
    exact = np.logaddexp.reduce(terms) + np.log(step)
    assert report.evidence["marginal_likelihood"]["log"] == pytest.approx(exact, abs=0.1)


def test_a_model_that_is_not_read_is_quoted_with_what_lies_outside_its_formula():
    def change(stored):
        stored["stan_function"].value[0] = "stan_gamm4"

    (formula,) = read_r(FIXTURES / "rstanarm/weighted.rds", change).model.formulas
    assert ", weights = " in formula
