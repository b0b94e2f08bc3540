"""What the manuscript says of a regression, and what its figures plot."""

import re
from dataclasses import replace

import numpy as np
import pytest
from support import EXAMPLE, ROOT, SHARED, command, fit_of, loaded, texts

import bayesreport
from bayesreport.effects.deriving import _obstacles
from bayesreport.effects.listing import Listing
from bayesreport.project.schema import EffectsTable
from bayesreport.results.effect_plots import _grid

SEEDLINGS = EXAMPLE / "seedlings"
COUNTS = ROOT / "tests/fixtures/brms/counts.rds"
NO_RUNS = {"sensitivity": {"run": False}}


def seedlings(**settings):
    return bayesreport.collect(SEEDLINGS, settings=NO_RUNS | settings)


def flat(report, name="manuscript"):
    return " ".join(texts(report)[name].split()).replace("\\", "")


@pytest.fixture(scope="module")
def report():
    return seedlings()


@pytest.fixture(scope="module")
def draws(report):
    posterior = report.to_datatree().posterior
    return {name[2:]: posterior[name].to_numpy().ravel() for name in posterior if name[:2] == "b_"}


def printed(values, unit=" cm"):
    point, lower, upper = np.quantile(values, [0.5, 0.025, 0.975])
    return f"{point:.1f}{unit} [{lower:.1f}, {upper:.1f}]".replace("-", "−")


def test_a_finding_is_told_in_the_authors_labels_and_units(report, draws):
    overall = draws["lightsun"] + (draws["lightsun:feed5"] + draws["lightsun:feed10"]) / 3
    text = flat(report)
    assert f"height was {printed(overall)} higher for unshaded plants than for shaded" in text
    assert f"{printed(draws['lightsun'] + draws['lightsun:feed10'])} at 10 g" in text
    assert "Across the eight benches" in text
    assert not re.search(r"`|b_|lightsun|AUTHOR", text)


def test_the_figure_plots_the_mean_of_each_cell(report, draws):
    (plot,) = report.record.measured.outcomes[0].plots
    assert (plot.levels, plot.series) == (("0", "5", "10"), ("shade", "sun"))
    cell = draws["Intercept"] + draws["lightsun"] + draws["feed5"] + draws["lightsun:feed5"]
    np.testing.assert_allclose(plot.values[1, :, 1], np.quantile(cell, [0.5, 0.025, 0.975]))


def test_another_contrast_and_a_hypothesis_about_it(draws):
    name = "difference_feed_from_5[10]"
    found = seedlings(
        effects={"contrasts": {"feed": [[10, 5]]}},
        hypotheses=[{"label": "Small", "quantity": name, "equivalence": [-2.5, 2.5]}],
    )
    wanted = draws["feed10"] - draws["feed5"]
    wanted = wanted + (draws["lightsun:feed10"] - draws["lightsun:feed5"]) / 2
    assert f"{printed(wanted)} higher at a fertiliser dose of 10 g than at 5 g" in flat(found)
    (tested,) = found.evidence["hypotheses"]
    assert tested["main"]["probability"] == pytest.approx((abs(wanted) < 2.5).mean())
    assert 0.05 < tested["main"]["probability"] < 0.95


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": {"heigth": {"label": "h"}}}, "Did you mean height"),
        ({"columns": {"light": {"levels": {"dark": "d"}}}}, "the levels are shade, sun"),
        ({"effects": {"step": {"light": 2}}}, "it is a factor"),
        ({"effects": {"at": {"feed": 7}}}, "its levels are 0, 5, 10"),
        ({"effects": {"predictors": ["bench"]}}, "not one of the predictors"),
    ],
)
def test_a_mistyped_column_or_level_is_an_error(settings, message):
    with pytest.raises(bayesreport.ReportError, match=message):
        seedlings(**settings)


def test_apa_style_and_a_choice_of_decimals(report):
    r2 = report.evidence["r2"]["point"]
    assert f"| *R*² | {r2:.2f} |" in flat(report)
    assert f"| *R*² | {f'{r2:.2f}'[1:]} |" in flat(seedlings(output={"numbers": "apa"}))
    assert f"| *R*² | {r2:.4f} |" in flat(seedlings(output={"decimals": 4}))


def test_decimals_do_not_vary_down_a_column(report, tmp_path):
    import pandas as pd

    report.write(tmp_path, "md")
    tables = [pd.read_csv(path, dtype=str) for path in tmp_path.glob("tables/*parameters*.csv")]
    assert tables
    for column in (table["Estimate"].dropna() for table in tables):
        assert column.str.partition(".")[2].str.len().nunique() == 1


