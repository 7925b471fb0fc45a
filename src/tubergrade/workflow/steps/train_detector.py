"""Train one detector."""

from tubergrade.detection.settings import DetectorRecipe
from tubergrade.detection.sizing import sized_for
from tubergrade.detection.ultralytics_adapter.trainer import train
from tubergrade.workflow.datasets import trainer_images
from tubergrade.workflow.outputs import Job, Summary
from tubergrade.workflow.records import record_training


def run(job: Job, recipe: DetectorRecipe) -> Summary:
    classes, samples = job.summary("augment")["classes"], trainer_images(job)
    recipe = sized_for(samples["train"], recipe)
    return record_training(job, recipe, *train(recipe, classes, samples, job.out)) | {"classes": classes}
