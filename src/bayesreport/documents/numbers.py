"""Numbers as a journal prints them. Rounding never changes what a number means."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
UNDEFINED = "—"


def fixed(value: float | None, decimals: int = 0) -> str:
    """With a true minus sign, thousands separators and no negative zero."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    rounded = round(value, decimals)
    if rounded and (abs(rounded) >= 1e9 or (abs(rounded) < 1e-4 and decimals > 6)):
        digits = min(15, max(0, math.floor(math.log10(abs(rounded))) + decimals))
        mantissa, exponent = f"{value:.{digits}e}".split("e")
        return f"{mantissa.replace('-', '−')} × 10{str(int(exponent)).translate(_RAISED)}"
    return f"{rounded:z,.{max(0, decimals) if rounded or decimals <= 6 else 0}f}".replace("-", "−")


def significant(value: float | None, digits: int = 2) -> str:
    """To significant digits, but never dropping any from an ordinary whole number."""
    if not value or not math.isfinite(value):
        return fixed(value)
    decimals = digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return fixed(value, decimals if abs(value) >= 1e9 else max(0, decimals))


def exact(value: float | str) -> str:
    """A setting or a prior's argument, as it was given. Separators would read as more arguments."""
    if isinstance(value, str):
        return value
    mantissa, _, exponent = f"{value:z.6g}".replace("-", "−", value < 0).partition("e")
    if not exponent:
        return mantissa
    power = f"10{str(int(exponent)).translate(_RAISED)}"
    return power if mantissa == "1" else f"{mantissa} × {power}"


def brief(value: float | str) -> str:
    """A prior's argument in a sentence. One with over four digits was computed, and keeps three."""
    if isinstance(value, str) or float(f"{value:.4g}") == value:
        return exact(value)
    return exact(float(f"{value:.3g}") if abs(value) < 1000 else round(value))


def beside(value: float | None, decimals: int, limits: Iterable[float]) -> str:
    """With as many more decimals as it takes to stay on the same side of each limit."""
    if value is None or not math.isfinite(value):
        return fixed(value)
    if abs(value) >= 1e6:
        return significant(value, 3)
    for limit in limits:
        while (
            decimals < 12
            and value != limit
            and (round(value, decimals) - limit) * (value - limit) <= 0
        ):
            decimals += 1
    return fixed(value, decimals)


def rhat(value: float, limits: Iterable[float]) -> str:
    """To three decimals, or two where it is plainly bad."""
    return beside(value, 2 if value >= 1.2 else 3, limits)


def ess(value: float) -> str:
    """An effective sample size, rounded down so that it never reaches a limit that it missed."""
    return fixed(math.floor(value) if math.isfinite(value) else None)


def ceiling(value: float, decimals: int) -> str:
    """Rounded up, for a sentence that says "no more than"."""
    steps = max(1, math.ceil(value * 10**decimals)) if math.isfinite(value) else value
    return fixed(steps / 10**decimals, decimals)


def percent(share: float, decimals: int = 1, limits: Iterable[float] = ()) -> str:
    """Never 0% or 100% unless it is so."""
    decimals += 0 < share < 10 ** -(decimals + 2)
    return beside(100 * share, decimals, [0, 100, *(100 * limit for limit in limits)]) + "%"


def stated_percent(share: float) -> str:
    """A mass or a threshold, as in 99.5%."""
    return f"{100 * share:.10g}%"


def spelled(count: int) -> str:
    """Small counts in words."""
    return _WORDS[count] if 0 <= count < len(_WORDS) else fixed(count)


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """`one chain`, `four chains`, `1,000 draws`."""
    return f"{spelled(count)} {singular if count == 1 else plural or singular + 's'}"


@dataclass(frozen=True)
class Rounded:
    """An estimate and its interval, to the same place."""

    point: str
    lower: str
    upper: str
    decimals: int


def rounded(
    point: float,
    lower: float,
    upper: float,
    sd: float,
    error: float = 0,
    least: int | None = None,
    places: int | None = None,
    null: float | None = 0,
) -> Rounded:
    """To about a fifth of a posterior SD, and no finer than the Monte Carlo error's first digit.

    Or to the author's `places`. Either way, no limit is rounded to zero or to the `null` value,
    unless there is none: an SD is not tested by whether its interval reaches zero.
    """
    if not all(map(math.isfinite, (point, lower, upper))):
        return Rounded(fixed(point), fixed(lower), fixed(upper), 0)
    # Under a heavy tail the SD says little of the scale, so the interval's width caps it.
    spread = min(sd, (upper - lower) / 3) if upper > lower else sd
    if not 0 < spread < math.inf:
        return Rounded(exact(point), exact(lower), exact(upper), 2)
    unit = max(spread / 5, min(error, spread / 2) if error > 0 else 0)
    decimals = -math.floor(math.log10(unit))
    decimals = (
        decimals if max(abs(lower), abs(upper)) >= 1e9 else max(decimals, min(0, decimals + 2))
    )
    decimals = decimals if places is None else places
    decimals = decimals if least is None else max(decimals, least)
    if null is None and decimals >= 0 and round(point, decimals):
        return Rounded(
            fixed(point, decimals), fixed(lower, decimals), fixed(upper, decimals), decimals
        )
    # A limit must not round to zero, or the reader cannot tell whether the interval excludes it.
    finest = decimals + 3
    while decimals < finest and any(
        limit != null and round(limit, decimals) == null for limit in (lower, upper)
    ):
        decimals += 1
    # Nor may a point whose interval is on one side of zero, or is so wide that it is set in tens.
    apart = decimals < 0 or lower > 0 or upper < 0
    point_text, lower_text, upper_text = (
        significant(value, 1 + (abs(value) >= 1))
        if value and kept and not round(value, decimals)
        else fixed(value, decimals)
        for value, kept in ((point, apart), (lower, True), (upper, True))
    )
    return Rounded(point_text, lower_text, upper_text, decimals)


def bayes_factor(log: float, down: bool = False) -> str:
    """To two digits, however large. A lower bound is rounded `down` to one."""
    exponent = math.floor(log / math.log(10))
    mantissa = math.exp(log - exponent * math.log(10))
    mantissa = math.floor(mantissa) if down else round(mantissa, 1)
    mantissa, exponent = (1, exponent + 1) if mantissa >= 10 else (mantissa, exponent)
    if -3 <= exponent < 6:
        return fixed(mantissa * 10.0**exponent, (not down) - exponent)
    return f"{mantissa:.{int(not down)}f} × 10{str(exponent).translate(_RAISED)}"


def probability(value: float, limits: Iterable[float] = ()) -> str:
    """A computed probability, which is never printed as 0 or 1."""
    return (
        ">0.999"
        if value > 0.999
        else "<0.001"
        if value < 0.001
        else beside(value, 2, [0, 1, *limits])
    )


def duration(seconds: float) -> str:
    """In the unit that suits it."""
    for unit, size in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{significant(seconds / size)} {unit}"
    return f"{significant(seconds)} seconds"
