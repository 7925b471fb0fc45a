"""Give each tuber of a batch an outline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value
from tubergrade.core.geometry import simplify
from tubergrade.core.images import read_rgb
from tubergrade.core.parallel import Remember
from tubergrade.core.samples import Sample, Tuber
from tubergrade.matting.pyramid import outline_of
from tubergrade.matting.seeds import read_seeds
from tubergrade.matting.settings import MatteSettings


def matte_samples(
    samples: Sequence[Sample], batch: Path, file_hashes: Mapping[str, str], settings: MatteSettings, remember: Remember
) -> tuple[list[Sample], list[str]]:
    """Give the samples with their outlines, and a line for each tuber that could not be matted and keeps its box."""
    keyed = []
    for sample in samples:
        scribbles = file_hashes.get(sample.scribbles or "")
        keyed.append((hash_value([sample.source, sample.pixels, repr(sample.tubers), scribbles]), sample))
    outlined, all_failures = [], []
    for sample, (tubers, failures) in zip(samples, remember(partial(_matted, batch, settings), keyed), strict=True):
        outlined.append(replace(sample, tubers=tubers))
        all_failures += failures
    return outlined, all_failures


def count_outlines(samples: Sequence[Sample]) -> int:
    return sum(bool(tuber.outline) for sample in samples for tuber in sample.tubers)


def _matted(raw: Path, settings: MatteSettings, sample: Sample) -> tuple[tuple[Tuber, ...], list[str]]:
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
