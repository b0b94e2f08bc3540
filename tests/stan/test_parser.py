import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLE, stan_model_of

from bayesreport import ReportError
from bayesreport.backends.stan.describe import describe
from bayesreport.language import syntax as s
from bayesreport.language.parser import parse_expression, parse_program, read_program
from bayesreport.language.printer import PRECEDENCE, show, show_program

SOURCE = (EXAMPLE / "models" / "zero_inflated.stan").read_text()
BINARY = [op for op in PRECEDENCE if op not in ("?", "prefix")]
EXPRESSIONS = st.recursive(
    st.sampled_from([s.name("a"), s.name("T"), s.name("lower"), s.number(2), s.number(0.5)]),
    lambda inner: st.one_of(
        st.builds(lambda op, a, b: s.Expr(op, (a, b)), st.sampled_from(BINARY), inner, inner),
        st.builds(lambda op, a: s.Expr("prefix", (a,), op), st.sampled_from("-!+"), inner),
        st.builds(lambda a: s.Expr("postfix", (a,), "'"), inner),
        st.builds(lambda *args: s.Expr("?", args), inner, inner, inner),
        st.builds(lambda a, b: s.call("normal_lpdf", a, b), inner, inner),
        st.builds(
            lambda a, b, c: s.Expr("index", (a, b, s.Expr("slice", (c, s.NONE)))),
            inner,
            inner,
            inner,
        ),
    ),
    max_leaves=12,
)


@given(EXPRESSIONS)
def test_printing_and_parsing_an_expression_are_inverse(expr):
    assert parse_expression(show(expr), "test") == expr


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("7 / 2", 3),
        ("7 / 2.", 3.5),
        ("1 - 2 - 3", -4),
        ("0 ? 1 : 0 ? 2 : 3", 3),
    ],
)
def test_operators_bind_as_in_stan(text, value):
    assert stan_model_of("model {}").constants.scalar(parse_expression(text, "test")) == value


@given(st.lists(st.sampled_from([" ", "\n", " /* } */ ", " // ;\n", "\t"]), min_size=5, max_size=5))
def test_layout_and_comments_change_nothing(gaps):
    plain = show_program(parse_program(SOURCE))
    words = plain.split()
    spaced = "".join(word + gaps[i % 5] for i, word in enumerate(words))
    assert show_program(parse_program(spaced)) == plain


@given(
    st.integers(0, len(SOURCE)),
    st.integers(0, 12),
    st.sampled_from([*"{}[]();,~=<>|'\"#é1x ", "", "[1]", "()", "target +="]),
)
def test_any_damage_gives_a_model_or_a_message(start, length, junk):
    try:
        assert (
            describe(stan_model_of(SOURCE[:start] + junk + SOURCE[start + length :])).language
            == "Stan"
        )
    except ReportError as error:
        assert "The program" in str(error)


def test_the_older_array_syntax_means_the_same():
    old = "functions { real f(real[] x) { return x[1]; } } data { int N; real y[N]; } # note\n"
    new = "functions { real f(array[] real x) { return x[1]; } } data { int N; array[N] real y; }"
    assert show_program(parse_program(old)) == show_program(parse_program(new))


def test_an_error_in_an_include_names_that_file_and_line(tmp_path):
    (tmp_path / "main.stan").write_text('parameters {\n#include "part.stan"\n}')
    (tmp_path / "part.stan").write_text("real a;\nreal b\nreal c;")
    with pytest.raises(
        ReportError, match=r"part\.stan, line 3: 'real' was not expected; is a semicolon missing"
    ):
        read_program(tmp_path / "main.stan")
    (tmp_path / "part.stan").write_text("real a; // /home/somebody")
    program, code = read_program(tmp_path / "main.stan")
    assert list(s.declared(program.parameters)) == ["a"]
    assert "somebody" not in code


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#include main.stan", "include itself"),
        ("#include absent.stan", "was not found"),
        ("model { target += " + "-" * 5000 + "1; }", "nested over 200"),
        ("model " + "{ x = 1; " * 5000 + "}" * 5000, "nested over 100"),
        ("//" + "x" * 1_000_000, "larger than the limit"),
        ("", "has no blocks"),
    ],
    ids=range(6),
)
def test_input_past_a_limit_is_refused(tmp_path, text, words):
    (tmp_path / "main.stan").write_text(text)
    with pytest.raises(ReportError, match=words):
        read_program(tmp_path / "main.stan")
