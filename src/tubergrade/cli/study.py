"""Run one of the papers' experiments, and show its table."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tubergrade.cli.pipeline import bring_up_to_date
from tubergrade.models.detection.settings import require_library
from tubergrade.studies.catalogue import STUDIES
from tubergrade.workspace.datasets import require_defect_masks
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.mlflow.publishing import publish
from tubergrade.workspace.outputs import TABLE
from tubergrade.workspace.params import PARAMS, edit_params, parse_assignment
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.workspace import Workspace


def study(place: Path, name: str, seeds: int | None, full: bool | None, changes: Sequence[str]) -> None:
    """Its params stay in params.yaml, so the same command without them goes on with the same study."""
    workspace = Workspace.find(place)
    with workspace.locked():
        given = {"seeds": seeds, "full": full}
        keys = {key: value for key, value in given.items() if value is not None} | dict(map(parse_assignment, changes))
        if name not in workspace.params().study:
            keys = {"seeds": 1} | keys
        if keys:
            edit_params(workspace.root / PARAMS, {f"study.{name}.{key}": value for key, value in keys.items()})
        pipeline = Pipeline.synced(workspace)
        stage = pipeline.graph.stage("study", name)
        # What would stop it hours later.
        for training in workspace.params().trainings[name]:
            require_library(training.recipe.model)
        if STUDIES[name].kind == "segmenter":
            bring_up_to_date(pipeline, pipeline.graph.of("split"))
            require_defect_masks(workspace)
        bring_up_to_date(Pipeline.synced(workspace), [stage])
        _drop_unused(workspace, pipeline.graph)
        link = publish(workspace, stage)
    print(f"\n{(workspace.folder(stage.name, name) / TABLE).read_text('utf-8')}")
    print(f"The tables, the plots and the sheet of pictures are in {workspace.folder(stage.name, name)}")
    if link:
        print(f"In MLflow (`tubergrade ui`): {link}")


def _drop_unused(workspace: Workspace, graph: Graph) -> None:
    """The trainings of an earlier budget. DVC's cache still has them."""
    used = {workspace.folder(stage.name, stage.item) for stage in graph.stages}
    for folder in set(workspace.folder("studied").glob("*/*/")) - used:
        shutil.rmtree(folder)
