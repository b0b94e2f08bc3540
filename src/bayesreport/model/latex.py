"""Text, names and priors in LaTeX."""

import re

from bayesreport.model.description import Argument, Prior
from bayesreport.model.notation import conventional

_GREEK = frozenset(
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split()
)
EACH = r"\text{, for each element}"
"""Without it, a vector that has no subscript would pass for a scalar."""
_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_SIGNS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "<>|"},
    "\\": r"{\backslash}",
    "~": r"{\sim}",
    "^": r"{}^{\wedge}",
}


def escape_text(text: str) -> str:
    """LaTeX that prints the text as typed."""
    return text.translate(str.maketrans(_ESCAPES))


def upright(text: str) -> str:
    """The text as typed, inside an equation. Word and the SVG typesetter read no command within
    `\\text`, so special characters stand between runs of it."""
    pieces = [
        _SIGNS.get(piece) or f"\\text{{{piece}}}"
        for piece in re.split(f"([{re.escape(''.join(_SIGNS))}])", text)
        if piece
    ]
    return f"{{{''.join(pieces)}}}" if set(text) & set(_SIGNS) or not text else pieces[0]


def _word(text: str, font: str) -> str:
    if text in _GREEK:
        return f"\\{text} "
    safe = re.sub(r"[^\w.]+", ".", text).strip(".").replace("_", r"\_")
    return safe if len(safe) == 1 or safe.isdigit() else f"\\{font}{{{safe}}}"


def symbol(name: str, *indices: str) -> str:
    """`sigma_a` is a sigma with a subscript, and `state_cond` a word. Indices join the
    subscript."""
    match = re.fullmatch(r"([A-Za-z]+)(?:_(\w+)|(\d+))?", name)
    if match and (match[1] in _GREEK or len(match[1]) == 1 or match[1] in ("sd", "cor")):
        head, tail = match[1], re.split("_+", match[2] or match[3] or "")
    else:
        head, tail = name, []
    below = ",".join([*(_word(part, "mathrm") for part in tail if part), *indices])
    return _word(head, "mathit").rstrip() + (f"_{{{below}}}" if below else "{}" * (head in _GREEK))


def subscripted(head: str, name: str, *indices: str) -> str:
    """A symbol with a whole name below it."""
    return f"{head}_{{{','.join([_word(name, 'mathrm'), *indices])}}}"


def numeral(value: float) -> str:
    """A number to six digits."""
    mantissa, _, exponent = f"{value:.6g}".partition("e")
    return (
        f"{mantissa} \\times 10^{{{int(exponent)}}}"
        if exponent
        else mantissa.replace("inf", r"\infty")
    )


def distribution(title: str, arguments: list[str]) -> str:
    """A distribution's name, upright, and its arguments."""
    listed = ",\\ ".join(arguments)
    return f"{upright(title)}({listed})"


def prior_latex(prior: Prior) -> str | None:
    """The right side of a prior's equation. None where its arguments or bounds are not numbers."""
    title, arguments, cut = conventional(prior)
    values: list[Argument | None] = [*arguments.values(), prior.lower, prior.upper]
    if prior.family == "unrecognised" or any(isinstance(value, str) for value in values):
        return None
    low = "-\\infty" if prior.lower is None else numeral(float(prior.lower))
    high = "\\infty" if prior.upper is None else numeral(float(prior.upper))
    if title == "flat":
        text, cut = r"\text{Flat}", (prior.lower, prior.upper) != (None, None)
    else:
        shown = [numeral(float(value)) for value in arguments.values()]
        if prior.family == "normal_precision":
            shown[1] = f"\\text{{precision}} = {shown[1]}"
        text = distribution(title, shown)
    if cut:
        text += f"\\text{{ on }}({low},\\ {high})"
    if prior.constraint and not prior.family.startswith(
        ("lkj", "dirichlet", "wishart", "inv_wishart")
    ):
        text += f"\\text{{, {prior.constraint.replace('_', ' ')}}}"
    return text + r"\text{, before other terms reshape it}" * bool(prior.reshaped_by)
