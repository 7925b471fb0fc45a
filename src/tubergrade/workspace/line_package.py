"""A folder that `pip install` turns into a grader for a line PC: the same source, with none of the training stack."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

from tubergrade import __version__
from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_text
from tubergrade.workspace.exporting import export_model
from tubergrade.workspace.workspace import Workspace

_PACKAGE = Path(__file__).parents[1]
_SHIPPED = ("cli", "core", "datasets", "grading", "inference", "matting", "reporting", "templates/pages")
_LIBRARIES = (
    "filelock",
    "jinja2",
    "lap",
    "lxml",
    "numpy",
    "opencv-python-headless",
    "openvino",
    "pillow",
    "pillow-heif",
    "pycocotools",
    "pydantic",
    "ruamel.yaml",
    "tqdm",
)
_NAME = "tubergrade-grader"
_PROJECT = """\
[build-system]
requires = ["setuptools>=77"]
build-backend = "setuptools.build_meta"

[project]
name = "{name}"
version = "{version}"
description = "Grades potatoes from photos and video"
license = "AGPL-3.0-only"
requires-python = ">=3.14"
dependencies = {dependencies}

[project.optional-dependencies]
matting = ["numba"]

[project.scripts]
tubergrade = "tubergrade.cli.main:main"

[tool.setuptools.package-data]
tubergrade = ["py.typed", "templates/**/*"]
"""
_README = """\
# A tubergrade grader

This folder holds version {number} of a model, and the code that grades with it. In a new virtual environment, run:

    pip install .
    tubergrade grade PHOTOS --out graded --model model
"""


def export_grader(workspace: Workspace, out: Path) -> int:
    """Write the package, with the champion in its `model` folder. Returns the champion's version."""
    project = out / "pyproject.toml"
    is_ours = project.is_file() and f'name = "{_NAME}"'.encode() in project.read_bytes()
    if out.exists() and any(out.iterdir()) and not is_ours:
        raise TubergradeError(f"{out} is not empty; name a new folder")
    number = export_model(workspace, out / "model")
    # The very versions that the model was scored with.
    dependencies = json.dumps([f"{name}=={version(name)}" for name in _LIBRARIES], indent=4)
    write_text(project, _PROJECT.format(name=_NAME, version=__version__, dependencies=dependencies))
    write_text(out / "README.md", _README.format(number=number))
    # pip leaves `build` behind, and would install stale modules from it.
    for name in ("src", "build"):
        shutil.rmtree(out / name, ignore_errors=True)
    source = out / "src" / "tubergrade"
    for name in _SHIPPED:
        shutil.copytree(_PACKAGE / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "__main__.py", "py.typed"):
        shutil.copyfile(_PACKAGE / name, source / name)
    return number
