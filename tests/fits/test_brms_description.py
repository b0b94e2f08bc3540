"""What is said of a brms model, against the models in `fixtures/brms/make.R`."""

from pathlib import Path

import numpy as np
import pytest
from support import SHARED, analysis_of, loaded, put, read_r

from bayesreport.backends.brms.labels import labels
from bayesreport.backends.brms.priors import read_priors
from bayesreport.backends.r.calls import deparse
from bayesreport.fits.draws import Draws
from bayesreport.model.notation import conventional
from bayesreport.rdata.objects import R
from bayesreport.rdata.rds import read_rds
from bayesreport.results.coefficients import coefficients
from bayesreport.results.estimates import all_series

FOLDER = Path(__file__).parents[1] / "fixtures" / "brms"


def read(name):
    return read_r(FOLDER / f"{name}.rds")


def altered(name, change):
    """A fixture with parts of the R object replaced, where a new fit would show no more."""
    return read_r(FOLDER / f"{name}.rds", change)


def words(*cells):
    return R("strings", list(cells))


def exact(fit):
    priors = {name: fit.model.prior_of(name) for name in fit.posterior.names}
    return {name for name, prior in priors.items() if prior and prior.exact}


@pytest.mark.parametrize(
    ("name", "quantities"),
    [
        ("sound", {"b_x", "Intercept", "sigma"}),
        ("no_centring", {"b_Intercept", "b_x", "b_z"}),
        ("rotated", {"Intercept", "sigma"}),
        ("horseshoe", {"Intercept", "sigma"}),
        ("beta", set()),
        ("ordinal", {"b_x"}),
        ("known_errors", {"b_Intercept", "Intercept", "sd_study__Intercept", "sigma"}),
    ],
)
def test_a_prior_is_exact_only_where_it_is_the_marginal(name, quantities):
    assert exact(read(name)) == quantities


def test_a_rotated_prior_is_not_that_of_the_coefficients():
    model = read("rotated").model
    (prior,) = (each for each in model.priors if each.rotated)
    assert (prior.parameter, prior.arguments) == ("bQ", {"mean": 0, "sd": 1})
    assert model.prior_of("b_x") is None


def test_the_authors_code_is_named_where_it_touches_a_prior():
    model = read("beta").model
    assert model.prior_of("b_x").reshaped_by == model.unclassified
    assert "b[1] - b[2]" in model.unclassified[0]
    assert not model.prior_of("phi").reshaped_by
    assert not loaded(read("beta")).fit.model.equations


def setting(text, kind="b", **columns):
    def change(fit):
        table = fit["prior"]
        row = table["class"].value.index(kind)
        for name, cell in (columns | {"prior": text}).items():
            table[name].value[row] = cell

    return change


@pytest.mark.parametrize(
    ("change", "quantities"),
    [
        (setting("normal(0, sigma)"), set()),
        (setting("normal(0, 5)", ub="sigma"), set()),
        (setting("normal(0, 4)"), {"Intercept", "sigma"}),
        (setting("target += -square(b[1])", **{"class": ""}), set()),
    ],
)
def test_a_prior_that_the_program_may_change_is_not_exact(change, quantities):
    assert exact(altered("sound", change)) == quantities


def test_a_shrinkage_prior_keeps_its_own_words():
    def change(fit):
        fit["prior"]["prior"].value[fit["prior"]["coef"].value.index("z")] = "std_normal()"

    model = altered("horseshoe", change).model
    assert [model.prior_of(name).statement for name in ("b_x", "b_z")] == ["horseshoe(1)"] * 2


def test_bounds_are_read_from_the_column_of_older_versions():
    def change(fit):
        table = fit["prior"]
        for name in ("lb", "ub", "source"):
            put(table, name, R("null"))
        rows = zip(table["class"].value, table["coef"].value, strict=True)
        put(table, "bound", words(*("<lower=0>" * (row == ("b", "")) for row in rows)))

    prior = altered("sound", change).model.prior_of("b_x")
    assert (conventional(prior)[0], prior.lower, prior.upper) == ("Half-normal", 0, None)


