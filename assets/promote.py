"""The gate. It is no DVC stage, so that an experiment cannot move the champion."""

from tubergrade.assets.compare import compare
from tubergrade.workspace.mlflow.registering import publish_champion
from tubergrade.workspace.step import step
from tubergrade.workspace.workspace import Workspace


@step(deps=[compare], group="models", in_dvc=False, publish=publish_champion)
def promote(workspace: Workspace) -> None:
    """Make the best variants the model that `grade` uses, if they pass the gate."""
    from tubergrade.workspace.champion import awaits_gate
    from tubergrade.workspace.dvc.repository import restore_models

    restore_models(workspace)
    if awaits_gate(workspace):
        from tubergrade.workspace.promoting import promote_candidate

        promote_candidate(workspace)
