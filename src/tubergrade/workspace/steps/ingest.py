"""Decode and list a batch's files."""

from tubergrade.core.images import write_image
from tubergrade.datasets.ingest import ingest, read_thumbnails
from tubergrade.datasets.layout import Role
from tubergrade.reporting.drawing import sheet
from tubergrade.workspace.outputs import PREVIEW, StepContext, Summary
from tubergrade.workspace.photo_cache import MEMO


def run(context: StepContext) -> Summary:
    files = ingest(context.folder("raw", context.item), context.out, context.cache / MEMO)
    write_image(context.out / PREVIEW, sheet(list(read_thumbnails(context.out).values())[:48], 12))
    return {
        "files": len(files),
        "photos": int((files.role == Role.PHOTO).sum()),
        "broken": int((files.fault != "").sum()),
    }
