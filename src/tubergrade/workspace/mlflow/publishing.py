"""When a stage's output goes to MLflow. Each step's declaration says how."""

from tubergrade.workspace.mlflow.address import pages_url
from tubergrade.workspace.step import Publisher, Stage
from tubergrade.workspace.workspace import Workspace


def publish(workspace: Workspace, stage: Stage, publisher: Publisher | None = None) -> str | None:
    """Returns the stage's page, or None if MLflow is down. That costs no training, since a later call catches up."""
    publisher = publisher or stage.step.publish
    # A study publishes its own trainings.
    if publisher is None or stage.is_studied:
        return pages_url()
    # Only now, since MLflow takes seconds to import.
    from tubergrade.workspace.mlflow.store import reaching

    with reaching(workspace.root) as store:
        return publisher(store(), workspace, stage)
    return None
