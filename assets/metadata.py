"""What Dagster shows on an asset: its counts and metrics, a preview, and its page in MLflow."""

from pathlib import Path
from typing import Any

import dagster as dg

from tubergrade.core.images import read_rgb, shrink
from tubergrade.reporting.drawing import data_url
from tubergrade.workspace.champion import history, outcome
from tubergrade.workspace.graph import DETECTOR, PROMOTE, SEGMENTER, STUDY, Stage
from tubergrade.workspace.mlflow.address import pages_url
from tubergrade.workspace.mlflow.registering import publish_all
from tubergrade.workspace.outputs import MISTAKES, PREVIEW, TABLE
from tubergrade.workspace.workspace import Workspace


def metadata_of(workspace: Workspace, stage: Stage) -> dict[str, Any]:
    folder = workspace.folder(stage.name, stage.item)
    if stage.name == PROMOTE:
        record = history(workspace)
        entry = record["versions"].get(str(record["champion"]), {})
        shown = {"version": record["champion"], **entry.pop("figures", {}), **entry}
        shown["outcome"] = dg.MetadataValue.md(outcome(workspace, with_verdict=True))
        folder = workspace.root / "models" / str(record["champion"])
    else:
        shown = {key: value for key, value in workspace.summary(stage.name, stage.item).items() if key != "checks"}
    first: dict[str, Any] = {}
    if link := _published(workspace, stage):
        first["audit" if stage.name == "audit" else "mlflow"] = dg.MetadataValue.url(link)
    if preview := _preview(folder):
        first["preview"] = dg.MetadataValue.md(preview)
    return {**first, **shown, "path": dg.MetadataValue.path(folder)}


def _published(workspace: Workspace, stage: Stage) -> str | None:
    if stage.name == PROMOTE:
        return publish_all(workspace)
    if stage.name == STUDY:
        from tubergrade.workspace.mlflow.publish_study import publish_study

        return publish_study(workspace, stage.item)
    if stage.in_study or (stage.name != "audit" and stage.step.each not in (DETECTOR, SEGMENTER)):
        return pages_url()
    # Only now, since MLflow takes seconds to import.
    from tubergrade.workspace.mlflow.publish import publish

    return publish(workspace, stage)


def _preview(folder: Path) -> str | None:
    for picture in (folder / PREVIEW, folder / MISTAKES, folder / "curve.png"):
        if picture.exists():
            return f"![]({data_url(shrink(read_rgb(picture), 1000))})"
    return (folder / TABLE).read_text("utf-8") if (folder / TABLE).exists() else None
