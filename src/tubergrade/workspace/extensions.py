"""Where steps and models are declared: tubergrade's `assets/`, and the Python files in a workspace's `extensions/`."""

import sys
import traceback
from functools import cache
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file, hash_value
from tubergrade.workspace.step import Step

EXTENSIONS = "extensions"
_BUILT_IN = "tubergrade.assets"
_RESERVED = {"raw", "studied", "format", "grade"}  # folders under data/, and keys of params.yaml


def declared_steps(root: Path) -> list[Step]:
    """List tubergrade's steps, and then the workspace's. This also registers the workspace's models."""
    steps = {step.name: step for step in import_module(_BUILT_IN).STEPS}
    for module in load_extensions(root):
        for step in vars(module).values():
            if isinstance(step, Step) and (step.name in _RESERVED or steps.setdefault(step.name, step) is not step):
                raise TubergradeError(f"{module.__file__}: the name '{step.name}' is taken; rename that step")
    return list(steps.values())


def load_extensions(root: Path) -> list[ModuleType]:
    """Import the workspace's files as one package. After an edit they are imported anew, as Dagster outlives edits."""
    folder = root / EXTENSIONS
    files = tuple(sorted(folder.glob("[!._]*.py")))
    if not files:
        return []
    version = hash_value({str(file): hash_file(file) for file in folder.glob("[!.]*.py")})
    return _imported(f"tubergrade_{EXTENSIONS}_{version[:12]}", files)


@cache
def _imported(package: str, files: tuple[Path, ...]) -> list[ModuleType]:
    folder = files[0].parent
    sys.modules[package] = ModuleType(package)
    sys.modules[package].__path__ = [str(folder)]
    invalidate_caches()
    # Python tells its bytecode's age by the second, so a quick edit would run old code under a new hash.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return [_import_file(package, file) for file in files]
    finally:
        sys.dont_write_bytecode = was_off


def _import_file(package: str, file: Path) -> ModuleType:
    try:
        return import_module(f"{package}.{file.stem}")
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        line = f" line {frames[-1].lineno}" if frames else ""
        cause = error if isinstance(error, TubergradeError) else f"{type(error).__name__}: {error}"
        raise TubergradeError(f"{file}{line} cannot be imported: {cause}") from None
