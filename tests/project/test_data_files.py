"""Each kind of data file gives what the clean CSV gives."""

import gzip
import json
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, texts

import bayesreport
from bayesreport import limits
from bayesreport.errors import ReportError
from bayesreport.project.data import load_data

DATA = ROOT / "tests/fixtures/data"
CLEAN = pd.read_csv(DATA / "plots.csv")
SITES = ["Zürich", "Malmö", "Besançon"]
CODED = CLEAN.assign(site=CLEAN.site.map(lambda site: SITES.index(site) + 1))
MODEL = """data { int N; int J; array[N] int site; vector[N] fed; vector[N] y; }
parameters { vector[J] a; real b; }
model { a ~ normal(0, 5); b ~ normal(0, 5); y ~ normal(a[site] + b * fed, 1); }"""


@pytest.fixture(scope="module")
def report_on(tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "m.stan"
    model.write_text(MODEL)

    def made(data, **options):
        settings = {"data": options, "sampling": {"chains": 2, "draws": 300, "warmup": 200}}
        return bayesreport.collect(model=model, data=data, settings=settings)

    return made


def numbers(report):
    return {key: report.evidence[key] for key in ("fingerprint", "estimates", "effects", "loo")}


@pytest.fixture(scope="module")
def clean(report_on):
    return numbers(report_on(DATA / "plots.csv", levels={"site": SITES}))


def workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame().to_excel(book, sheet_name="Empty")
        CLEAN.to_excel(book, index=False, startrow=2, startcol=1)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.xlsx", workbook),
        ("a.csv.gz", lambda path: CLEAN.to_csv(path, index=False)),
        ("a.csv", lambda p: CLEAN.to_csv(p, index=False, encoding="cp1252", sep=";", decimal=",")),
        ("a.txt", lambda p: CLEAN.to_csv(p, index=False, encoding="utf-16", sep="\t")),
    ],
)
def test_a_table_in_another_form(tmp_path, report_on, clean, name, write):
    write(tmp_path / name)
    assert numbers(report_on(tmp_path / name, levels={"site": SITES})) == clean


@pytest.mark.parametrize("name", ["plots.rds", "plots.RData"])
def test_a_factor_keeps_its_order(report_on, clean, name):
    assert numbers(report_on(DATA / name)) == clean


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_name_the_levels(tmp_path, report_on, clean, kind):
    labels = {"site": dict(enumerate(SITES, 1)) | {99: "Unknown"}, "fed": {0: "bare", 1: "manured"}}
    path = tmp_path / f"a.{kind}"
    getattr(pyreadstat, f"write_{kind}")(CODED, path, variable_value_labels=labels)
    report = report_on(path)
    assert report.evidence["fingerprint"] == clean["fingerprint"]
    assert [e["point"] for e in report.evidence["effects"]] == [
        e["point"] for e in clean["effects"]
    ]
    assert re.search("for manured.*Malmö", texts(report)["manuscript"], re.DOTALL)


@pytest.mark.parametrize("name", ["plots.data.R", "list.rds"])
def test_variables_from_r(name):
    wanted = {key: CODED[key].tolist() for key in CODED} | {"N": 24, "J": 3, "flag": 1, "none": []}
    wanted |= {"grid": [[1, 3, 5], [2, 4, 6]], "down": [3, 2, 1, 0, -1]}
    assert {key: each.tolist() for key, each in load_data(DATA / name).items()} == wanted


def test_rows_are_dropped_on_request_and_counted(tmp_path, report_on, clean):
    gaps = pd.DataFrame({"site": ["Malmö", None], "fed": [1, 0], "y": [None, 2]})
    pd.concat([gaps, CLEAN]).assign(remark=None).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ReportError, match=r'site is missing in row 3.*missing = "drop"'):
        report_on(tmp_path / "a.csv")
    report = report_on(tmp_path / "a.csv", levels={"site": SITES}, missing="drop")
    assert numbers(report) == clean
    assert "A further two rows had missing values" in texts(report)["manuscript"]


@pytest.mark.parametrize("gap", [None, np.nan, "NaN"])
def test_a_gap_in_json_is_named(tmp_path, report_on, gap):
    data = CODED.to_dict("list") | {"N": 24, "J": 3, "y": [gap, *CODED.y[1:]]}
    (tmp_path / "a.json").write_text(json.dumps(data))
    with pytest.raises(ReportError, match="y has missing values"):
        report_on(tmp_path / "a.json")


def test_one_of_several_sheets_must_be_named(tmp_path, report_on, clean):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        CLEAN.head().to_excel(book, sheet_name="Pilot", index=False)
        CLEAN.to_excel(book, sheet_name="Main", index=False)
    with pytest.raises(ReportError, match="has the sheets Pilot, Main"):
        report_on(tmp_path / "a.xlsx")
    assert numbers(report_on(tmp_path / "a.xlsx", sheet="Main", levels={"site": SITES})) == clean


@pytest.mark.parametrize("name", ["a.xlsx", "a.sav", "a.dta", "a.rds", "a.R", "a.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    (tmp_path / name).write_text("x,y\n1,2\n")
    with pytest.raises(ReportError, match=re.escape(name)):
        load_data(tmp_path / name)


def test_a_file_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_BYTES", 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"y\n" + b"1\n" * 1000))
    workbook(tmp_path / "a.xlsx")
    (tmp_path / "a.R").write_text("x <- 1:9999999999")
    for name in ("a.csv.gz", "a.xlsx", "a.R"):
        with pytest.raises(ReportError, match=r"expands past|too long"):
            load_data(tmp_path / name)


@pytest.mark.parametrize("name", ["plots.data.R", "list.rds", "plots.rds"])
@given(
    changes=st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), min_size=1, max_size=4)
)
def test_a_damaged_r_file_is_read_or_refused(tmp_path_factory, name, changes):
    content = (DATA / name).read_bytes()
    content = bytearray(gzip.decompress(content) if name.endswith("rds") else content)
    for place, byte in changes:
        content[place % len(content)] = byte
    (path := tmp_path_factory.mktemp("damaged") / name).write_bytes(content)
    try:
        found = load_data(path)
    except ReportError as error:
        found = str(error)
    assert name in found if isinstance(found, str) else found
