"""Grade a lot from its photos."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from pathlib import Path
from threading import Event
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array, BadImageError, opened, read_rgb, size_of, write_image
from tubergrade.core.parallel import each
from tubergrade.core.samples import spread
from tubergrade.grading.grader import Grader
from tubergrade.grading.inputs import Photo
from tubergrade.grading.lot import LOT, Lot, open_lot
from tubergrade.grading.predictions import Predictions
from tubergrade.grading.report import SHOWN_WHOLE, draw_graded
from tubergrade.grading.views import View, Views
from tubergrade.inference.segmenter import paint

MASKS = "masks"
_PIXELS_AT_ONCE = 50e6  # in all the threads together, so that many cores do not mean much memory


@dataclass(frozen=True)
class _Graded:
    photo: Photo
    views: list[View] = field(default_factory=list)
    picture: Array | None = None
    fault: str | None = None


def grade_photos(
    grader: Grader,
    photos: Sequence[Photo],
    out: Path,
    stop: Event,
    confidence: float | None = None,
    masks: bool = False,
    predictions: Predictions | None = None,
) -> dict[str, Any]:
    """Write the lot's files, and return what `lot.json` holds. A broken photo is listed, and the rest are graded."""
    if masks and (out / MASKS).is_dir() and any((out / MASKS).iterdir()) and not _wrote_masks(out):
        raise TubergradeError(f"{out / MASKS} holds files that the last `grade` did not write; choose another --out")
    shown = set(photos[:SHOWN_WHOLE])

    def grade(photo: Photo) -> _Graded:
        try:
            rgb = read_rgb(photo.path)
        except BadImageError as error:
            return _Graded(photo, fault=error.reason)
        tubers = grader.grade(rgb, confidence)
        if masks:
            write_image(out / MASKS / f"{photo.stem}.png", paint([tuber.surface for tuber in tubers], size_of(rgb)))
        if predictions:
            predictions.write(photo, rgb, tubers)
        picture = draw_graded(rgb, tubers, 640) if photo in shown else None
        return _Graded(photo, [View.of(tuber, rgb, photo.name) for tuber in tubers], picture)

    with open_lot(grader, out, confidence) as lot:
        if masks:
            lot.report.more["renamed_masks"] = {p.name: f"{p.stem}.png" for p in photos if p.stem != p.path.stem}
        results = takewhile(lambda _: not stop.is_set(), each(grade, photos, "grade", _threads_for(photos)))
        for _, own in groupby(results, lambda result: result.photo.group or result.photo):
            _record(lot, grader, list(own))
        if stop.is_set():
            lot.report.cut_short = f"grading was stopped after {lot.report.photos} of {len(photos)} photos"
    return lot.report.summary()


def _record(lot: Lot, grader: Grader, results: Sequence[_Graded]) -> None:
    """One photo's tubers, or the one tuber of a group of photos."""
    for result in results:
        lot.report.add_photo(result.photo.name, len(result.views), result.picture, result.fault)
    if results[0].photo.group is None:
        for number, view in enumerate(results[0].views, 1):
            lot.add(view, number)
        return
    doubt, joined = next(_doubts(results), None), Views()
    for result in results:
        if largest := max(result.views, key=lambda view: view.tuber.area_px, default=None):
            joined.add(replace(largest, tuber=grader.doubted(largest.tuber, doubt)) if doubt else largest)
    if joined.count:
        lot.add_joined(joined, 1, group=results[0].photo.group)


def _doubts(results: Sequence[_Graded]) -> Iterator[str]:
    for result in results:
        if result.fault:
            yield f"its photo {result.photo.name} could not be read"
        elif not result.views:
            yield f"it was not found in its photo {result.photo.name}"
        elif len(result.views) > 1:
            yield f"its photo {result.photo.name} shows {len(result.views)} tubers, and only the largest counts"


def _threads_for(photos: Sequence[Photo]) -> int:
    largest = 1
    for photo in spread(photos, 20):
        with suppress(BadImageError), opened(photo.path) as image:
            largest = max(largest, image.width * image.height)
    return max(1, int(_PIXELS_AT_ONCE / largest))


def _wrote_masks(out: Path) -> bool:
    """Whether the last run into this folder wrote masks. If not, those that lie there may be someone's labels."""
    return (out / LOT).exists() and b'"renamed_masks":' in (out / LOT).read_bytes()
