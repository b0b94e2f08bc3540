import json

import pytest
from scipy import stats
from support import MEAN_DATA, MEAN_MODEL, SCHOOLS, command, mean_posterior, mean_project, texts

import bayesreport
from bayesreport import ReportError
from bayesreport.api.collecting import runner_for
from bayesreport.api.sources import resolve
from bayesreport.evidence.preregistration import preregister

RULE = "[[hypotheses]]\nlabel = 'Positive'\ninequality = 'mu > 0'\nthreshold = 0.95\n"
VARIANT = "[[sensitivity.priors]]\nlabel = 'Tight'\nset = { mu = 'normal(0, 0.5)' }\n"


def attachment(folder, formats="md", **options):
    written = bayesreport.preregister(folder, folder / "out", formats, freeze=True, **options)
    return {path.name: path.read_bytes() for path in written.files}


@pytest.mark.needs("pango")
def test_the_attachment_does_not_depend_on_the_outcomes(tmp_path):
    outcomes = [MEAN_DATA, MEAN_DATA | {"y": list(range(10))}, {"N": 10}]
    first, *others = (
        attachment(mean_project(tmp_path / str(i), RULE, data_json=data), "md,html,pdf")
        for i, data in enumerate(outcomes)
    )
    assert others == [first, first]
    assert (
        json.loads(first["plan.json"])["versions"][0]["hash"][:32].encode()
        in first["preregistration.md"]
    )


def test_a_prior_computed_from_the_outcome_is_named_as_such(tmp_path):
    model = MEAN_MODEL.replace("normal(0, 2)", "normal(0, sd(y))")
    text = attachment(mean_project(tmp_path, model_stan=model))["preregistration.md"].decode()
    assert "Normal(mean = 0, sd = sd(y)), with values computed from the outcome" in text


def deviations(folder):
    return {each["id"]: each for each in bayesreport.collect(folder).evidence["deviations"]}


def test_a_changed_prior_is_a_deviation_and_a_new_layout_is_none(tmp_path):
    attachment(mean_project(tmp_path, RULE + VARIANT))
    relaid = "// note\n" + MEAN_MODEL.replace(" ", "\n  ").replace("2)", "2.0)")
    assert (
        deviations(
            mean_project(tmp_path, RULE + VARIANT.replace("Tight", "Narrow"), model_stan=relaid)
        )
        == {}
    )
    changed = MEAN_MODEL.replace("normal(0, 2)", "normal(0, 3)")
    (only,) = deviations(mean_project(tmp_path, RULE + VARIANT, model_stan=changed)).values()
    assert (only["id"], only["planned"], only["actual"], only["reason"]) == (
        "priors.mu",
        "normal(0, 2)",
        "normal(0, 3)",
        None,
    )


def test_every_kind_of_deviation_is_found_and_what_was_unplanned_is_exploratory(tmp_path):
    attachment(mean_project(tmp_path, RULE + VARIANT))
    extra = (
        RULE.replace("0.95", "0.9")
        + RULE.replace("> 0", "> 1")
        + "[sampling]\nchains = 2\n[estimates]\nmass = 0.9\n"
    )
    extra += (
        "[quantities.twice]\nformula = '2 * mu'\n[deviations]\nmodel = 'The data had outliers'\n"
    )
    mean_project(
        tmp_path, extra, model_stan=MEAN_MODEL.replace("normal(mu, 1)", "student_t(4, mu, 1)")
    )
    found = deviations(tmp_path)
    assert set(found) == {
        "model",
        "settings.chains",
        "rules.mass",
        "hypotheses.mu > 0",
        "hypotheses.mu > 1",
        "quantities.twice",
        "sensitivity.Tight",
        "sensitivity.the standard prior variants",
    }
    assert (found["model"]["actual"], found["model"]["reason"]) == (
        "y ~ student_t(4, mu, 1);",
        "The data had outliers",
    )
    documents = texts(bayesreport.collect(tmp_path))
    assert "`twice` (exploratory)" in documents["manuscript"]
    assert "H2 (exploratory)" in documents["manuscript"]
    assert "`mu` (exploratory)" not in documents["manuscript"]
    assert "[AUTHOR: give the reason for the deviation rules.mass]" in documents["appendix"]


