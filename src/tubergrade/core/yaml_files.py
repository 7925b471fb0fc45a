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
        return _where_it_belongs(str(error["loc"][-1]), _section_at(kind, error["loc"][:-1]))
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


def _where_it_belongs(key: str, section: type[BaseModel]) -> str:
    homes = [name for name, field in section.model_fields.items() if key in _keys_of(field.annotation)]
    if len(homes) == 1:
        return f"no such key here; it belongs under '{homes[0]}'"
    closest = difflib.get_close_matches(key, _keys_of(section), 1, 0)
    return f"no such key; the closest is '{closest[0]}'" if closest else "no such key"


def _section_at(kind: Any, place: tuple[int | str, ...]) -> type[BaseModel]:
    for part in place:
        kind = kind.model_fields[part].annotation if _keys_of(kind) else _inner(kind)
    return kind if _keys_of(kind) else _inner(kind)


def _inner(kind: Any) -> Any:
    """Give the type of a dict's values, or that of an optional section."""
    return next((part for part in reversed(get_args(kind)) if part is not type(None)), kind)


def _keys_of(kind: Any) -> list[str]:
    return list(kind.model_fields) if isinstance(kind, type) and issubclass(kind, BaseModel) else []
