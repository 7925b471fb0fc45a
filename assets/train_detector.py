"""The first paper: finding tubers and naming their condition."""

from functools import partial

from tubergrade.assets.augment import augment
from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_training
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import AugmentSummary, TrainingSummary


@step(
    deps=[augment],
    each="detector",
    params=DetectorRecipe,
    group="models",
    curves=["train_loss", "val_loss", "val_mAP50"],
    publish=publish_training,
)
def train_detector(context: StepContext, recipe: DetectorRecipe) -> TrainingSummary:
    """Train one detector on the boxes."""
    from tubergrade.training.detector import train
    from tubergrade.training.detector_size import sized_for
    from tubergrade.workspace.datasets import trainer_images
    from tubergrade.workspace.trainings import run_training

    classes = context.read(AugmentSummary, "augment").classes
    samples = trainer_images(context)
    recipe = sized_for(samples["train"], recipe)
    return run_training(context, recipe, partial(train, recipe, classes, samples), classes=classes)
