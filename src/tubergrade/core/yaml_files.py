"""YAML files, and the errors that name what is wrong in one."""

import difflib
import io
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import DuplicateKeyError

from tubergrade.core.errors import TubergradeError


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a file of keys and values."""
    return _load(path, YAML(typ="safe"))


def read_yaml_to_edit(path: Path) -> dict[str, Any]:
    """Read it with its comments and its layout, which `yaml_text` writes back."""
    return _load(path, YAML())


def yaml_text(document: dict[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096  # so that no value is folded
    yaml.dump(document, text)
    return text.getvalue()


def checked[Section: BaseModel](kind: type[Section], document: Any, file: str, within: str = "") -> Section:
    """Validate a document, or the section of it that is called `within`, and name each key that is wrong."""
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        lines = [f"{file} is not valid:"]
        for fault in error.errors():
            key = ".".join(str(part) for part in (within, *fault["loc"]) if part not in ("", "[key]"))
            lines.append(f"{key}: {_explained(fault, kind)}".removeprefix(": "))
        raise TubergradeError("\n  ".join(lines)) from None


def _load(path: Path, yaml: YAML) -> dict[str, Any]:
    try:
        document = yaml.load(path.read_text("utf-8-sig"))
    except UnicodeError:
        raise TubergradeError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (YAMLError, ValueError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f" line {mark.line + 1}" if mark else ""
        fix = "keep one of them" if isinstance(error, DuplicateKeyError) else "indent with spaces, and check it"
        raise TubergradeError(f"{path}{line} is not valid YAML: {problem}; {fix}") from None
    if not isinstance(document, dict):
        raise TubergradeError(f"{path} holds no keys; write them as `key: value`, or restore the file")
    return document


def _explained(error: ErrorDetails, kind: type[BaseModel]) -> str:
    if error["type"] == "extra_forbidden":
        closest = difflib.get_close_matches(str(error["loc"][-1]), _keys_at(kind, error["loc"][:-1]), 1, 0)
        return f"no such key; the closest is '{closest[0]}'" if closest else "no such key"
    if error["type"] == "missing":
        return "is missing; add it"
    if error["type"] == "string_pattern_mismatch" and "[key]" in error["loc"]:
        return "a variant's name is letters, digits, - and _, starting with a letter"
    if error["type"] == "value_error":
        return error["msg"].removeprefix("Value error, ")
    found = f"it is {error['input']!r:.80}"
    if error["type"] == "model_type":
        return f"should hold keys and values, as in {{key: value}}; {found}"
    if error.get("ctx", {}).get("le") == 1 or str(error["input"]).endswith("%"):
        found += ", and a share of 10% is written 0.1"
    return f"{error['msg'].replace('Input should', 'should')}; {found}"


def _keys_at(kind: Any, place: tuple[int | str, ...]) -> list[str]:
    for part in place:
        is_section = isinstance(kind, type) and issubclass(kind, BaseModel)
        kind = kind.model_fields[part].annotation if is_section else get_args(kind)[-1]
    return list(kind.model_fields)
