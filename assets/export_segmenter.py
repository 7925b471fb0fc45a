"""The segmenter as it is deployed."""

from tubergrade.assets.split import split
from tubergrade.assets.train_segmenter import train_segmenter
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import WEIGHTS
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import Check, ExportSummary, TrainingSummary


@step(deps=[train_segmenter, split], each="segmenter", group="models", checks=["same_as_trained"])
def export_segmenter(context: StepContext) -> ExportSummary:
    """Export a segmenter as ONNX, and choose its threshold for defects on validation."""
    from tubergrade.training.segmenter_export import export
    from tubergrade.workspace.datasets import read_split

    trained = context.read(TrainingSummary, "train_segmenter", context.item)
    exported = export(
        recipe=SegmenterRecipe(**trained.recipe),
        defects=trained.defects,
        weights=context.folder("train_segmenter", context.item) / WEIGHTS,
        val=read_split(context, "val"),
        out=context.out,
    )
    checks = {"same_as_trained": Check(*exported.parity)}
    return ExportSummary(parameters=trained.parameters, **exported.choices, checks=checks)
