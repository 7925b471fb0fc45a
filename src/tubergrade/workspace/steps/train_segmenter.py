"""Train one segmenter."""

from functools import partial

from tubergrade.datasets.copies import with_outlines
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.training.segmenter import train
from tubergrade.training.segmenter_size import sized_for
from tubergrade.workspace.datasets import matted, trainer_images
from tubergrade.workspace.outputs import StepContext, Summary
from tubergrade.workspace.trainings import run_training


def run(context: StepContext, recipe: SegmenterRecipe) -> Summary:
    originals = matted(context, context.batches)
    samples = {
        side: [with_outlines(s, originals[s.name]) for s in own] for side, own in trainer_images(context).items()
    }
    # A network that never saw a defect would answer 0% for every tuber.
    defects = context.summary("augment")["defects"] if any(sample.mask for sample in samples["train"]) else []
    recipe = sized_for(samples["train"], recipe)
    if not defects and recipe.outline_epochs:
        recipe = recipe.model_copy(update={"epochs": min(recipe.epochs, recipe.outline_epochs)})
    return run_training(context, recipe, partial(train, recipe, defects, samples)) | {"defects": defects}
