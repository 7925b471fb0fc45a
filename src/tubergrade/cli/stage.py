"""The command behind every DVC stage."""

import os
import sys
import time
from numbers import Integral, Real
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.recovery import end_with_owner
from tubergrade.workspace.dvc.repository import ERROR_FILE
from tubergrade.workspace.mlflow.publishing import publish
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.runner import run_stage
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import Summary
from tubergrade.workspace.workspace import Workspace

_SHOWN = 6  # figures


def step(place: Path, name: str) -> int:
    workspace, start = Workspace.find(place), time.monotonic()
    os.chdir(workspace.root)
    end_with_owner()
    print(name, file=sys.stderr)
    try:
        pipeline = Pipeline(workspace)
        stage = _stage_called(name, pipeline)
        summary = run_stage(pipeline, stage)
    except (TubergradeError, OSError) as error:
        if ERROR_FILE not in os.environ:
            raise
        Path(os.environ[ERROR_FILE]).write_text(str(error), "utf-8")
        return 1
    print(f"  {_in_brief(summary)} ({time.monotonic() - start:.0f} s)", file=sys.stderr)
    for warning in stage.step.warnings:
        if not summary.checks[warning].passed:
            print(f"  warning: {summary.checks[warning].description}", file=sys.stderr)
    # Under Dagster the asset publishes, and MLflow is imported once rather than for each stage.
    if ERROR_FILE not in os.environ:
        publish(workspace, stage)
    return 0


def _stage_called(name: str, pipeline: Pipeline) -> Stage:
    for stage in pipeline.graph.stages:
        if str(stage) == name and stage.step.in_dvc:
            return stage
    raise TubergradeError(f"{name} is no stage of this workspace; `tubergrade run` brings dvc.yaml up to date")


def _in_brief(summary: Summary) -> str:
    figures = []
    for key, value in summary:
        if isinstance(value, Integral) and not key.startswith("val_"):
            figures.append(f"{key} {value}")
        elif isinstance(value, Real) and not key.startswith("val_"):
            figures.append(f"{key} {float(value):.4g}")
        elif key == "left_out":
            figures.append(f"{key} {len(value)}")
    return ", ".join(figures[:_SHOWN])
