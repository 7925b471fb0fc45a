"""Grade a lot from its photos."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile

from tubergrade.core.geometry import bounds
from tubergrade.core.images import BadImageError, opened, pictures_in, read_rgb, size_of, write_image
from tubergrade.core.parallel import each
from tubergrade.core.samples import spread
from tubergrade.core.wording import counted, some_of
from tubergrade.grading.grader import Grader
from tubergrade.grading.inputs import LotInputs, Photo
from tubergrade.grading.light import Light
from tubergrade.grading.lot import GradeRequest, Lot, open_lot
from tubergrade.grading.out_folder import MASKS, claimed
from tubergrade.grading.pictures import Picture, picture_of_photo
from tubergrade.grading.predictions import Predictions
from tubergrade.grading.summary import LotSummary
from tubergrade.grading.unrecorded import unrecorded
from tubergrade.grading.views import View, Views
from tubergrade.inference.segmenter import paint

_PIXELS_AT_ONCE = 50e6  # in all the threads together, so that many cores do not mean much memory


@dataclass(frozen=True)
class _Graded:
    photo: Photo
    views: list[View] = field(default_factory=list)
    picture: Picture | None = None  # None if the photo could not be read
    fault: str | None = None  # why it was not judged, or only in part


def grade_photos(
    request: GradeRequest, inputs: LotInputs, masks: bool = False, predictions: Predictions | None = None
) -> LotSummary:
    """Write the lot's files. A broken photo is listed, and the rest are graded."""
    photos = inputs.photos

    def grade(position: int) -> _Graded:
        return _grade_photo(request, photos[position], position, masks, predictions)

    with claimed(request.out, [MASKS] if masks else []), open_lot(request, inputs.name) as lot:
        lot.tally.not_judged |= inputs.not_judged
        if masks:
            lot.renamed_masks = {photo.name: f"{photo.stem}.png" for photo in photos if photo.stem != photo.path.stem}
        results = each(grade, range(len(photos)), "grade", _threads_for(photos))
        until_stopped = takewhile(lambda _: not request.stop.is_set(), results)
        for _, together in groupby(until_stopped, lambda result: result.photo.group or result.photo):
            _record(lot, request.grader, list(together))
        if request.stop.is_set():
            lot.cut(f"grading was stopped after {lot.photos:,} of {counted(len(photos), 'photo')}")
    return lot.summary()


def _grade_photo(
    request: GradeRequest, photo: Photo, position: int, masks: bool, predictions: Predictions | None
) -> _Graded:
    try:
        rgb = read_rgb(photo.path)
        pages = pictures_in(photo.path)
    except BadImageError as error:
        return _Graded(photo, fault=error.reason)
    detector = request.grader.detector
    candidates = detector.propose(rgb)
    tubers = request.grader.grade_detections(rgb, detector.select(rgb, candidates, request.confidence))
    if masks:
        write_image(request.out / MASKS / f"{photo.stem}.png", paint([tuber.mask for tuber in tubers], size_of(rgb)))
    if predictions:
        predictions.write(photo, rgb, tubers, candidates)

    # Only a finder's score says how like a tuber a thing is.
    others = []
    if detector.card.zooms:
        things = unrecorded(candidates, [tuber.box for tuber in tubers], detector.card.confidence)
        others = [bounds(box) for box in things.boxes]
    fault = None
    if pages > 1:
        fault = f"holds {pages} pictures, and only the first was graded; save each as a file"
    elif Light.of(rgb).is_dark:
        fault = "is too dark to judge; take it again"
    elif others:
        fault = f"shows {counted(len(others), 'thing')} of a tuber's size with no record, marked ? in its picture"
        fault += "; spread the tubers out, or photograph them from nearer"
    views = [View.of(tuber, rgb, photo.name) for tuber in tubers]
    return _Graded(photo, views, picture_of_photo(photo.name, rgb, tubers, others, position, request.out), fault)


def _record(lot: Lot, grader: Grader, results: Sequence[_Graded]) -> None:
    """Record one photo's tubers, or the one tuber of a group of photos."""
    for result in results:
        _count_photo(lot, result)
    group = results[0].photo.group
    if group is None:
        for number, view in enumerate(results[0].views, 1):
            lot.add(view, number)
        return

    doubt = next(_doubts(results), None)
    joined = Views()
    for result in results:
        if largest := max(result.views, key=lambda view: view.tuber.area_px, default=None):
            joined.add(replace(largest, tuber=grader.doubted(largest.tuber, doubt)) if doubt else largest)
        if len(result.views) > 1:
            lot.tally.not_judged[result.photo.name] = f"shows {len(result.views)} tubers, and only the largest counts"
    if joined.count:
        lot.add_joined(joined, 1, group=group)
    else:
        names = some_of([result.photo.name for result in results])
        lot.tally.not_judged[f"tuber {group}"] = f"was seen in none of its photos: {names}"


def _count_photo(lot: Lot, result: _Graded) -> None:
    name = result.photo.name
    if result.fault:
        lot.tally.not_judged[name] = result.fault
    if result.picture is None:
        lot.broken_photos[name] = lot.tally.not_judged[name]
        return
    lot.photos += 1
    lot.pictures.append(result.picture)
    if not result.views:
        lot.photos_without_tubers.append(name)
        if not result.fault:
            lot.tally.empty_photos.append(name)


def _doubts(results: Sequence[_Graded]) -> Iterator[str]:
    """Name each side of a tuber that was not seen well, even if another side decides its grade."""
    for result in results:
        name = result.photo.name
        if result.picture is None:
            yield f"its photo {name} could not be read"
        elif not result.views:
            yield f"it was not found in its photo {name}"
        elif len(result.views) > 1:
            yield f"its photo {name} shows {len(result.views)} tubers, and only the largest counts"
    for view in (view for result in results for view in result.views):
        if view.tuber.review:
            yield f"in its photo {view.image}, {view.tuber.review}"


def _threads_for(photos: Sequence[Photo]) -> int:
    largest = 1
    for photo in spread(photos, 20):
        with suppress(BadImageError), opened(photo.path) as image:
            largest = max(largest, image.width * image.height)
    return max(1, int(_PIXELS_AT_ONCE / largest))
