"""The first paper: finding tubers and naming their condition."""

from functools import partial

from tubergrade.assets.augment import augment
from tubergrade.assets.scenes import scenes
from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_training
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import AugmentSummary, TrainingSummary


@step(
    deps=[augment, scenes],
    each="detector",
    params=DetectorRecipe,
    group="models",
    curves=["train_loss", "val_loss", "val_mAP50"],
    publish=publish_training,
)
def train_detector(context: StepContext, recipe: DetectorRecipe) -> TrainingSummary:
    """Train one detector on the boxes: a network that finds and classes tubers, or one for each of those."""
    from tubergrade.datasets.scenes.writing import ANY_TUBER
    from tubergrade.training import classifier, detector
    from tubergrade.training.detector_size import sized_for
    from tubergrade.workspace.datasets import read_pictures, trainer_images
    from tubergrade.workspace.trainings import run_training

    classes = context.read(AugmentSummary, "augment").classes
    if recipe.classifier is None:
        samples = trainer_images(context, context.scratch)
        recipe = sized_for(samples["train"], recipe)
        return run_training(context, recipe, partial(detector.train, recipe, classes, samples), classes=classes)

    pictures = read_pictures(context.folder(scenes), "finder", context.scratch)
    train_finder = partial(detector.train, recipe, [ANY_TUBER], pictures)
    train_classifier = None
    if len(classes) > 1:
        close_ups = read_pictures(context.folder(scenes), "classifier", context.scratch)
        train_classifier = partial(classifier.train, recipe.classifier, classes, close_ups)
    return run_training(context, recipe, train_finder, train_classifier, classes=classes)