def test_groupings_are_spelt_as_in_the_draws_and_follow_the_rows():
    fit = read("nested")
    assert list(fit.groupings) == ["land", "land:site"]
    for name, factor in fit.groupings.items():
        assert list(factor.levels) == fit.posterior.axes(f"r_{name}")[0]
    nested = fit.groupings["land:site"]
    assert [nested.levels[nested.codes[i]] for i in (4, 59)] == ["New.Zealand_a", "New.Zealand_c"]


def test_factors_are_those_in_the_names_of_coefficients():
    found = {name: each.levels for name, each in read("counts").factors.items()}
    assert found == {"arm": ("control", "drug"), "site": ("a", "b", "c")}
    assert not read("monotonic").factors


def test_imputations_and_known_errors_are_recorded():
    imputed, sound, meta = map(read, ("imputed", "sound", "known_errors"))
    assert (imputed.settings.imputations, imputed.posterior.chains) == (3, 6)
    assert (imputed.outcomes[0].unlike, sound.outcomes[0].unlike) == ("imputed", None)
    assert (sound.settings.imputations, sound.known_errors, meta.known_errors) == (1, False, True)
    assert meta.model.formulas == ("y | se(s, sigma = TRUE) ~ 1 + (1 | study)",)


def test_numbers_in_a_formula_keep_their_digits():
    assert [deparse(R("numbers", np.array([x]))) for x in (1234567.0, 0.12345678, 1e5)] == [
        "1234567",
        "0.12345678",
        "1e+05",
    ]


def test_what_was_done_to_each_outcome_is_counted():
    fit, data = read("adjusted"), read_rds(FOLDER / "adjusted.rds")["data"]
    stopped = data["stopped"].value.sum()
    assert 0 < stopped < 120
    assert [(each.family, each.censored, each.missing) for each in fit.model.likelihoods] == [
        ("normal", stopped, 0),
        ("truncated normal", 0, 0),
        ("weighted normal", 0, 0),
        ("normal", 0, 20),
    ]
    assert [each.unlike for each in fit.outcomes] == ["censored", "truncated", "weighted", None]
    assert np.flatnonzero(np.isnan(fit.outcomes[3].observed)).tolist() == [*range(5, 120, 6)]
    assert not any(each.factors for each in fit.outcomes)
    assert (fit.model.joint, read("multivariate").model.joint) == (None, "multi_normal")


def test_autocorrelation_makes_an_outcome_conditional():
    assert [read(name).outcomes[0].conditional for name in ("autoregressive", "sound")] == [
        True,
        False,
    ]


def test_categories_are_compared_with_their_reference():
    fit = read("categorical")
    assert fit.model.likelihoods[0].reference == "walk"
    assert fit.phrases["b_mubus_Intercept"] == "the intercept for bus against walk"
    assert fit.phrases["b_mucar_x"] == "the coefficient of x for car against walk"


@pytest.mark.parametrize(
    ("family", "label"),
    [
        ("cumulative", "the threshold at 0|1"),
        ("acat", "the threshold at 0|1"),
        ("sratio", "the threshold for going beyond 0"),
        ("hurdle_cumulative", None),
    ],
)
def test_thresholds_are_named_by_the_real_categories(family, label):
    fit = altered("crossed_ordinal", lambda r: put(r["formula"]["family"], "family", words(family)))
    assert fit.phrases.get("b_Intercept[1]") == label


def test_an_ordinal_outcome_keeps_its_own_numbers():
    assert set(read("crossed_ordinal").outcomes[0].observed) == {0, 1, 2, 3}


def test_a_ratio_is_the_exponential_of_a_slope_or_of_a_difference_from_the_reference():
    fit = loaded(read("counts")).fit
    found = coefficients(analysis_of(fit, estimates={"point": "mean"})).exponentials
    assert {"b_v", "b_siteb", "b_sitec"} <= set(found)
    assert "b_Intercept" not in found
    for name, each in found.items():
        assert each.mean == pytest.approx(np.exp(fit.posterior[name]).mean())


def test_the_odds_of_a_group_are_no_odds_ratio():
    assert coefficients(analysis_of(loaded(read("cells")).fit)).ratios == ()


