"""Train one segmenter."""

from functools import partial

from tubergrade.datasets.copies import with_outlines
from tubergrade.segmentation.settings import SegmenterRecipe
from tubergrade.segmentation.sizing import sized_for
from tubergrade.segmentation.trainer import train
from tubergrade.workflow.datasets import matted, trainer_images
from tubergrade.workflow.outputs import Job, Summary
from tubergrade.workflow.trainings import run_training


def run(job: Job, recipe: SegmenterRecipe) -> Summary:
    originals = matted(job, job.batches)
    samples = {side: [with_outlines(s, originals[s.name]) for s in own] for side, own in trainer_images(job).items()}
    # A network that never saw a defect would answer 0% for every tuber.
    defects = job.summary("augment")["defects"] if any(sample.mask for sample in samples["train"]) else []
    recipe = sized_for(samples["train"], recipe)
    if not defects and recipe.outline_epochs:
        recipe = recipe.model_copy(update={"epochs": min(recipe.epochs, recipe.outline_epochs)})
    return run_training(job, recipe, partial(train, recipe, defects, samples)) | {"defects": defects}
