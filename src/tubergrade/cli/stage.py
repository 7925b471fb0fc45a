"""The command behind every DVC stage."""

import os
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.recovery import end_with_owner
from tubergrade.workspace.dvc.reproducing import ERROR_FILE
from tubergrade.workspace.mlflow.publishing import publish
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.stage_log import run_aloud
from tubergrade.workspace.step import Stage
from tubergrade.workspace.trouble import audit_if_stopped
from tubergrade.workspace.workspace import Workspace


def step(place: Path, name: str) -> int:
    workspace = Workspace.find(place)
    os.chdir(workspace.root)
    end_with_owner()
    # PyTorch's threads otherwise spin for milliseconds, and on a busy machine training takes many times as long.
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
    try:
        pipeline = Pipeline(workspace)
        stage = _stage_called(name, pipeline)
        _run(pipeline, stage)
    except (TubergradeError, OSError) as error:
        if ERROR_FILE not in os.environ:
            raise
        Path(os.environ[ERROR_FILE]).write_text(str(error), "utf-8")
        return 1
    # Under Dagster the asset publishes, and MLflow is imported once rather than for each stage.
    if ERROR_FILE not in os.environ:
        publish(workspace, stage)
    return 0


def _run(pipeline: Pipeline, stage: Stage) -> None:
    try:
        run_aloud(pipeline, stage)
    except TubergradeError as error:
        audit_if_stopped(pipeline, [stage], {stage: str(error)})
        raise
    audit_if_stopped(pipeline, [stage], {})


def _stage_called(name: str, pipeline: Pipeline) -> Stage:
    for stage in pipeline.graph.stages:
        if str(stage) == name and stage.step.in_dvc:
            return stage
    raise TubergradeError(f"{name} is no stage of this workspace; `tubergrade run` brings dvc.yaml up to date")
