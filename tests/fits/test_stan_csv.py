from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SCHOOLS, SHARED, statuses, texts, write_chains

import bayesreport
from bayesreport import ReportError
from bayesreport.backends.registry import read_files, read_object

RNG = np.random.default_rng(0)


def draws(rows=100, chains=2):
    return RNG.normal(size=(chains, rows))


def test_saved_warmup_never_reaches_a_statistic(tmp_path):
    values = draws(125 + 63)
    values[:, :125] += 1000
    files = write_chains(tmp_path, {"a": values}, 125, num_samples=250, thin=4, save_warmup=1)
    report = bayesreport.collect(files)
    assert report.evidence["sampler"]["draws_per_chain"] == 63
    assert report.quantities["mean"][0] == pytest.approx(values[:, 125:].mean())


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: text.index("# Adaptation")], "header but no draws"),
        (lambda text: text[:-60], "cut off in the middle"),
        (
            lambda text: "".join(text.splitlines(True)[:-3]),
            "97 draws where its header promises 100",
        ),
        (lambda text: text.replace("energy__,a", "energy__,b"), "different models"),
        (lambda text: text.replace("model = m", "model = other"), "differ in model"),
        (lambda text: text.replace(",0.9,", ",oops,", 1), "'oops' is not a number"),
        (lambda text: text.replace(",0.9,", ",,", 1), "'' is not a number"),
        (lambda text: text.replace(",0.9,", ",", 1), "7 values for 8 columns"),
        (lambda text: text.replace("= sample", "= optimize"), "no posterior draws"),
        (lambda text: text.replace("= sample", "= diagnose"), "no posterior draws"),
    ],
)
def test_a_damaged_chain_is_named_with_the_cause(tmp_path, damage, words):
    files = write_chains(tmp_path, {"a": draws()})
    files[1].write_text(damage(files[1].read_text()))
    with pytest.raises(ReportError, match=words) as error:
        read_files(files)
    assert "chain_2.csv" in str(error.value)


def test_the_same_chain_twice_is_refused(tmp_path):
    files = write_chains(tmp_path, {"a": draws()})
    with pytest.raises(ReportError, match="same draws"):
        read_files([*files, files[0]])


def test_windows_line_ends_and_blank_lines_change_nothing(tmp_path):
    files = write_chains(tmp_path, {"a": draws()})
    before = read_files(files).posterior.fingerprint
    for file in files:
        file.write_text(file.read_text().replace("\n", "\r\n\r\n"), encoding="utf-8-sig")
    assert read_files(files).posterior.fingerprint == before


def test_names_are_opaque(tmp_path):
    names = ["a/b", "σ", "z.real", "w.1.imag", "t:1", "t:2.1", "m.1.2", '"SIGMA(1,1)"', "../x"]
    report = bayesreport.collect(write_chains(tmp_path / "fit", {name: draws() for name in names}))
    wanted = ["a/b", "σ", "z.real", "w[1].imag", "t:1", "t:2[1]", "m[1,2]", "SIGMA(1,1)", "../x"]
    assert report.quantities["quantity"].tolist() == wanted
    written = report.write(tmp_path / "out", ["md"])
    assert all(tmp_path / "out" in path.resolve().parents for path in written.files)


def test_two_outcomes_each_have_their_own_loo(tmp_path):
    columns = {"a": draws(400), "log_lik_x.1": draws(400) / 9, "log_lik_x.2": draws(400) / 9}
    columns |= {f"log_lik_y.{i}": draws(400) / 9 - 5 for i in (1, 2, 3)}
    evidence = bayesreport.collect(write_chains(tmp_path, columns)).evidence
    found = {each["outcome"]: each["elpd"] for each in evidence["loo_by_outcome"]}
    assert found == pytest.approx({"x": 0, "y": -15}, abs=0.1)
    assert evidence["loo"] is None
    assert evidence["quantities"] == 1


@given(st.integers(0, 4000), st.integers(0, 40), st.binary(max_size=6))
def test_any_damage_gives_a_fit_or_a_message(tmp_path_factory, start, length, junk):
    file = tmp_path_factory.mktemp("fuzz") / "chain.csv"
    lines = (SCHOOLS / "chain_1.csv").read_bytes().splitlines(True)
    text = b"".join(lines[:72]).replace(b"num_samples = 1000", b"num_samples = 20")
    file.write_bytes(text[:start] + junk + text[start + length :])
    try:
        assert read_files([file]).posterior.length > 0
    except ReportError as error:
        assert "chain.csv" in str(error)


BROKEN = {
    "bad-draws-bern-4.csv": "988 draws",
    "output_bad_cols.csv": "7 values for 8 columns",
    "output_bad_rows.csv": "9 draws",
    "rosenbrock_mle.csv": "no posterior draws",
}
WITHOUT_CHAINS = {
    "bernoulli-pathfinder.csv": "approximation",
    "eta_big_output.csv": "approximation",
    "fixed_param_sample.csv": "No parameters were sampled",
    "no_param_hmc_sample.csv": "No parameters were sampled",
}


@pytest.mark.needs("shared")
def test_every_sample_file_gives_a_report_or_a_cause():
    files = sorted((SHARED / "csv_samples").glob("*.csv"))
    assert {*BROKEN, *WITHOUT_CHAINS} < {file.name for file in files}
    for file in files:
        if file.name in BROKEN:
            with pytest.raises(ReportError, match=f"{file.name}.*{BROKEN[file.name]}"):
                bayesreport.collect(file)
            continue
        report = bayesreport.collect(file)
        manuscript = texts(report)["manuscript"]
        assert "converged" not in manuscript
        if file.name in WITHOUT_CHAINS:
            assert WITHOUT_CHAINS[file.name] in manuscript
            assert (
                statuses(report)["sampler"] == statuses(report)["convergence"] == "not_applicable"
            )
            assert report.quantities["rhat"].isna().all()
        else:
            assert statuses(report)["convergence"] in ("caution", "fail")


@pytest.mark.needs("shared")
def test_the_mean_row_of_variational_output_is_no_draw():
    assert read_files([SHARED / "csv_samples" / "eta_big_output.csv"]).posterior.length == 1000


def test_a_seed_of_minus_one_is_no_seed(tmp_path):
    columns = {"mu": np.random.default_rng(0).normal(size=(2, 20))}
    assert read_files(write_chains(tmp_path, columns, seed="-1 (Default)")).settings.seed is None


@pytest.fixture
def pathfinder(tmp_path):
    rows = "".join(f"{-i}, {-2 * i}, {i / 10}\n" for i in range(1, 6))
    path = tmp_path / "paths.csv"
    path.write_text(f"# method = pathfinder\nlp_approx__,lp__,theta\n{rows}")
    return path


def test_both_densities_of_pathfinder_are_read(pathfinder):
    seen = read_files([pathfinder]).transitions
    assert (seen.log_density - seen.log_proposal).tolist() == [[-1, -2, -3, -4, -5]]


@pytest.mark.parametrize("kind", ["CmdStanPathfinder", "CmdStanLaplace"])
def test_version_one_of_cmdstanpy_keeps_its_files_in_private(pathfinder, kind):
    fit = type(kind, (), {"_runset": SimpleNamespace(csv_files=[str(pathfinder)])})()
    assert read_object(fit).posterior["theta"].tolist() == [[0.1, 0.2, 0.3, 0.4, 0.5]]
