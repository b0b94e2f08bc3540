"""Read a TOML file into a validated table, with errors that name the key."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from bayesreport import limits
from bayesreport.errors import ReportError
from bayesreport.files import read_text
from bayesreport.names import suggestion

T = TypeVar("T", bound=BaseModel)

_EXPECTED = {
    "string_type": "text in quotes",
    "path_type": "a path in quotes",
    "dict_type": "a table",
    "model_type": "a table",
    "tuple_type": "a list (for a table that can repeat, use [[double brackets]])",
}


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables."""
    text = read_text(path, limits.TEXT_BYTES)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ReportError(f"{path} is nested too deeply.") from None
    except tomllib.TOMLDecodeError as error:
        raise ReportError(f"{path} is not valid TOML: {error}.{_hint(text, str(error))}") from None


def _hint(text: str, message: str) -> str:
    words = message.replace(",", " ").split()
    if "line" not in words:
        return ""
    line = text.split("\n")[int(words[words.index("line") + 1]) - 1].strip()
    advice = ""
    if any(quote in line for quote in "“”‘’"):
        advice = ' Use straight quotes (").'
    elif "\\" in line:
        advice = " Put text that has a backslash in single quotes."
    return f" The line reads: {line[:120]}{advice and chr(10)}{advice.strip()}"


def validate(schema: type[T], values: dict[str, Any], source: str, folder: Path = Path()) -> T:
    """Check values against a schema. Paths in them are taken from `folder`."""
    try:
        return schema.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        problems = dict.fromkeys(_explain(schema, problem) for problem in error.errors()[:5])
        raise ReportError(f"{source}: {' '.join(problems)}") from None


def _explain(schema: type[BaseModel], problem: Any) -> str:
    parts = [p for p in problem["loc"] if isinstance(p, int) or not p.startswith("function-")]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")
    if problem["type"] == "extra_forbidden":
        known = _keys(schema, parts[:-1])
        hint = suggestion(parts[-1].lower(), known, f"The keys there are {', '.join(known)}.")
        return f"{key} is not a known key.{hint}"
    if problem["type"] == "missing":
        return f"{key} is missing."
    if expected := _EXPECTED.get(problem["type"]):
        return f"{key} should be {expected}."
    message = problem["msg"].removeprefix("Value error, ")
    if message.startswith("Input "):
        return f"{key} {message.removeprefix('Input ')}, not {problem['input']!r}."
    return f"{key}: {message}." if key else f"{message}."


def _keys(schema: type[BaseModel], path: list[Any]) -> list[str]:
    """The keys of the table at `path`. List positions and free names are stepped over."""
    for part in path:
        field = schema.model_fields.get(part)
        candidates = [field.annotation, *get_args(field.annotation)] if field else []
        tables = (c for c in candidates if isinstance(c, type) and issubclass(c, BaseModel))
        schema = next(tables, schema)
    return list(schema.model_fields)
