"""Tables as people save them, and their binding to a data block."""

import pandas as pd
import pytest
from support import stan_model_of

from bayesreport import ReportError
from bayesreport.backends.stan.binding import bind
from bayesreport.backends.stan.data import to_json
from bayesreport.project.data import load_data
from bayesreport.project.schema import DataTable
from bayesreport.tables.delimited import read_table

PROGRAM = """
data { int N; int J; int K; array[N] int<lower=1, upper=J> land; matrix[N, K] X;
  vector[J] gdp; vector[N] score; }
parameters { vector[J] a; vector[K] b; real g; }
model { a ~ normal(g * gdp, 1); score ~ normal(a[land] + X * b, 1); }
"""
CLEAN = """land,age,dose,gdp,score
Österreich,31,0.5,2,1.25
Brazil,45,1.5,1,-3.5
Österreich,28,0.25,2,1200.5
"""
OPTIONS = DataTable(columns={"X": ["age", "dose"]})


def bound(tmp_path, text, options=OPTIONS):
    path = tmp_path / "données.csv"
    path.write_bytes(text.encode())
    return bind(stan_model_of(PROGRAM), load_data(path, options), options, "data")


def test_sizes_indices_and_levels_are_derived(tmp_path):
    found = bound(tmp_path, CLEAN)
    data = {name: value.tolist() for name, value in found.stan.data.items()}
    assert data == {
        "N": 3,
        "J": 2,
        "K": 2,
        "land": [2, 1, 2],
        "X": [[31, 0.5], [45, 1.5], [28, 0.25]],
        "gdp": [1, 2],
        "score": [1.25, -3.5, 1200.5],
    }
    assert found.levels == {"J": ("Brazil", "Österreich"), "K": ("age", "dose")}
    framed = bind(
        stan_model_of(PROGRAM), load_data(pd.read_csv(tmp_path / "données.csv")), OPTIONS, "data"
    )
    assert to_json(framed.stan.data) == to_json(found.stan.data)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("-3.5", "−3.5"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        "Survey of 2026, wave 1\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("land,age,dose,gdp,score", '"Land", AGE ,Dose,G.D.P.,Score '),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Ö", "O\u0308", 1),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_data(tmp_path, saved):
    assert to_json(bound(tmp_path, saved).stan.data) == to_json(bound(tmp_path, CLEAN).stan.data)


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (CLEAN.replace("45", "NA").replace("28", ""), "age is missing in rows 3, 4"),
        (CLEAN.replace("45", "old"), r"age should hold numbers, but has 'old' \(row 3\)"),
        (CLEAN.replace("score", "scores"), "no column for the program's score"),
        (CLEAN.replace("Österreich,28", "österreich,28"), "has both"),
        (CLEAN.replace("0.25,2", "0.25,3"), "one gdp for each group"),
        (CLEAN.replace("1200.5", "1200,5"), "row 4, has more cells"),
        ("land;age;dose;gdp;score\nA;1;1;1;1.250\n", "could be a decimal or a thousand"),
        (CLEAN.partition("\n")[0], "no rows of data"),
        (CLEAN + "Total,104,2.25,5,1198.25\n", "row 5, is labelled 'Total'"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(tmp_path, saved, words):
    with pytest.raises(ReportError, match=words):
        bound(tmp_path, saved)


def test_the_author_can_settle_the_decimal_mark(tmp_path):
    options = DataTable(columns=OPTIONS.columns, decimal=",")
    assert bound(tmp_path, "land;age;dose;gdp;score\nA;1;1;1;1.250\n", options).stan.data[
        "score"
    ] == [1250]


def data_of(tmp_path, program, text, **options):
    (tmp_path / "data.csv").write_text(text)
    found = bind(stan_model_of(program), load_data(tmp_path / "data.csv"), DataTable(**options), "")
    return {name: value.tolist() for name, value in found.stan.data.items()}, found.levels


SCORES = """
data { int N; int K; array[N] int<lower=%d, upper=K> y; } parameters { %s } model { %s }
"""
ORDINAL = SCORES % (1, "ordered[K - 1] c;", "for (n in 1:N) y[n] ~ ordered_logistic(0, c);")


@pytest.mark.parametrize(
    ("program", "scores"),
    [
        (SCORES % (0, "real<lower=0, upper=1> p;", "y ~ binomial(K, p);"), "0\n1\n2\n"),
        (SCORES % (1, "vector[K] p;", "y ~ binomial_logit(K, p[1]);"), "1\n2\n3\n"),
        (ORDINAL, "1\n2\n4\n"),
    ],
)
def test_a_constant_is_not_guessed_from_the_largest_value(tmp_path, program, scores):
    with pytest.raises(ReportError, match=r"needs K.*data\.constants"):
        data_of(tmp_path, program, "y\n" + scores)
    assert data_of(tmp_path, program, "y\n" + scores, constants={"K": 20})[0]["K"] == 20


def test_categories_that_all_occur_are_counted(tmp_path):
    assert data_of(tmp_path, ORDINAL, "y\n1\n3\n2\n3\n")[0]["K"] == 3


WEEKS = """
data { int N; int T; array[N] int<lower=1, upper=T> week; vector[N] y; }
parameters { vector[T] f; real b; } model { %s y ~ normal(f[week], 1); }
"""
WALK = WEEKS % "f[2:T] ~ normal(f[1:(T - 1)], 1);"
LABELS = WEEKS % "for (t in 1:T) f[t] ~ normal(b, 1);"


def weeks(*values):
    return "week,y\n" + "".join(f"{value},0.5\n" for value in values)


@pytest.mark.parametrize(
    ("program", "constants", "size"),
    [
        (WALK, {"T": 6}, 6),
        (LABELS, {"T": 6}, 6),
        (WALK, {}, 5),
        (WEEKS % "for (t in 2:T) f[t] ~ normal(f[t - 1], 1);", {}, 5),
        (WEEKS % "for (t in 1:T) f[t] ~ normal(b * t, 1);", {}, 5),
        (WEEKS % "cumulative_sum(f) ~ normal(0, 1);", {}, 5),
        (WEEKS % "f[4] ~ normal(0, 1);", {}, 5),
        (WEEKS % "y ~ normal(b * to_vector(week), 1);", {}, 5),
    ],
)
def test_numbers_keep_their_places_across_a_gap(tmp_path, program, constants, size):
    data, levels = data_of(tmp_path, program, weeks(1, 2, 4, 5), constants=constants)
    assert (data["week"], data["T"], levels["T"][3]) == ([1, 2, 4, 5], size, "4")


@pytest.mark.parametrize(("program", "values"), [(LABELS, (1, 7, 300)), (WALK, (2001, 2002, 2003))])
def test_numbers_that_are_labels_name_the_positions(tmp_path, program, values):
    data, levels = data_of(tmp_path, program, weeks(*values))
    assert (data["week"], levels["T"]) == ([1, 2, 3], tuple(map(str, values)))


@pytest.mark.parametrize(
    ("program", "values", "constants"),
    [
        (WALK, (2001, 2002, 2005), {}),
        (WALK, (0, 1, 3), {"T": 4}),
        (WEEKS % "y ~ normal(b * to_vector(week), 1);", (0, 1, 2), {}),
    ],
)
def test_numbers_with_no_clear_place_are_asked_about(tmp_path, program, values, constants):
    with pytest.raises(ReportError, match="not clear which position"):
        data_of(tmp_path, program, weeks(*values), constants=constants)


def test_a_whole_number_is_one_group_however_it_is_typed(tmp_path):
    data, levels = data_of(tmp_path, LABELS, weeks("1", "1.0", "2.00", "2"))
    assert (data["week"], levels["T"]) == ([1, 1, 2, 2], ("1", "2"))
    with pytest.raises(ReportError, match="has both"):
        data_of(tmp_path, LABELS, weeks("1.1", "1.10"))


def test_na_is_a_level_only_among_words(tmp_path):
    assert data_of(tmp_path, LABELS, weeks("EU", "NA"))[1]["T"] == ("EU", "NA")
    assert data_of(tmp_path, LABELS, weeks('"EU"', '"NA"'))[1]["T"] == ("EU", "NA")
    for values in (("1", "NA"), ("TRUE", "NA"), ('"EU"', "NA")):
        with pytest.raises(ReportError, match="week is missing in row 3"):
            data_of(tmp_path, LABELS, weeks(*values))


@pytest.mark.parametrize("last", [("Mean",), ("Average", "SD")])
def test_a_row_of_means_is_no_group(tmp_path, last):
    with pytest.raises(ReportError, match=f"row 4, is labelled '{last[0]}'"):
        data_of(tmp_path, LABELS, weeks("a", "b", *last))


def noted(notes):
    return "week,y,note\n" + "".join(f"1,{i}.5,{notes.get(i, 'ok')}\n" for i in range(2, 40))


@pytest.mark.parametrize(
    "notes", [{21: '"never'}, {21: '"never', 30: 'again"'}, {21: '"a', 22: 'b"'}, {39: '"x'}]
)
def test_an_open_quote_is_named_by_its_row(tmp_path, notes):
    with pytest.raises(ReportError, match=f"row {min(notes)}, opens a quote"):
        data_of(tmp_path, LABELS, noted(notes))


def test_a_remark_may_span_lines(tmp_path):
    notes = {5: '"late,\nbut, all told, fine"', 9: '5" tall'}
    assert data_of(tmp_path, LABELS, noted(notes))[0]["N"] == 38
    assert data_of(tmp_path, LABELS, weeks('"New\nZealand"', "Peru"))[0]["N"] == 2


def test_a_table_is_held_as_a_typed_frame(tmp_path):
    (tmp_path / "d.csv").write_text("arm;dose;ok\nnew;1,50;TRUE\nold;NA;FALSE\n", encoding="utf-8")
    frame = read_table(tmp_path / "d.csv").frame
    assert [str(kind) for kind in frame.dtypes] == ["category", "float64", "float64"]
    assert frame.fillna({"dose": -1}).to_dict("split") == {
        "index": [2, 3],
        "columns": ["arm", "dose", "ok"],
        "data": [["new", 1.5, 1], ["old", -1, 0]],
    }
