"""Keep MLflow up with the workspace: each variant's run, and the registry's alias on the champion."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from tubergrade import __version__
from tubergrade.core.files import hash_value, write_text
from tubergrade.workspace.champion import history
from tubergrade.workspace.exporting import export_model
from tubergrade.workspace.graph import Stage
from tubergrade.workspace.outputs import MODEL_CARD
from tubergrade.workspace.workspace import Workspace


def publish_all(workspace: Workspace, insist: bool = False) -> str | None:
    """Returns the champion's page, or None if it is not in MLflow."""
    from tubergrade.workspace.mlflow.publish import publish_comparison, publish_to
    from tubergrade.workspace.mlflow.registry import alias_tags, register
    from tubergrade.workspace.mlflow.store import reaching

    record, link = history(workspace), None
    with reaching(workspace.root) as store, tempfile.TemporaryDirectory() as scratch:
        for stage in _evaluated(workspace):
            publish_to(store(), workspace, stage)
        if workspace.version("compare"):
            publish_comparison(store(), workspace)
        if record["champion"] is None:
            return None
        # A clone at an older commit must not take a shared server's alias back.
        held = alias_tags(store()).get("candidate")
        if held and not insist and held not in [own["candidate"] for own in record["versions"].values()]:
            print("MLflow's champion is unknown here, and stays; `git pull`, or `tubergrade promote`", file=sys.stderr)
            return None
        export_model(workspace, folder := Path(scratch, "grader"))
        card = (folder / MODEL_CARD).read_text("utf-8") if (folder / MODEL_CARD).exists() else ""
        link = register(store(), folder, _key(workspace), _tags(record), card)
        write_text(workspace.scratch / "published", _state(workspace))
    return link


def catch_up(workspace: Workspace) -> None:
    """Quick if there is nothing to do: MLflow takes seconds to import."""
    note = workspace.scratch / "published"
    if history(workspace)["champion"] and not (note.exists() and note.read_text() == _state(workspace)):
        publish_all(workspace)


def _evaluated(workspace: Workspace) -> list[Stage]:
    """Those whose outputs are all there."""
    graph = workspace.graph(workspace.params())
    stages = [*graph.of("evaluate_detector"), *graph.of("evaluate_segmenter")]
    return [stage for stage in stages if all(workspace.version(s.name, s.item) for s in graph.upstream([stage]))]


def _tags(record: dict[str, Any]) -> dict[str, str]:
    entry = record["versions"][str(record["champion"])]
    figures = {key: str(value) for key, value in entry.get("figures", {}).items()}
    parts = {key: entry[key] for key in ("candidate", "detector", "segmenter", "dataset")}
    return {**figures, "version": str(record["champion"]), **parts}


def _key(workspace: Workspace) -> str:
    record = history(workspace)
    model = record["champion"], record["versions"][str(record["champion"])]["candidate"]
    return hash_value([model, workspace.params().grade.model_dump(), __version__])


def _state(workspace: Workspace) -> str:
    embedded = [str(workspace.root), (workspace.root / "mlruns" / "mlflow.db").exists()]
    return hash_value(
        [_key(workspace), workspace.version("compare"), os.environ.get("MLFLOW_TRACKING_URI") or embedded]
    )
