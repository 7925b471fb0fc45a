"""Turn a batch's labels into samples, and account for every file."""

import sys

from tubergrade.core.images import write_image
from tubergrade.core.samples import read_samples
from tubergrade.datasets.convert import PROBLEMS, convert
from tubergrade.datasets.ingest import read_files
from tubergrade.datasets.problems import NEEDS_FIXING, Kind
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.reporting.drawing import sheet_of_samples
from tubergrade.workspace.outputs import PREVIEW, StepContext, Summary, check

_PRINTED = 30  # lines


def run(context: StepContext, settings: ConvertSettings) -> Summary:
    raw, files = context.folder("raw", context.item), read_files(context.folder("ingest", context.item))
    done = convert(raw, files, settings, context.out)
    write_image(context.out / PREVIEW, sheet_of_samples(read_samples(context.out, raw), settings.classes))
    listed = f"data/convert/{context.item}/{PROBLEMS} lists each file and its fix"
    if lines := done.problems.listing(*NEEDS_FIXING).splitlines():
        shown = lines if len(lines) <= _PRINTED else [*lines[:_PRINTED], "..."]
        print(*shown, listed, sep="\n", file=sys.stderr)
    share = (
        f"{done.faulty_share:.1%} of the batch is faulty, limit {settings.max_set_aside:.1%} (convert.max_set_aside)"
    )
    return {
        "files_in": len(files),
        "files_used": len(done.used),
        "files_set_aside": len(done.set_aside),
        "photos": len(done.samples),
        "unlabelled_photos": len(done.problems.sources(Kind.UNLABELLED)),
        "unverified_photos": sum(not sample.verified for sample in done.samples),
        "tubers": sum(len(sample.tubers) for sample in done.samples),
        "boxes_set_aside": sum(problem.kind is Kind.BOX for problem in done.problems),
        "masks": sum(sample.mask is not None for sample in done.samples),
        "classes": settings.classes,
        "defects": settings.defects,
        "checks": {"set_aside": check(done.faulty_share <= settings.max_set_aside, f"{share}; {listed}")},
    }
