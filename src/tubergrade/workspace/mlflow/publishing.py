"""When a stage's output goes to MLflow. Each step's declaration says how."""

import os
from pathlib import Path

from tubergrade.workspace.mlflow.address import DVC_EXPERIMENT
from tubergrade.workspace.step import Publisher, Stage
from tubergrade.workspace.workspace import Workspace


def publish(workspace: Workspace, stage: Stage, publisher: Publisher | None = None) -> str | None:
    """Returns the stage's page, if it has one. If MLflow is down, that costs nothing, since a later call catches up."""
    publisher = publisher or stage.step.publish
    # A study publishes its own trainings.
    if publisher is None or stage.is_studied:
        return None
    # Only now, since MLflow takes seconds to import.
    from tubergrade.workspace.mlflow.store import reaching

    # A queued experiment runs in a copy of the workspace, which DVC then deletes.
    home = Path(os.environ.get("DVC_ROOT", workspace.root)) if DVC_EXPERIMENT in os.environ else workspace.root
    with reaching(home) as store:
        return publisher(store(), workspace, stage)
    return None
