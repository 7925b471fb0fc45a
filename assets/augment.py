"""The images that the trainers read."""

from tubergrade.assets.split import split
from tubergrade.datasets.settings import AugmentSettings
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import PREVIEW
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import AugmentSummary, SplitSummary


@step(deps=[split], params=AugmentSettings, reuses_output=True, is_light=True)
def augment(context: StepContext, settings: AugmentSettings) -> AugmentSummary:
    """Write each training photo with the paper's four copies: brightness, contrast, flip and blur."""
    from tubergrade.core.images import write_image
    from tubergrade.core.samples import read_samples
    from tubergrade.datasets.training_images import ImageWriter
    from tubergrade.reporting.drawing import sheet_of_samples
    from tubergrade.workspace.datasets import read_split

    writer = ImageWriter(settings, context.out, context.folder("augment"), context.cache, context.remember)
    train = writer.write("train", read_split(context, "train"))
    val = writer.write("val", read_split(context, "val"))
    context.hashes.update(writer.finish())

    names = context.read(SplitSummary, "split")
    first = read_samples(context.out / "train", context.out / "train", limit=10)
    write_image(context.out / PREVIEW, sheet_of_samples(first, names.classes))
    return AugmentSummary(train=train, val=val, classes=names.classes, defects=names.defects)
