"""What Dagster shows on an asset: its counts and metrics, a preview, and its page in MLflow."""

from typing import Any

import dagster as dg

from tubergrade.drawing import data_url
from tubergrade.images import read_rgb, shrink
from tubergrade.workflow.champion import history
from tubergrade.workflow.graph import PROMOTE, Stage
from tubergrade.workflow.outputs import MISTAKES, PREVIEW, TABLE
from tubergrade.workflow.workspace import Workspace


def metadata_of(workspace: Workspace, stage: Stage) -> dict[str, Any]:
    # MLflow takes seconds to import, and loading the definitions does not need it.
    from tubergrade.workflow.publish import publish

    folder = workspace.folder(stage.name, stage.item)
    if stage.name == PROMOTE:
        record = history(workspace)
        shown = {"version": record["champion"], **record["versions"][str(record["champion"])]}
        folder = workspace.root / "models" / str(record["champion"])
    else:
        shown = {key: value for key, value in workspace.summary(stage.name, stage.item).items() if key != "checks"}
    for path in filter(lambda path: path.exists(), (folder / name for name in (TABLE, PREVIEW, MISTAKES, "curve.png"))):
        text = path.read_text("utf-8") if path.name == TABLE else f"![]({data_url(shrink(read_rgb(path), 1000))})"
        shown["preview"] = dg.MetadataValue.md(text)
    if link := publish(workspace, stage):
        shown["audit" if stage.name == "audit" else "mlflow"] = dg.MetadataValue.url(link)
    return {**shown, "path": dg.MetadataValue.path(folder)}
