"""Train one detector."""

from functools import partial

from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.training.detector import train
from tubergrade.training.detector_size import sized_for
from tubergrade.workspace.datasets import trainer_images
from tubergrade.workspace.outputs import StepContext, Summary
from tubergrade.workspace.trainings import run_training


def run(context: StepContext, recipe: DetectorRecipe) -> Summary:
    classes, samples = context.summary("augment")["classes"], trainer_images(context)
    recipe = sized_for(samples["train"], recipe)
    return run_training(context, recipe, partial(train, recipe, classes, samples)) | {"classes": classes}
