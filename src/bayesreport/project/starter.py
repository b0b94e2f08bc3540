"""A project file, filled in with what is known, for the author to finish."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bayesreport.fits.fit import Settings
from bayesreport.model.description import Model
from bayesreport.project.schema import FORMAT

_MOST_SLOTS = 30


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def toml_key(name: str) -> str:
    """A name as a key of the project file."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _column_slots(used: Mapping[str, Sequence[str] | None]) -> list[str]:
    lines = ["", "# A label is written as it stands within a sentence.", "[columns]"]
    for name, levels in list(used.items())[:_MOST_SLOTS]:
        named = ", ".join(f'{toml_key(each)} = ""' for each in (levels or ())[:_MOST_SLOTS])
        rest = f"levels = {{ {named} }}" if named else 'unit = ""'
        lines.append(f'# {toml_key(name)} = {{ label = "", {rest} }}')
    return [*lines, "", "[effects]", "# predictors = []", "# step = {}", "# contrasts = {}"]


def starter(
    folder: Path,
    files: dict[str, Sequence[Path]],
    model: Model | None,
    settings: Settings | None,
    focal: Iterable[str],
    unbound: Iterable[str] = (),
    columns: Iterable[str] = (),
    used: Mapping[str, Sequence[str] | None] | None = None,
) -> str:
    """Whatever only the author knows is a comment, so that nothing is said in their name."""
    lines = [
        f"format = {FORMAT}",
        '# title = ""',
        '# authors = [""]',
        '# question = ""',
        "",
        "[model]",
    ]
    for key, paths in files.items():
        names = [_quoted(Path(os.path.relpath(path, folder)).as_posix()) for path in paths]
        lines += (
            [f"{key} = {names[0] if len(names) == 1 else '[' + ', '.join(names) + ']'}"]
            if names
            else []
        )
    lines += ['# description = ""']
    if unbound := list(unbound):
        lines += ["", f"# The table has: {', '.join(map(_quoted, columns))}", "[data.columns]"]
        lines += [f'# {toml_key(name)} = ""' for name in unbound]
    if settings is None:
        lines += ["", "[sampling]", "chains = 4", "warmup = 1000", "draws = 1000", "seed = 2017"]
    elif gaps := [key for key in ("warmup", "thin", "seed") if getattr(settings, key) is None]:
        lines += [
            "",
            "# Settings that the fit does not record.",
            "[declared]",
            *(f"# {key} = " for key in gaps),
        ]
        if not (settings.software and settings.software[0].version):
            lines += ['# software = ""', '# version = ""']
    lines += _column_slots(used) if used else []
    for name in focal:
        lines += [
            "",
            f"[quantities.{toml_key(name)}]",
            '# label = ""',
            '# expect = "positive"',
            "# range = [-1, 1]",
        ]
    stated = [prior.parameter for prior in model.priors if prior.level == "top"] if model else []
    lines += [
        "",
        "# One reason for all the priors that have none of their own.",
        '[priors."*"]',
        '# why = ""',
    ] * bool(stated)
    for name in stated or focal:
        lines += [
            "",
            f"[priors.{toml_key(name)}]",
            *['# distribution = "normal(0, 1)"'] * (not stated),
        ]
        lines += ['# kind = "weakly informative"', '# why = ""']
    example = toml_key(next(iter(stated or focal), "b"))
    lines += [
        "",
        "[sensitivity]",
        "# With a model and data, a build samples the extra runs. false stops that.",
        "run = true",
    ]
    lines += [
        "",
        "# [[sensitivity.priors]]",
        '# label = ""',
        f'# set = {{ {example} = "normal(0, 10)" }}',
    ]
    lines += ["", "# [[sensitivity.models]]", '# label = ""', '# stan = ""']
    return "\n".join(lines) + "\n"
