"""The second paper's second half: outlines and defects."""

from functools import partial

from tubergrade.assets.augment import augment
from tubergrade.assets.matte import matte
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.mlflow.runs import publish_training
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import AugmentSummary, TrainingSummary


@step(
    deps=[augment, matte],
    each="segmenter",
    params=SegmenterRecipe,
    group="models",
    curves=["train_loss", "val_loss", "val_outline_IoU"],
    publish=publish_training,
)
def train_segmenter(context: StepContext, recipe: SegmenterRecipe) -> TrainingSummary:
    """Train one segmenter on the outlines, and on the defect masks if there are any."""
    from tubergrade.datasets.copies import with_outlines
    from tubergrade.training.segmenter import train
    from tubergrade.training.segmenter_size import sized_for
    from tubergrade.workspace.datasets import matted, trainer_images
    from tubergrade.workspace.trainings import run_training

    originals = matted(context, context.batches)
    samples = {}
    for split, copies in trainer_images(context, context.scratch).items():
        samples[split] = [with_outlines(copy, originals[copy.name]) for copy in copies]

    # A network that never saw a defect would answer 0% for every tuber.
    defects = []
    if any(sample.mask for sample in samples["train"]):
        defects = context.read(AugmentSummary, "augment").defects
    if not defects:
        recipe = recipe.for_outlines()
    recipe = sized_for(samples["train"], recipe)
    return run_training(context, recipe, partial(train, recipe, defects, samples), defects=defects)
