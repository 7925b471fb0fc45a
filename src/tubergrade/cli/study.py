"""Run one of the papers' experiments, and show its table."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tubergrade.cli import pipeline
from tubergrade.models.detection.settings import require_library
from tubergrade.studies.catalogue import STUDIES
from tubergrade.workspace.datasets import require_defect_masks
from tubergrade.workspace.graph import STUDY, Graph, Stage
from tubergrade.workspace.outputs import TABLE
from tubergrade.workspace.params import PARAMS, edit_params, parse_assignment
from tubergrade.workspace.workspace import Workspace


def study(place: Path, name: str, seeds: int | None, full: bool | None, changes: Sequence[str]) -> None:
    """Its params stay in params.yaml, so the same command without them goes on with the same study."""
    workspace, stage = Workspace.find(place), Stage(STUDY, name)
    with workspace.locked():
        given = {"seeds": seeds, "full": full}
        keys = {key: value for key, value in given.items() if value is not None} | dict(map(parse_assignment, changes))
        if name not in workspace.params().study:
            keys = {"seeds": 1} | keys
        if keys:
            edit_params(workspace.root / PARAMS, {f"{STUDY}.{name}.{key}": value for key, value in keys.items()})
        # What would stop it hours later.
        for training in workspace.params().trainings[name]:
            require_library(training.recipe.model)
        if STUDIES[name].kind == "segmenter":
            pipeline.bring_up_to_date(workspace, "split")
            require_defect_masks(workspace)
        pipeline.bring_up_to_date(workspace, str(stage))
        _drop_unused(workspace, workspace.sync()[1])
        from tubergrade.workspace.mlflow.publish_study import publish_study

        link = publish_study(workspace, name)
    print(f"\n{(workspace.folder(STUDY, name) / TABLE).read_text('utf-8')}")
    print(f"The tables, the plots and the sheet of pictures are in {workspace.folder(STUDY, name)}")
    if link:
        print(f"In MLflow (`tubergrade ui`): {link}")


def _drop_unused(workspace: Workspace, graph: Graph) -> None:
    """The trainings of an earlier budget. DVC's cache still has them."""
    used = {workspace.folder(stage.name, stage.item) for stage in graph.stages}
    for folder in set(workspace.folder("studied").glob("*/*/")) - used:
        shutil.rmtree(folder)
