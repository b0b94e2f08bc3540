"""Every reported value under a name, for a manuscript that is written elsewhere."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bayesreport.documents import parts
from bayesreport.documents.edition import Edition
from bayesreport.errors import ReportError
from bayesreport.files import read_text
from bayesreport.model.latex import escape_text
from bayesreport.names import suggestion

QUARTO_FILE = "_variables.yml"
_USE = re.compile(r"\{\{<\s*var\s+bayesreport\.([^\s>]+)\s*>\}\}|\\bayesreport\{([^}]*)\}")
_NUMERIC = re.compile(r"[<>]?[−\d∞]")


def slug(text: str) -> str:
    """`theta[1]` is `theta_1`. A character outside ASCII goes by its number."""
    plain = re.sub(
        r"[^\x00-\x7f]", lambda match: f"u{ord(match[0]):04x}" if match[0].isalpha() else " ", text
    )
    return re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_") or "_"


def collect_numbers(named: parts.Document, appendix: Edition) -> dict[str, str]:
    """The values that the template names, and then each numeric cell of the appendix's tables."""
    found: dict[str, str] = {}

    def add(path: Iterable[str], value: str) -> None:
        *start, last = map(slug, path)
        name, count = ".".join([*start, last]), 1
        while name in found:
            count += 1
            name = ".".join([*start[:-1], f"{start[-1]}_{count}", last])
        found[name] = value

    for path, value in named.numbers:
        add(path, value)
    for table in (part for part in appendix.walk() if isinstance(part, parts.Table)):
        header, group = [appendix.plain(cell).lower() for cell in table.header], ""
        for first, *cells in ([appendix.plain(cell) for cell in row] for row in table.rows):
            group = group if cells else first.partition(":")[0]
            for column, cell, align in zip(header[1:], cells, table.align[1:], strict=False):
                if align == "r" and _NUMERIC.match(cell):
                    add(("tables", table.id, f"{group} {first}".lower(), column), cell)
    return found


def as_latex(numbers: Mapping[str, str]) -> str:
    r"""Defines `\bayesreport{name}`, which stops LaTeX at a name that it does not know."""
    lines = [
        r"\DeclareRobustCommand{\bayesreport}[1]{\ifcsname bayesreport:\detokenize{#1}\endcsname",
        r"  \csname bayesreport:\detokenize{#1}\endcsname\else",
        r"  \PackageError{bayesreport}{No value is named \detokenize{#1}}{See numbers.tex.}\fi}",
    ]
    raised = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
    for name, value in numbers.items():
        text = re.sub(
            "[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+",
            lambda match: f"\\ensuremath{{^{{{match[0].translate(raised)}}}}}",
            escape_text(value),
        )
        text = (
            text.replace("−", r"\ensuremath{-}")
            .replace("∞", r"\ensuremath{\infty}")
            .replace("\u00a0", "~")
        )
        lines.append(
            f"\\expandafter\\def\\csname bayesreport:\\detokenize{{{name}}}\\endcsname{{{text}}}"
        )
    return "\n".join(lines) + "\n"


def as_quarto(numbers: Mapping[str, str]) -> str:
    """Nested under `bayesreport`, as JSON, which is also YAML. Quarto reads values as Markdown."""
    tree: dict[str, Any] = {}
    for name, value in numbers.items():
        *path, last = name.split(".")
        branch = tree
        for key in path:
            branch = branch.setdefault(key, {})
        branch[last] = re.sub(r"[\\<>*_$@`\[\]~^]", r"\\\g<0>", value)
    return json.dumps({"bayesreport": tree}, indent=1, ensure_ascii=False) + "\n"


def read_numbers(folder: Path) -> dict[str, str]:
    """The values that a build left in a folder."""
    try:
        pending, found = (
            list(json.loads(read_text(folder / QUARTO_FILE))["bayesreport"].items())[::-1],
            {},
        )
        while pending:
            name, value = pending.pop()
            if isinstance(value, str):
                found[name] = re.sub(r"\\(.)", r"\1", value)
            else:
                pending += [(f"{name}.{key}", item) for key, item in reversed(value.items())]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ReportError(f"{folder / QUARTO_FILE} was not written by bayesreport.") from None
    return found


def look_up(numbers: Mapping[str, str], name: str, where: str = "") -> str:
    """A value, or an error that suggests the nearest name."""
    if name not in numbers:
        raise ReportError(f"{where}No value is named {name}.{suggestion(name, numbers)}")
    return numbers[name]


def check_uses(numbers: Mapping[str, str], manuscript: Path) -> int:
    """How many values a Quarto or LaTeX file uses. Quarto itself only warns of an unknown name."""
    lines = enumerate(read_text(manuscript).splitlines(), 1)
    return len(
        [
            look_up(numbers, use[1] or use[2], f"{manuscript}, line {n}: ")
            for n, line in lines
            for use in _USE.finditer(line)
        ]
    )
