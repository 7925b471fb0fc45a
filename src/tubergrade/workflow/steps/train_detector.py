"""Train one detector."""

from functools import partial

from tubergrade.detection.settings import DetectorRecipe
from tubergrade.detection.sizing import sized_for
from tubergrade.detection.ultralytics_adapter.trainer import train
from tubergrade.workflow.datasets import trainer_images
from tubergrade.workflow.outputs import Job, Summary
from tubergrade.workflow.trainings import run_training


def run(job: Job, recipe: DetectorRecipe) -> Summary:
    classes, samples = job.summary("augment")["classes"], trainer_images(job)
    recipe = sized_for(samples["train"], recipe)
    return run_training(job, recipe, partial(train, recipe, classes, samples)) | {"classes": classes}
