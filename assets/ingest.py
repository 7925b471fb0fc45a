"""The first step: what is in a batch."""

from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import PREVIEW
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import IngestSummary


@step(each="batch", is_light=True)
def ingest(context: StepContext) -> IngestSummary:
    """List every file of a batch, and decode and hash each photo."""
    from tubergrade.core.images import write_image
    from tubergrade.datasets.ingest import ingest_batch, read_thumbnails
    from tubergrade.datasets.layout import Role
    from tubergrade.reporting.drawing import sheet

    files = ingest_batch(context.folder("raw", context.item), context.out, context.remember)
    thumbnails = list(read_thumbnails(context.out).values())
    write_image(context.out / PREVIEW, sheet(thumbnails[:48], columns=12))
    return IngestSummary(
        files=len(files), photos=int((files.role == Role.PHOTO).sum()), broken=int((files.fault != "").sum())
    )
