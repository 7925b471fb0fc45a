"""The promoted graders, as versions of one model in MLflow's registry."""

import tempfile
import warnings
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from tubergrade.grading.columns import columns_of
from tubergrade.grading.grader import Grader
from tubergrade.workspace.mlflow.address import page
from tubergrade.workspace.mlflow.runs import as_note
from tubergrade.workspace.mlflow.store import Store

MODEL, ALIAS = "tubergrade", "champion"
_PACKAGE = Path(__file__).parents[2]
# The model carries tubergrade's own code, so a server needs only these.
_LIBRARIES = (
    "mlflow",
    "numpy",
    "opencv-python-headless",
    "openvino",
    "pandas",
    "pillow",
    "pillow-heif",
    "pydantic",
    "tqdm",
)
_TYPES = {int: "long", float: "double", str: "string"}


def alias_tags(store: Store) -> Mapping[str, str]:
    """Those of the version that has the alias, if any does."""
    models = store.client.search_registered_models(f"name = '{MODEL}'")
    aliased = models and ALIAS in store.client.get_registered_model(MODEL).aliases
    return store.client.get_model_version_by_alias(MODEL, ALIAS).tags if aliased else {}


def register(store: Store, folder: Path, key: str, tags: Mapping[str, str], description: str) -> str:
    """Give the alias to the exported model in this folder, adding it unless `key` is there. Returns its page."""
    client = store.client
    if not client.search_registered_models(f"name = '{MODEL}'"):
        client.create_registered_model(MODEL, description="Finds, measures and grades the tubers in a photo")
    known = client.search_model_versions(f"name = '{MODEL}' and tags.`tubergrade.key` = '{key}'")
    entry = known[0] if known else None
    if entry is None:
        run_id = store.run("tubergrade-graders", f"version-{tags['version']}", key).info.run_id
        # MLflow advises type hints and an example, though the signature is given.
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(record=True):
            _save(folder, Path(scratch, "model"))
            client.log_artifacts(run_id, scratch)
        alike = client.search_model_versions(f"name = '{MODEL}' and tags.candidate = '{tags['candidate']}'")
        if alike:
            first = min(int(earlier.version) for earlier in alike)
            description = f"**The networks of Version {first}, under other rules or a newer tubergrade.** {description}"
        source, tagged = f"runs:/{run_id}/model", {**tags, "tubergrade.key": key}
        entry = client.create_model_version(MODEL, source, run_id, tagged, description=as_note(description))
    client.set_registered_model_alias(MODEL, ALIAS, entry.version)
    return f"{store.url}/{page(f'models/{MODEL}/versions/{entry.version}')}"


def _save(folder: Path, out: Path) -> None:
    columns = {"image": int, "tuber": int} | {column.name: column.kind for column in columns_of(Grader.load(folder))}
    outputs = [ColSpec(_TYPES[kind], name, required=name in ("image", "tuber")) for name, kind in columns.items()]
    mlflow.pyfunc.save_model(
        out,
        python_model=str(Path(__file__).with_name("served.py")),
        artifacts={"grader": str(folder)},
        code_paths=[str(_PACKAGE)],
        signature=ModelSignature(Schema([ColSpec("binary", "image")]), Schema(list(outputs))),
        pip_requirements=[f"{name}=={version(name)}" for name in _LIBRARIES],
    )
