"""Each layout of a table of draws gives what the clean CSV gives."""

import gzip

import numpy as np
import pandas as pd
import pytest
from support import SCHOOLS, SHARED, command

import bayesreport
from bayesreport.backends.registry import read_files
from bayesreport.errors import ReportError

VALUES = np.random.default_rng(0).normal(size=(3, 2, 50)).round(6)
NAMES = ["mu", "b[1]", "b[2]"]
PLACES = {".chain": np.repeat([1, 2], 50), ".iteration": np.tile(np.arange(1, 51), 2)}
WIDE = pd.DataFrame(PLACES | dict(zip(NAMES, VALUES.reshape(3, -1), strict=True)))
LONG = WIDE.melt(list(PLACES), var_name=".variable", value_name=".value")
INDEXED = LONG.assign(
    i=np.repeat(["NA", "1", "2"], 100), **{".variable": np.repeat(["mu", "b", "b"], 100)}
)
GGMCMC = LONG.set_axis(["Chain", "Iteration", "Parameter", "value"], axis=1)


@pytest.mark.parametrize(
    ("name", "table", "options", "chains"),
    [
        ("a.csv", LONG, {}, None),
        ("a.csv", INDEXED, {}, None),
        ("a.csv", GGMCMC.sample(frac=1, random_state=0), {}, None),
        ("a.csv.gz", WIDE, {}, None),
        ("a.csv.gz", LONG, {"sep": ";", "decimal": ","}, None),
        ("a.txt", WIDE, {"sep": "\t", "encoding": "utf-16"}, None),
        ("a.csv", WIDE[NAMES], {}, 2),
        ("a.csv", WIDE.drop(columns=".chain"), {}, 2),
    ],
)
def test_the_same_draws(tmp_path, name, table, options, chains):
    table.to_csv(tmp_path / name, index=False, **options)
    draws = read_files([tmp_path / name], chains).posterior
    assert sorted(draws.names) == sorted(NAMES)
    np.testing.assert_array_equal(draws.stack(NAMES), VALUES)


@pytest.mark.parametrize(
    ("table", "chains", "message"),
    [
        (LONG.iloc[1:], None, "mu has 99 rows"),
        (pd.concat([LONG, LONG]), None, "one row for each chain, iteration"),
        (WIDE[NAMES], None, "--chains"),
        (WIDE[NAMES], 3, "100 rows, which 3 chains cannot share"),
        (WIDE, 4, "chains is 4, but the fit has 2"),
    ],
)
def test_what_is_in_doubt_is_refused(tmp_path, table, chains, message):
    table.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ReportError, match=message):
        bayesreport.collect(tmp_path / "a.csv", settings={"declared": {"chains": chains}})


def test_mplus_loses_the_first_half_of_each_chain(tmp_path):
    np.savetxt(tmp_path / "draws.dat", WIDE, "%8d%8d" + "%16.8E" * 3)
    fit = read_files([tmp_path / "draws.dat"])
    np.testing.assert_allclose(
        fit.posterior.stack([f"parameter[{i}]" for i in (1, 2, 3)]), VALUES[..., 25:]
    )
    assert fit.settings.programs == ("Mplus",)


def test_gzipped_cmdstan_chains(tmp_path):
    for chain in SCHOOLS.glob("*.csv"):
        (tmp_path / f"{chain.name}.gz").write_bytes(gzip.compress(chain.read_bytes()))
    ours, plain = read_files([tmp_path]), read_files([SCHOOLS])
    assert (ours.posterior.fingerprint, ours.settings) == (
        plain.posterior.fingerprint,
        plain.settings,
    )


@pytest.mark.needs("shared")
@pytest.mark.parametrize(
    "arguments", [("long_table",), ("mplus",), ("no_chain_column/draws.csv", "--chains", "4")]
)
def test_the_shared_cases_are_read(arguments):
    done = command("check", SHARED / "cases" / arguments[0], *arguments[1:])
    assert done.stdout.count("convergence") > 0, done.stderr
