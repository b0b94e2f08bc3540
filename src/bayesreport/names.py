"""The names of quantities, and help with a mistyped name."""

import difflib
import re
from collections.abc import Collection


def variable_of(quantity: str) -> str:
    """`theta` of `theta[1,2]`."""
    return quantity.partition("[")[0]


def index_of(quantity: str) -> str:
    """`1,2` of `theta[1,2]`, and nothing of a scalar."""
    return quantity.partition("[")[2].removesuffix("]")


def suggestion(name: str, known: Collection[str], otherwise: str = "", mark: str = "") -> str:
    """A sentence, with a space before it, that gives the nearest name if any is near."""
    close = difflib.get_close_matches(name, known, 1)
    return f" Did you mean {mark}{close[0]}?" if close else f" {otherwise}".rstrip()


def level_name(value: object) -> str:
    """A value of a column as R prints it: `2` for 2.0, and `TRUE`."""
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:z.15g}" if isinstance(value, float) else str(value)


def article(noun: str) -> str:
    """With `a` or `an`."""
    return (
        f"{'an' if re.match('[aeio]|u[mnpl](?!i)|LKJ|hour', noun, re.IGNORECASE) else 'a'} {noun}"
    )
