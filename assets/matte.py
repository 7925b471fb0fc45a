"""The second paper's first half: closed-form matting."""

import sys
from dataclasses import replace
from pathlib import Path

from tubergrade.assets.convert import convert
from tubergrade.assets.ingest import ingest
from tubergrade.matting.settings import MatteSettings
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.outputs import PREVIEW
from tubergrade.workspace.step import step
from tubergrade.workspace.summaries import ConvertSummary, MatteSummary


@step(deps=[ingest, convert], each="batch", params=MatteSettings, is_light=True)
def matte(context: StepContext, settings: MatteSettings) -> MatteSummary:
    """Give each tuber an outline: the one in its label, or else one that is matted inside its box."""
    from tubergrade.core.images import write_image
    from tubergrade.core.samples import write_samples
    from tubergrade.datasets.ingest import read_files
    from tubergrade.matting.samples import count_outlines, matte_samples
    from tubergrade.reporting.drawing import sheet_of_samples

    labelled = context.samples()
    hashes = {file.source: file.hash for file in read_files(context.folder("ingest", context.item))}
    samples, failures = matte_samples(labelled, context.folder("raw", context.item), hashes, settings, context.remember)
    for failure in failures:
        print(failure, file=sys.stderr)

    outlines = (replace(sample, image=Path(sample.source), mask=None, metadata={}) for sample in samples)
    write_samples(context.out, outlines)
    classes = context.read(ConvertSummary, "convert", context.item).classes
    write_image(context.out / PREVIEW, sheet_of_samples(samples, classes))
    from_labels = count_outlines(labelled)
    return MatteSummary(
        from_labels=from_labels, matted=count_outlines(samples) - from_labels, failed=len(failures), failures=failures
    )
