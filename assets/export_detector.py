"""The detector as it is deployed."""

from tubergrade.assets.split import split
from tubergrade.assets.train_detector import train_detector
from tubergrade.models.detection.settings import DetectorExport, DetectorRecipe
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import CLASSIFIER_PREFIX, WEIGHTS
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import Check, ExportSummary, TrainingSummary


@step(
    deps=[train_detector, split],
    each="detector",
    params=DetectorExport,
    group="models",
    checks=["same_as_trained"],
    params_in_studies=DetectorExport(int8=False),  # so that all are scored and timed alike
)
def export_detector(context: StepContext, settings: DetectorExport) -> ExportSummary:
    """Export a detector as ONNX, in INT8 if that costs little, and choose its threshold on validation."""
    from tubergrade.training.detector_export import export
    from tubergrade.workspace.datasets import read_split

    trained = context.read(TrainingSummary, "train_detector", context.item)
    exported = export(
        recipe=DetectorRecipe(**trained.recipe),
        classes=trained.classes,
        weights=context.folder("train_detector", context.item) / WEIGHTS,
        classifier_weights=context.folder("train_detector", context.item) / (CLASSIFIER_PREFIX + WEIGHTS),
        train=read_split(context, "train"),
        val=read_split(context, "val"),
        allow_int8=settings.int8,
        out=context.out,
    )
    checks = {"same_as_trained": Check(*exported.parity)}
    return ExportSummary(parameters=trained.parameters, **exported.choices, checks=checks)