def test_a_groups_own_value_is_the_coefficient_plus_its_deviation():
    fit = read("names")
    found = {each.name: each for each in all_series(analysis_of(fit, estimates={"point": "mean"}))}
    series = found["r_land[+,x]"]
    own = [(fit.posterior["b_x"] + fit.posterior[f"r_land[{at},x]"]).mean() for at in series.levels]
    np.testing.assert_allclose(series.values[0], own)
    assert len(own) == 5
    assert not series.deviation
    assert all(each.deviation for each in all_series(analysis_of(read("nested"))))


@pytest.mark.needs("shared")
def test_published_designs_are_read_as_they_were_fitted():
    kidney, imputed = (
        loaded([SHARED / "fits" / f"brms_{name}" / "fit.rds"]).fit for name in ("kidney", "imputed")
    )
    assert (kidney.model.likelihoods[0].censored, imputed.settings.imputations) == (18, 5)


@pytest.mark.parametrize("name", ["sound", "rotated", "horseshoe", "known_errors", "nested"])
def test_priors_from_the_outcome_are_found_in_versions_that_record_no_source(name):
    recorded = [prior.from_outcome for prior in read(name).model.priors]
    older = altered(name, lambda fit: put(fit["prior"], "source", R("null")))
    assert [prior.from_outcome for prior in older.model.priors] == recorded


def test_a_smooth_has_its_penalty_among_the_priors_and_no_focal_slope():
    fit = read("smooth")
    weights = next(name for name in fit.posterior.variables if name.startswith("s_"))
    assert fit.model.prior_of(weights).arguments == {"mean": 0, "sd": f"sd{weights}"}
    assert any(name.startswith("bs_") for name in fit.posterior.names)
    assert not any(name.startswith("bs_") for name in analysis_of(fit).focal)


def test_a_centred_intercept_is_told_from_the_reported_one():
    assert read("sound").phrases["Intercept"] == "the centred intercept"
    assert "Intercept" not in read("known_errors").phrases


def test_a_group_effect_is_a_deviation_only_from_a_coefficient_that_exists():
    fit, stored = read("nested"), read_rds(FOLDER / "nested.rds")
    kept = {name: fit.posterior[name] for name in fit.posterior.names if name != "b_Intercept"}
    without = labels(stored, Draws.from_arrays(kept))
    column = next(name for name in fit.phrases if name.endswith("[,Intercept]"))
    assert fit.phrases[column].startswith("the deviation in the intercept by ")
    assert without[column].startswith("the group-level intercept by ")


def test_the_prior_of_a_smooth_with_by_has_the_name_of_its_draws():
    stored = read_rds(FOLDER / "smooth.rds")
    table = stored["prior"]
    put(table, "coef", words(*("s(x, by = z)" if "s(" in c else c for c in table["coef"].value)))
    draws = Draws.from_arrays({name: np.ones((1, 2)) for name in ("sds_sxzA_1", "sds_sxzB_1")})
    priors = read_priors(table, draws, stored["model"].first, ())
    assert [p.parameter for p in priors if p.parameter.startswith("sds")] == list(draws.names)


def test_special_terms_are_said_to_be_left_out_of_the_centring():
    def change(fit):
        code = fit["model"].first.replace("\nparameters {", "\nparameters {\n  vector[1] bsp;")
        put(fit, "model", words(code))

    assert not read("sound").model.prior_of("Intercept").uncentred_terms
    assert altered("sound", change).model.prior_of("Intercept").uncentred_terms


def test_settings_are_read_under_cmdstans_names():
    def change(fit):
        run = fit["fit"].attribute("stan_args").value[0]
        chain = fit["fit"].attribute("sim")["samples"].value[0]
        for holder in (run, chain.attribute("args")):
            if holder.names:
                put(holder, "control", R("null"))
        put(run, "delta", words("0.99"))
        put(run, "max_depth", words("15"))

    settings = altered("sound", change).settings
    assert (settings.target_accept, settings.max_depth) == (0.99, 15)


def test_the_weights_are_summed():
    stored, fit = read_rds(FOLDER / "adjusted.rds"), read("adjusted")
    totals = [each.total_weight for each in fit.model.likelihoods if "weighted" in each.family]
    assert totals == [pytest.approx(stored["data"]["wt"].value.sum())]
