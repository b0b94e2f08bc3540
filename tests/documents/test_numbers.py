import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesreport.documents import numbers
from bayesreport.documents.markup import english
from bayesreport.results.quantities import bounded_probability


@pytest.mark.parametrize(
    ("values", "printed"),
    [
        ((1.7452, 1.572, 1.918, 0.089, 0.002), ("1.75", "1.57", "1.92")),
        ((-36.223, -44.252, -28.113, 4.18, 0.09), ("−36.2", "−44.3", "−28.1")),
        ((-0.004, -1.1, 0.9, 0.45, 0.01), ("0.00", "−1.10", "0.90")),
        ((0.5, 0.0031, 1.0, 0.26, 0.01), ("0.500", "0.003", "1.000")),
        ((1.2e-4, 0.9e-4, 1.5e-4, 1.5e-5, 0), ("0.000120", "0.000090", "0.000150")),
        ((3.1e-20, 1.1e-20, 5.1e-20, 1e-20, 0), ("3.1 × 10⁻²⁰", "1.1 × 10⁻²⁰", "5.1 × 10⁻²⁰")),
        ((1000000.26, 999998.3, 1000002.2, 1, 0.02), ("1,000,000.3", "999,998.3", "1,000,002.2")),
    ],
)
def test_digits_follow_the_posteriors_scale(values, printed):
    found = numbers.rounded(*values)
    assert (found.point, found.lower, found.upper) == printed


def test_rounding_never_crosses_a_threshold():
    assert numbers.beside(1.0104, 3, [1.01]) == "1.0104"
    assert numbers.beside(1.0096, 3, [1.01]) == "1.0096"
    assert numbers.percent(39 / 4000, 1, [0.01]) == "0.97%"
    assert numbers.percent(0.99999) == "99.999%"
    assert numbers.stated_percent(0.995) == "99.5%"


@given(st.floats(-1e6, 1e6), st.floats(1e-9, 1e3))
def test_a_limit_keeps_its_sign(lower, width):
    printed = numbers.rounded(lower + width / 2, lower, lower + width, width / 4).lower
    assert printed.startswith("−") == (lower < 0)
    assert lower == 0 or any(digit in printed for digit in "123456789")


def test_a_probability_is_bounded_by_what_the_draws_can_show():
    assert bounded_probability(1.0, 918) == (0.99, True)
    assert bounded_probability(1.0, 4000) == (0.999, True)
    assert bounded_probability(1.0, 50) == (0.94, True)
    assert bounded_probability(0.97, 918) == (0.97, False)


def test_lists_and_plurals():
    assert [english("abc"[:n]) for n in (1, 2, 3)] == ["a", "a and b", "a, b and c"]
    assert [numbers.counted(n, "chain") for n in (1, 4, 1200)] == [
        "one chain",
        "four chains",
        "1,200 chains",
    ]


def test_no_point_is_rounded_to_a_bare_zero_by_a_wide_interval():
    assert numbers.rounded(613, -2e140, 9e139, math.inf).point == "613"
    assert numbers.rounded(0.003, 0.0001, 4, 1).point == "0.0030"
    assert numbers.ceiling(0, 2) == "0.01"
