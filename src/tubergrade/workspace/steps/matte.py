"""Give each tuber an outline."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value
from tubergrade.core.geometry import simplify
from tubergrade.core.images import read_rgb, write_image
from tubergrade.core.samples import Sample, Tuber, read_samples, write_samples
from tubergrade.datasets.ingest import read_files
from tubergrade.matting.pyramid import outline_of
from tubergrade.matting.seeds import read_seeds
from tubergrade.matting.settings import MatteSettings
from tubergrade.reporting.drawing import sheet_of_samples
from tubergrade.workspace.outputs import PREVIEW, StepContext, Summary
from tubergrade.workspace.photo_cache import MEMO, remembered


def run(context: StepContext, settings: MatteSettings) -> Summary:
    raw = context.folder("raw", context.item)
    given = read_samples(context.folder("convert", context.item), raw)
    scribbles = {file.source: file.hash for file in read_files(context.folder("ingest", context.item))}
    keyed = [(hash_value([s.source, s.pixels, repr(s.tubers), scribbles.get(s.scribbles or "")]), s) for s in given]
    results = list(remembered(partial(_matted, raw, settings), keyed, context.cache / MEMO, "matte"))
    samples = [replace(sample, tubers=tubers) for sample, (tubers, _) in zip(given, results, strict=True)]
    failures = [failure for _, own in results for failure in own]
    for failure in failures:
        print(failure, file=sys.stderr)
    write_samples(context.out, (replace(s, image=Path(s.source), mask=None, metadata={}) for s in samples))
    write_image(context.out / PREVIEW, sheet_of_samples(samples, context.summary("convert", context.item)["classes"]))
    labelled, outlined = (sum(bool(t.outline) for s in own for t in s.tubers) for own in (given, samples))
    return {"from_labels": labelled, "matted": outlined - labelled, "failed": len(failures), "failures": failures}


def _matted(raw: Path, settings: MatteSettings, sample: Sample) -> tuple[tuple[Tuber, ...], list[str]]:
    """A tuber that cannot be matted keeps its box, and is reported."""
    if all(tuber.outline for tuber in sample.tubers):
        return sample.tubers, []
    rgb, tubers, failures = read_rgb(sample.image), [], []
    try:
        scribbles = read_seeds(raw / sample.scribbles, sample.size) if sample.scribbles else None
    except TubergradeError as error:
        return sample.tubers, [f"{sample.source}: {str(error).removeprefix(f'{raw}/')}"]
    for tuber in sample.tubers:
        try:
            outline = tuber.outline or simplify(outline_of(rgb, tuber.box, settings.tuber_side, scribbles))
        except TubergradeError as error:
            outline = None
            failures.append(f"{sample.source}: the tuber at ({tuber.box[0]:g}, {tuber.box[1]:g}): {error}")
        tubers.append(replace(tuber, outline=outline))
    return tuple(tubers), failures
