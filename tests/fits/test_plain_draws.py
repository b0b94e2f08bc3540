"""Tables of draws and CODA files, against the numbers that were written to them."""

import numpy as np
import pandas as pd
import pytest

from bayesreport.backends.registry import companions, read_files
from bayesreport.errors import ReportError

VALUES = np.random.default_rng(0).normal(size=(2, 2, 30)).round(4)
NAMES = ["mu", "theta[1]"]
TABLE = pd.DataFrame(
    {".chain": np.repeat([1, 2], 30), ".iteration": np.tile(np.arange(1, 31), 2)}
    | dict(zip(NAMES, VALUES.reshape(2, -1), strict=True))
)
SAVED = {
    "plain": lambda path: TABLE.to_csv(path, index=False),
    "remarks": lambda path: TABLE.assign(Remarks="checked").to_csv(path, index=False),
    "row names": lambda path: TABLE.to_csv(path),
    "shuffled": lambda path: TABLE.sample(frac=1, random_state=0).to_csv(path, index=False),
    "continental": lambda path: TABLE.to_csv(
        path, index=False, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "titled": lambda path: path.write_text("Draws\n\n" + TABLE.to_csv(index=False) + ",,,\n"),
    "parquet": lambda path: TABLE.to_parquet(path),
}


def values_in(*paths):
    fit = read_files(paths)
    assert list(fit.posterior.names) == NAMES
    return np.array([fit.posterior[name] for name in NAMES])


@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_the_same_draws_however_it_was_saved(tmp_path, way):
    SAVED[way](path := tmp_path / ("draws.parquet" if way == "parquet" else "draws.csv"))
    np.testing.assert_array_equal(values_in(path), VALUES)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE[:-1], "differ in length, from 29 to 30"),
        (TABLE.assign(**{".chain": np.repeat(["a", "b"], 30)}), "chain should hold numbers"),
        (TABLE.assign(**{".log_weight": TABLE.mu}), "holds weighted draws"),
        (pd.concat([TABLE, TABLE[:1]]), "one row for each chain and iteration"),
        (TABLE.assign(warmup=np.tile([0, 1], 30)), "rows that do not come first"),
    ],
)
def test_unequal_chains_and_weights_are_refused(tmp_path, table, cause):
    table.to_csv(tmp_path / "draws.csv", index=False)
    with pytest.raises(ReportError) as refusal:
        read_files([tmp_path / "draws.csv"])
    # The folder is named after this test.
    assert cause in str(refusal.value).replace(str(tmp_path), "")


def read(tmp_path, table):
    table.to_csv(tmp_path / "draws.csv", index=False)
    return read_files([tmp_path / "draws.csv"])


PLAIN = TABLE.rename(columns={".chain": "chain", ".iteration": "iteration"})


@pytest.mark.parametrize("values", [VALUES[0] + [[0], [9]], np.tile([3, 1, 2], (2, 10))])
def test_a_quantity_called_draw_is_kept(tmp_path, values):
    fit = read(tmp_path, PLAIN.assign(draw=values.ravel()))
    np.testing.assert_allclose(fit.posterior["draw"], values)
    np.testing.assert_array_equal(fit.posterior["mu"], VALUES[0])


def test_a_quantity_called_draw_does_not_order_the_rows(tmp_path):
    fit = read(tmp_path, PLAIN.drop(columns="iteration").assign(draw=TABLE["theta[1]"]))
    np.testing.assert_array_equal(fit.posterior.stack(["mu", "draw"]), VALUES[:2])


def test_counters_are_no_quantities(tmp_path):
    fit = read(tmp_path, PLAIN.assign(draw=np.arange(60), X=np.arange(60) + 1))
    assert list(fit.posterior.names) == NAMES


@pytest.mark.parametrize(
    ("name", "marks"),
    [("warmup", (1, 0)), ("warmup", ("TRUE", "FALSE")), ("phase", ("warmup", "sampling"))],
)
@pytest.mark.parametrize("counter", [np.arange(30), np.r_[0:10, 0:20]])
def test_rows_marked_as_warmup_are_dropped(tmp_path, name, marks, counter):
    marked = {name: np.tile(np.repeat(marks, [10, 20]), 2), "iteration": np.tile(counter, 2)}
    fit = read(tmp_path, PLAIN.assign(**marked))
    assert list(fit.posterior.names) == NAMES
    np.testing.assert_array_equal(fit.posterior.stack(NAMES), VALUES[..., 10:])


@pytest.mark.parametrize(
    ("flag", "energy"), [("numerical_error", "hamiltonian_energy"), ("diverging", "energy")]
)
def test_other_samplers_columns_are_no_quantities(tmp_path, flag, energy):
    own = {flag: np.arange(60) % 10 == 0, energy: TABLE.mu + 1, "step_size": 0.2, "n_steps": 7}
    fit = read(tmp_path, PLAIN.assign(**own))
    assert list(fit.posterior.names) == NAMES
    assert fit.transitions.divergent.sum() == 6
    np.testing.assert_allclose(fit.transitions.energy, VALUES[0] + 1)


@pytest.mark.parametrize("name", ["DIVERGENT__", "Divergent"])
def test_divergences_are_found_under_a_retyped_name(tmp_path, name):
    fit = read(tmp_path, PLAIN.assign(**{name: 1 * (np.arange(60) < 4)}))
    assert (list(fit.posterior.names), fit.transitions.divergent.sum()) == (NAMES, 4)


def test_a_quantity_may_be_called_energy(tmp_path):
    fit = read(tmp_path, PLAIN.assign(energy=TABLE.mu + 1, step_size=TABLE.mu + 2))
    assert list(fit.posterior.names) == [*NAMES, "energy", "step_size"]


@pytest.fixture
def coda(tmp_path):
    (tmp_path / "CODAindex.txt").write_text("mu 1 30\ntheta[1] 31 60\n")
    for chain in range(2):
        rows = [f"{501 + 2 * i}  {x}\n" for each in VALUES[:, chain] for i, x in enumerate(each)]
        (tmp_path / f"CODAchain{chain + 1}.txt").write_text("".join(rows), newline="\r\n")
    return tmp_path


def test_coda_gives_its_draws_thinning_and_warmup(coda):
    np.testing.assert_array_equal(values_in(coda), VALUES)
    settings = read_files([coda]).settings
    assert (settings.thin, settings.warmup, settings.seed) == (2, 500, None)
    assert settings.inferred == ("warmup",)


@pytest.mark.parametrize("given", [".", "CODAindex.txt", "CODAchain1.txt"])
def test_the_files_behind_a_coda_fit_are_listed(coda, given):
    (coda / "notes.md").write_text("Unrelated")
    names = sorted(path.name for path in companions(coda / given))
    assert names == ["CODAchain1.txt", "CODAchain2.txt", "CODAindex.txt"]


def test_a_coda_chain_cut_short_is_named(coda):
    path = coda / "CODAchain2.txt"
    path.write_text("".join(path.read_text().splitlines(True)[:40]))
    with pytest.raises(ReportError, match=r"CODAchain2\.txt has 40 rows"):
        read_files([coda])
