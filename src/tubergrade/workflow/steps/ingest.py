"""Decode and list a batch's files."""

from tubergrade.datasets.ingest import ingest, read_thumbnails
from tubergrade.datasets.layout import Role
from tubergrade.drawing import sheet
from tubergrade.images import write_image
from tubergrade.memo import MEMO
from tubergrade.workflow.outputs import PREVIEW, Job, Summary


def run(job: Job) -> Summary:
    files = ingest(job.folder("raw", job.item), job.out, job.cache / MEMO)
    write_image(job.out / PREVIEW, sheet(list(read_thumbnails(job.out).values())[:48], 12))
    return {
        "files": len(files),
        "photos": int((files.role == Role.PHOTO).sum()),
        "broken": int((files.fault != "").sum()),
    }
