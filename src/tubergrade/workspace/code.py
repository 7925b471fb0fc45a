"""A hash of the code that each step runs. DVC sees them through `code.yaml`, wherever the package is installed."""

import re
from functools import cache
from pathlib import Path

from tubergrade.core.files import hash_value

CODE = "code.yaml"
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from tubergrade([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_TEMPLATE = re.compile(r'"(\w+\.html)"')


def code_hash(step: str) -> str:
    return hash_value({path.relative_to(_PACKAGE).as_posix(): _read(path) for path in files_of(step)})


def files_of(step: str) -> set[Path]:
    """The step's module, and every module and template that it leads to."""
    found, waiting = set(), {_PACKAGE / "workspace" / "steps" / f"{step}.py"}
    while waiting:
        found.add(path := waiting.pop())
        waiting |= _used_by(path) - found
    return found


@cache
def _read(path: Path) -> str:
    return path.read_text("utf-8")


@cache
def _used_by(path: Path) -> set[Path]:
    used = {_PACKAGE / "templates" / "pages" / name for name in _TEMPLATE.findall(_read(path))}
    for module, names in _IMPORT.findall(_read(path)):
        place = _PACKAGE.joinpath(*module.split("."))
        is_package = place.is_dir()
        used |= (
            {place / f"{name}.py" for name in re.findall(r"\w+", names)} if is_package else {place.with_suffix(".py")}
        )
    # The top one only names the public classes, and so leads to code that no step runs.
    used |= {path.parent / "__init__.py"} - {_PACKAGE / "__init__.py"}
    return set(filter(Path.exists, used))