def test_a_mean_of_few_rows_is_withheld_with_those_that_would_give_it_away():
    from dataclasses import replace

    from support import loaded

    from bayesreport.results.sample import by_cell

    (own,) = loaded([COUNTS]).fit.expectations
    rare = replace(own, rows=own.rows.assign(arm=["rare"] * 2 + ["usual"] * 58))
    assert [cell.mean for cell in by_cell(rare, ["arm"]).values()] == [None, None]
    assert by_cell(own, ["arm"])[("drug",)].mean == own.observed[1::2].mean()


def test_the_slots_that_init_writes_can_be_filled_in(tmp_path):
    assert command("init", SEEDLINGS / "fit.rds", "-o", tmp_path).returncode == 0
    path = tmp_path / "bayesreport.toml"
    text = path.read_text().replace('# height = { label = ""', 'height = { label = "stature"')
    text = text.replace('# light = { label = ""', 'light = { label = "light"')
    path.write_text(text.replace('"*"]\n# why = ""', '"*"]\nwhy = "They are wide."'))
    said = flat(bayesreport.collect(tmp_path, settings=NO_RUNS))
    assert "We regressed stature on light (shade, sun)" in said
    assert said.count("They are wide.") == 1
    assert "give the reason" not in said


def test_the_terminal_names_the_key_of_every_placeholder(tmp_path):
    from support import fit_of

    fit = fit_of({"b": np.random.default_rng(0).normal(size=(2, 200))})
    left = bayesreport.collect(fit).write(tmp_path, "md").placeholders
    assert len(left) > 4
    assert all(re.search(r"\(\[+\w+.*\)$", each) for each in left), left
    described = bayesreport.collect(fit, settings={"model": {"description": "A mean."}})
    assert "**Model.** A mean. **Priors.**" in flat(described)


@pytest.mark.needs("shared")
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("brms_tooth", "was 3.7 [1.8, 5.5] lower for VC than for OJ"),
        ("brms_sleep", "mean `Reaction` was 10.4 [7.2, 13.6] higher"),
        ("brms_kidney", "76 observations, of which 18 were right-censored"),
        ("brms_meta", "the pooled `yi` was −0.69"),
        ("brms_airquality", "A further 42 rows had missing values"),
        ("brms_epilepsy", "| Trt (1) | −0.27 | [−0.60, 0.05] | 0.76 | [0.55, 1.06] |"),
        ("rstanarm_cbpp", "`incidence` totalled 99 out of 842"),
    ],
)
def test_published_designs_read_as_studies(name, said):
    text = flat(bayesreport.collect(SHARED / "fits" / name / "fit.rds"))
    assert said in text
    assert not re.search(
        r"of being (pos|neg)|`b_|advisable|fingerprint|proper prior|elpd|offset", text
    )


def with_expectation(change):
    fit = loaded([COUNTS]).fit
    own = fit.expectations[0]
    name = next(n for n in own.structure.predictors if own.rows[n].dtype == float)
    return name, replace(fit, expectations=(change(own, name),))


def test_a_curve_through_few_values_is_drawn_between_them():
    def few(own, name):
        values = np.resize([4.0, 6.0, 8.0], len(own.rows))
        return replace(own, rows=own.rows.assign(**{name: values}))

    name, fit = with_expectation(few)
    assert {"4", "5", "7", "8"} < set(_grid(fit.expectations[0], name))


def test_a_polynomial_in_few_values_is_compared_at_those_values():
    def few(own, name):
        rows = own.rows.assign(**{name: np.resize([4.0, 6.0, 8.0], len(own.rows))})
        return replace(own, rows=rows, structure=replace(own.structure, curved=frozenset([name])))

    name, fit = with_expectation(few)
    assert Listing(fit.expectations[0], EffectsTable()).levels(name) == ["4", "6", "8"]


def test_a_predictor_that_also_groups_has_no_effect():
    name, fit = with_expectation(lambda own, name: replace(own, groupings={name: 3}))
    assert _obstacles(fit.expectations[0], ())[name].key == "also_a_grouping"


def test_a_coefficient_that_shares_a_columns_name_does_not_take_its_label():
    fit = fit_of({"cyl": np.random.default_rng(0).normal(size=(4, 250))})
    settings = {"columns": {"cyl": {"label": "engine size", "unit": "cylinders"}}}
    text = flat(bayesreport.collect(fit, settings=settings)).lower()
    assert ("`cyl`" in text, "engine size" in text, "cylinders" in text) == (True, False, False)


def test_a_predictor_with_only_a_varying_slope_is_told_for_the_observed_groups():
    fit = loaded([ROOT / "tests/fixtures/brms/terms.rds"]).fit
    leading = {each.outcome: each.structure.groups[0] for each in fit.expectations}
    assert (leading["d"], leading["e"]) == ("typical", "observed")