def test_a_frozen_plan_is_amended_and_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    frozen = attachment(mean_project(tmp_path))
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    assert attachment(tmp_path) == frozen
    amended = attachment(
        mean_project(tmp_path, model_stan=MEAN_MODEL.replace("(0, 2)", "(0, 3)")),
        reason="A pilot study",
    )
    first, second = json.loads((tmp_path / "plan.json").read_text())["versions"]
    assert first == json.loads(frozen["plan.json"])["versions"][0]
    assert (first["date"], second["date"]) == ("2023-11-14", "2027-01-15")
    assert b"A pilot study" in amended["preregistration.md"]
    found = deviations(tmp_path)["priors.mu"]
    assert (found["amended"], found["reason"]) == ("2027-01-15", "A pilot study")
    (tmp_path / "plan.json").write_text(
        (tmp_path / "plan.json").read_text().replace("(0, 2)", "(0, 3)")
    )
    with pytest.raises(ReportError, match="edited after it was frozen"):
        bayesreport.collect(tmp_path)


def simulated(folder, **settings):
    inputs = resolve(
        folder,
        None,
        None,
        False,
        {"preregistration": settings, "sampling": {"warmup": 150, "draws": 300}},
    )
    with runner_for(inputs, None, None, None) as runner:
        return preregister(inputs, runner, None)


def test_calibration_passes_a_right_model_and_flags_a_simulator_that_disagrees(tmp_path):
    assert simulated(mean_project(tmp_path / "right"), calibration=100).calibration.status == "pass"
    own = (
        MEAN_MODEL
        + "generated quantities { array[N] real y_rep = normal_rng(rep_vector(mu, N), 2); }"
    )
    assert (
        simulated(
            mean_project(tmp_path / "own", model_stan=own), calibration=100
        ).calibration.status
        == "caution"
    )
    folder = mean_project(
        tmp_path / "other", other_stan=MEAN_MODEL.replace("(mu, 1)", "(mu + 0.3, 1)")
    )
    assert (
        simulated(folder, calibration=100, simulator="other.stan").calibration.quantities[0].flagged
    )


def test_the_design_analysis_matches_the_closed_form(tmp_path):
    design = simulated(mean_project(tmp_path, RULE), design=150, true_values={"mu": 0.5}).design
    sd = mean_posterior()[1]
    power = stats.norm(10 * 0.5 * sd**2, 10**0.5 * sd**2).sf(1.645 * sd)
    assert design.rates[0].share == pytest.approx(power, abs=3 * design.rates[0].error)
    assert design.widths[0].mean == pytest.approx(3.92 * sd, rel=0.03)


def test_a_reviewer_can_tell_whether_a_report_came_from_these_draws(tmp_path):
    settings = {"estimates": {"mass": 0.8}, "quantities": {"ratio": {"formula": "mu / tau"}}}
    published = bayesreport.collect(SCHOOLS, settings=settings).evidence
    file = tmp_path / "evidence.json"
    file.write_text(json.dumps(published))
    same = command("check", SCHOOLS, "--against", file)
    assert (same.returncode, "all agree" in same.stdout) == (0, True), same.stdout
    fewer = command("check", *sorted(SCHOOLS.glob("*.csv"))[:3], "--against", file)
    assert fewer.returncode == 1
    assert "fingerprint: published" in fewer.stdout
    published["estimates"][1]["lower"] += 0.1
    file.write_text(json.dumps(published))
    (difference,) = json.loads(command("check", SCHOOLS, "--against", file, "--json").stdout)[
        "differences"
    ]
    assert difference["name"] == "estimates.mu.lower"


def test_no_guideline_item_is_ticked_without_evidence(tmp_path):
    (tmp_path / "journal.toml").write_text(
        'name = "Ours"\n[[items]]\nid = "A"\ntext = "Ethics"\nask = { ethics = "Who approved it?" }'
    )
    names = [
        "lecture",
        "wambs",
        "wambs-v2",
        "barg",
        "robust",
        "jars",
        str(tmp_path / "journal.toml"),
    ]
    report = bayesreport.collect(
        SCHOOLS, settings={"output": {"guidelines": names}, "statements": {"goals": "To pool."}}
    )
    lists = {each.name: each.rows for each in report.record.checklists}
    assert [len(rows) for rows in lists.values()] == [10, 10, 10, 32, 7, 12, 1]
    barg = {row.id: row.status for row in lists["BARG (2021)"]}
    assert [barg[id] for id in ("Pre.A", "Pre.B", "1.C", "1.E", "2.B", "3.C", "6.C")] == [
        "needs_author",
        "pass",
        "needs_author",
        "not_run",
        "pass",
        "not_applicable",
        "needs_author",
    ]
    checklist = texts(report)["checklist"]
    rows = [
        line.split(" | ")
        for line in checklist.splitlines()
        if line.startswith("| ") and "---" not in line
    ]
    assert all(row[3].strip() for row in rows)
    assert "1. Who approved it?" in checklist
