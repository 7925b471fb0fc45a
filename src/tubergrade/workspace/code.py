"""A hash of what decides each step's output: its code without the wording, and the versions of its libraries."""

import ast
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from diskcache import Cache

from tubergrade.core.files import hash_bytes, hash_file, hash_value

CODE = "code.yaml"
_PACKAGE = Path(__file__).parents[1]
# These declare, schedule and report the work, and decide none of it.
_PLUMBING = (
    "assets",
    "core.errors",
    "core.offline",
    "core.parallel",
    "core.wording",
    "workspace.cluster",
    "workspace.context",
    "workspace.extensions",
    "workspace.mlflow",
    "workspace.step",
    "workspace.summaries",
)
_LOOKS = "reporting"
# The libraries that compute, by the name that they are imported under.
_LIBRARIES = {
    "albumentations": "albumentations",
    "cv2": "opencv-python-headless",
    "libreyolo": "libreyolo",
    "nncf": "nncf",
    "numba": "numba",
    "onnx": "onnx",
    "openvino": "openvino",
    "PIL": "pillow",
    "pillow_heif": "pillow-heif",
    "segmentation_models_pytorch": "segmentation-models-pytorch",
    "timm": "timm",
    "torch": "torch",
    "torchvision": "torchvision",
    "ultralytics": "ultralytics-opencv-headless",
}
_OPTIONAL = {"libreyolo"}  # installing it must not retrain the models that never use it


@dataclass(frozen=True)
class Module:
    logic: str  # a hash
    imports: tuple[str, ...]  # dotted names, which may end in the name of a function


class CodeHasher:
    def __init__(self, cache_folder: Path) -> None:
        """Parsing every module would double the time of a run with nothing to do, so the results are kept."""
        self._cache = Cache(cache_folder)
        self._modules: dict[Path, Module] = {}

    def hash_of(self, function: Callable[..., Any], with_looks: bool = False) -> str:
        """Hash the function's file, all that it imports of tubergrade and of its neighbours, and their libraries."""
        files = self.files_of(function, with_looks)
        logic = sorted(self._module(file).logic for file in files)
        libraries = {name: _version(_LIBRARIES[name]) for name in sorted(self.libraries_of(files) - _OPTIONAL)}
        pages = [hash_file(page) for page in sorted(_PACKAGE.glob("templates/pages/*"))] if with_looks else []
        return hash_value([logic, libraries, pages])

    def files_of(self, function: Callable[..., Any], with_looks: bool = False) -> set[Path]:
        skipped = _PLUMBING if with_looks else (*_PLUMBING, _LOOKS)
        found, waiting = set(), {Path(inspect.getfile(function))}
        while waiting:
            file = waiting.pop()
            found.add(file)
            for name in self._module(file).imports:
                waiting |= _files_named(name, file.parent, skipped) - found
        return found

    def libraries_of(self, files: set[Path]) -> set[str]:
        return {name.partition(".")[0] for file in files for name in self._module(file).imports} & _LIBRARIES.keys()

    def _module(self, file: Path) -> Module:
        if file not in self._modules:
            source = file.read_bytes()
            key = hash_bytes(source + _own_source())
            if key not in self._cache:
                self._cache[key] = read_module(source)
            self._modules[file] = self._cache[key]
        return self._modules[file]


def read_module(source: bytes) -> Module:
    """Comments, docstrings, layout, and the text of errors and of what is printed do not count as logic."""
    tree = _WithoutWording().visit(ast.parse(source))
    return Module(hash_value(list(map(_in_brief, ast.walk(tree)))), tuple(_imports(tree)))


class _WithoutWording(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        if isinstance(node.value, ast.Constant):
            return None
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call):
            node.exc = node.exc.func
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_print = isinstance(node.func, ast.Name) and node.func.id == "print"
        files = [ast.unparse(keyword.value) for keyword in node.keywords if keyword.arg == "file"]
        if is_print and files in ([], ["sys.stderr"]):
            return node.func
        return self.generic_visit(node)


def _in_brief(node: ast.AST) -> list[object]:
    """`ast.dump` would differ between versions of Python, and so retrain on another machine."""
    brief: list[object] = [type(node).__name__]
    for name, value in ast.iter_fields(node):
        if isinstance(value, list) and value:
            brief.append([name, [item if isinstance(item, str) else item is not None for item in value]])
        elif isinstance(value, ast.AST):
            brief.append(name)
        elif value not in (None, []):
            brief.append([name, repr(value)])
    return brief


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (package + alias.name for alias in node.names)


@cache
def _files_named(name: str, beside: Path, skipped: tuple[str, ...]) -> frozenset[Path]:
    """List the files that an import runs. The package's top only names what is public, and is left out."""
    first, _, rest = name.partition(".")
    if first == "tubergrade" and not any(f"{rest}.".startswith(f"{prefix}.") for prefix in skipped):
        place = _PACKAGE
    elif not first:
        place = beside
    else:
        return frozenset()
    files = []
    for part in rest.split("."):
        place /= part
        files += [place / "__init__.py", place.with_name(f"{part}.py")]
    return frozenset(filter(Path.is_file, files))


@cache
def _own_source() -> bytes:
    return Path(__file__).read_bytes()


@cache
def _version(library: str) -> str | None:
    """A build for CUDA and one for the CPU, as in `2.4.0+cpu`, count as the same."""
    try:
        return version(library).partition("+")[0]
    except PackageNotFoundError:
        return None
