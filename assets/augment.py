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
    from tubergrade.datasets.packs import unpack_samples
    from tubergrade.datasets.training_images import ImageWriter
    from tubergrade.reporting.drawing import sheet_of_samples
    from tubergrade.workspace.datasets import read_split

    last_packs = context.intact_files("augment", ".zip")
    writer = ImageWriter(settings, context.out, last_packs, context.cache, context.remember, context.hashes)
    train = writer.write("train", read_split(context, "train"))
    val = writer.write("val", read_split(context, "val"))

    names = context.read(SplitSummary, "split")
    first = unpack_samples(context.out / "train", context.out / "train", context.scratch, limit=10)
    write_image(context.out / PREVIEW, sheet_of_samples(first, names.classes))
    return AugmentSummary(train=train, val=val, classes=names.classes, defects=names.defects)
