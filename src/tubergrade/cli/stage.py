"""The command behind every DVC stage."""

import os
import sys
import time
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.recovery import end_with_owner
from tubergrade.workspace.dvc.repository import ERROR_FILE
from tubergrade.workspace.graph import STUDY, Stage
from tubergrade.workspace.runner import run_stage
from tubergrade.workspace.workspace import Workspace

_SHOWN = 6  # figures


def step(place: Path, name: str) -> int:
    workspace, stage, start = Workspace.find(place), Stage(*name.split("@", 1)), time.monotonic()
    os.chdir(workspace.root)
    end_with_owner()
    print(stage, file=sys.stderr)
    try:
        summary = run_stage(workspace, stage)
    except (TubergradeError, OSError) as error:
        if ERROR_FILE not in os.environ:
            raise
        Path(os.environ[ERROR_FILE]).write_text(str(error), "utf-8")
        return 1
    numbers = {key: value for key, value in summary.items() if isinstance(value, int | float) and key[:4] != "val_"}
    figures = [f"{key} {value if isinstance(value, int) else f'{value:.4g}'}" for key, value in numbers.items()]
    print(f"  {', '.join(figures[:_SHOWN])} ({time.monotonic() - start:.0f} s)", file=sys.stderr)
    for name, result in summary.get("checks", {}).items():
        if not result["passed"] and not stage.step.checks[name]:
            print(f"  warning: {result['description']}", file=sys.stderr)
    # Under Dagster the asset publishes, and MLflow is imported once rather than for each stage.
    if ERROR_FILE in os.environ:
        return 0
    if stage.name == STUDY:
        from tubergrade.workspace.mlflow.publish_study import publish_study

        publish_study(workspace, stage.item)
    elif stage.name.startswith("evaluate_") and not stage.in_study:
        from tubergrade.workspace.mlflow.publish import publish

        publish(workspace, stage)
    return 0
