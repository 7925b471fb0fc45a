"""What Dagster shows on an asset: its counts and metrics, a preview, and its page in MLflow."""

from pathlib import Path
from typing import Any

import dagster as dg

from tubergrade.core.images import read_rgb, shrink
from tubergrade.reporting.drawing import data_url
from tubergrade.workspace.champion import History, outcome
from tubergrade.workspace.mlflow.publishing import publish
from tubergrade.workspace.outputs import MISTAKES, PREVIEW, TABLE
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import CompareSummary
from tubergrade.workspace.workspace import Workspace


def metadata_of(workspace: Workspace, stage: Stage) -> dict[str, Any]:
    folder, figures = _output(workspace, stage) if stage.step.in_dvc else _champion(workspace)
    first: dict[str, Any] = {}
    if link := publish(workspace, stage):
        # A link to a page among a run's files is named after that page, as the audit's is.
        label = Path(link).stem if link.endswith(".html") else "mlflow"
        first[label] = dg.MetadataValue.url(link)
    if preview := _preview(folder):
        first["preview"] = dg.MetadataValue.md(preview)
    return {**first, **figures, "path": dg.MetadataValue.path(folder)}


def _output(workspace: Workspace, stage: Stage) -> tuple[Path, dict[str, Any]]:
    figures = workspace.summary(stage.name, stage.item)
    figures.pop("checks", None)
    return workspace.folder(stage.name, stage.item), figures


def _champion(workspace: Workspace) -> tuple[Path, dict[str, Any]]:
    history = History.read(workspace)
    figures: dict[str, Any] = {"version": history.champion}
    if history.current:
        figures |= history.current.figures | history.current.model_dump(exclude={"figures", "candidate"})
        figures["champion"] = history.current.candidate
    figures["candidate"] = workspace.read(CompareSummary, "compare").candidate
    figures["outcome"] = dg.MetadataValue.md(outcome(workspace, with_verdict=True))
    return workspace.root / "models" / str(history.champion or ""), figures


def _preview(folder: Path) -> str | None:
    for picture in (folder / PREVIEW, folder / MISTAKES, folder / "curve.png"):
        if picture.exists():
            return f"![]({data_url(shrink(read_rgb(picture), 1000))})"
    return (folder / TABLE).read_text("utf-8") if (folder / TABLE).exists() else None
