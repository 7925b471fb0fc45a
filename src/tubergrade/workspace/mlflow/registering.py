"""Keep MLflow up with the workspace: every stage's run, and the registry's alias on the champion."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from tubergrade import __version__
from tubergrade.core.files import hash_value, write_text
from tubergrade.workspace.champion import History
from tubergrade.workspace.mlflow.runs import COMMIT, COMPARISONS, TRAININGS
from tubergrade.workspace.outputs import MODEL_CARD
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.step import Stage
from tubergrade.workspace.workspace import Workspace

if TYPE_CHECKING:
    from tubergrade.workspace.mlflow.store import Store

_PUBLISHED = "published"  # a note in scratch of what MLflow has


def publish_champion(store: Store, workspace: Workspace, stage: Stage, insist: bool = False) -> str | None:
    """Publish all that led to the champion, and register it. Returns its page, or None if it has none."""
    from tubergrade.workspace.exporting import export_model
    from tubergrade.workspace.mlflow.registry import alias_tags, register

    graph = Pipeline(workspace).graph
    for earlier in graph.stages:
        if earlier.step.publish and earlier.step.in_dvc and not earlier.in_study:
            needed = graph.upstream([earlier])
            if all(workspace.version(source.name, source.item) for source in needed):
                earlier.step.publish(store, workspace, earlier)
    history = History.read(workspace)
    if history.current is None:
        return None

    # A clone at an older commit must not take a shared server's alias back.
    held = alias_tags(store).get("candidate")
    if held and not insist and history.version_of(held) is None:
        print("MLflow's champion is unknown here, and stays; `git pull`, or `tubergrade promote`", file=sys.stderr)
        return None
    entry = history.current
    tags = {key: str(value) for key, value in entry.figures.items()}
    tags |= {
        "version": str(history.champion),
        **entry.model_dump(include={"candidate", "detector", "segmenter", "dataset"}),
    }
    origin = ""
    comparison = store.tagged(COMPARISONS, "candidate", entry.candidate)
    if comparison and TRAININGS in comparison.data.tags:
        tags["commit"] = comparison.data.tags[COMMIT]
        origin = f"It is from {comparison.data.tags[TRAININGS]}, at commit {tags['commit'][:10]}.\n\n"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "grader")
        export_model(workspace, folder)
        card = (folder / MODEL_CARD).read_text("utf-8") if (folder / MODEL_CARD).exists() else ""
        link = register(store, folder, _key(workspace), tags, origin + card)
    write_text(workspace.scratch / _PUBLISHED, _state(workspace))
    return link


def is_behind(workspace: Workspace) -> bool:
    """Say whether MLflow lacks the champion or today's rules, without importing it."""
    note = workspace.scratch / _PUBLISHED
    return bool(History.read(workspace).current) and not (note.exists() and note.read_text() == _state(workspace))


def _key(workspace: Workspace) -> str:
    history = History.read(workspace)
    model = history.champion, history.current and history.current.candidate
    return hash_value([model, workspace.params().grade.model_dump(), __version__])


def _state(workspace: Workspace) -> str:
    embedded = [str(workspace.root), (workspace.root / "mlruns" / "mlflow.db").exists()]
    server = os.environ.get("MLFLOW_TRACKING_URI") or embedded
    return hash_value([_key(workspace), workspace.version("compare"), server])
