"""From any tool's label files to samples."""

import sys

from tubergrade.assets.ingest import ingest
from tubergrade.core.errors import TubergradeError
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import PREVIEW
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import Check, ConvertSummary

_PRINTED = 30  # lines


@step(deps=[ingest], each="batch", params=ConvertSettings, checks=["set_aside"], is_light=True)
def convert(context: StepContext, settings: ConvertSettings) -> ConvertSummary:
    """Read a batch's labels as samples, and account for every file."""
    from tubergrade.core.images import write_image
    from tubergrade.core.samples import read_samples
    from tubergrade.datasets.convert import PROBLEMS, convert_batch
    from tubergrade.datasets.ingest import read_files
    from tubergrade.datasets.problems import NEEDS_FIXING, WORTH_A_LOOK, Kind
    from tubergrade.reporting.drawing import sheet_of_samples

    raw = context.folder("raw", context.item)
    files = read_files(context.folder("ingest", context.item))
    done = convert_batch(raw, files, settings, context.out)
    if done.unusable:
        raise TubergradeError(done.unusable)
    write_image(context.out / PREVIEW, sheet_of_samples(read_samples(context.out, raw), settings.classes))

    listed = f"data/convert/{context.item}/{PROBLEMS} lists each file and its fix"
    lines = done.problems.listing(*NEEDS_FIXING).splitlines()
    if len(lines) > _PRINTED:
        lines[_PRINTED:] = ["..."]
    lines += done.problems.tally(*WORTH_A_LOOK)
    if lines:
        print(*lines, listed, sep="\n", file=sys.stderr)
    share = f"{done.faulty_share:.1%} of the batch is faulty, limit {settings.max_set_aside:.1%}"
    set_aside = Check(done.faulty_share <= settings.max_set_aside, f"{share} (convert.max_set_aside); {listed}")
    return ConvertSummary(
        files_in=len(files),
        files_used=len(done.used),
        files_set_aside=len(done.set_aside),
        photos=len(done.samples),
        unlabelled_photos=len(done.problems.sources(Kind.UNLABELLED)),
        photos_without_tubers=len(done.problems.sources(Kind.EMPTY)),
        unverified_photos=sum(not sample.verified for sample in done.samples),
        tubers=sum(len(sample.tubers) for sample in done.samples),
        boxes_set_aside=sum(problem.kind is Kind.BOX for problem in done.problems),
        masks=sum(sample.mask is not None for sample in done.samples),
        classes=settings.classes,
        defects=settings.defects,
        checks={"set_aside": set_aside},
    )
