"""Keep the alias in MLflow's registry on the champion, with the rules as they stand."""

import os
import sys
import tempfile
from pathlib import Path

from tubergrade import __version__
from tubergrade.files import hash_value, write_text
from tubergrade.workflow.champion import export_model, history
from tubergrade.workflow.workspace import Workspace


def register_champion(workspace: Workspace) -> str | None:
    """Returns its page. If the server is down, a later run catches up."""
    from mlflow.exceptions import MlflowException

    from tubergrade.tracking.registry import register
    from tubergrade.tracking.store import Store

    record = history(workspace)
    entry = record["versions"][str(record["champion"])]
    tags = {"version": str(record["champion"]), **{key: entry[key] for key in ("detector", "segmenter", "dataset")}}
    with tempfile.TemporaryDirectory() as scratch:
        export_model(workspace, folder := Path(scratch, "grader"))
        try:
            link = register(Store(workspace.root), folder, _key(workspace), tags, "")
        except MlflowException as error:
            print(f"The champion is not in MLflow yet ({str(error)[:200]}); the next run retries", file=sys.stderr)
            return None
    write_text(workspace.scratch / "registered", _state(workspace))
    return link


def catch_up_registry(workspace: Workspace) -> None:
    """Quick if there is nothing to do: MLflow takes seconds to import."""
    note = workspace.scratch / "registered"
    if history(workspace)["champion"] and not (note.exists() and note.read_text() == _state(workspace)):
        register_champion(workspace)


def _key(workspace: Workspace) -> str:
    record = history(workspace)
    model = record["champion"], record["versions"][str(record["champion"])]["candidate"]
    return hash_value([model, workspace.params().grade.model_dump(), __version__])


def _state(workspace: Workspace) -> str:
    store = os.environ.get("MLFLOW_TRACKING_URI") or [
        str(workspace.root),
        (workspace.root / "mlruns/mlflow.db").exists(),
    ]
    return hash_value([_key(workspace), store])
