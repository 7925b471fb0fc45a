"""Grade a running line: one record for each tuber, written as it leaves the frame."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import cv2
from tqdm import tqdm

from tubergrade.core.images import Array, size_of
from tubergrade.core.parallel import each
from tubergrade.core.wording import some_of
from tubergrade.grading.grader import GradedTuber
from tubergrade.grading.light import Light, sampled_grey
from tubergrade.grading.lot import GradeRequest, Lot, open_lot
from tubergrade.grading.out_folder import ANNOTATED, claimed
from tubergrade.grading.pictures import Picture, caption_of, draw_graded
from tubergrade.grading.summary import BlindSpell, LineSummary, LotSummary
from tubergrade.grading.unrecorded import unrecorded
from tubergrade.grading.video.blindness import Change, Footage, blind_spells
from tubergrade.grading.video.scale import Scale, with_scales
from tubergrade.grading.video.source import Recorder, Source
from tubergrade.grading.video.tracker import Belt, Track
from tubergrade.grading.views import View
from tubergrade.reporting.drawing import data_url

_MOST_STRAY = 0.2  # of all whole views
_PICTURES = 6  # for the report
_PICTURE_EVERY = 50  # frames


@dataclass(frozen=True)
class _Frame:
    number: int
    seconds: float  # from the start
    rgb: Array
    grey: Array  # sampled
    light: Light
    views: list[View]


def grade_line(request: GradeRequest, source: Source, annotate: bool = False) -> LotSummary:
    """Write the lot's files, and with `annotate` a video of what was found."""
    request.grader.warm_up(source.size)
    belt, footage = Belt(), Footage(1 / source.rate)
    with (
        claimed(request.out, [ANNOTATED] if annotate else [], source.live),
        open_lot(request, source.name) as lot,
        closing(Recorder(request.out / ANNOTATED, source.rate)) as recorder,
    ):
        earlier_grey, picture_due = None, 0
        for frame in _graded_frames(request, source):
            size = size_of(frame.rgb)
            tracks = belt.follow(frame.number, size, frame.views)
            _record(lot, source, belt.gone(frame.number, size))
            whole_tuber = any(view.is_whole for view in frame.views)
            footage.add(frame.seconds, frame.light, Change.between(earlier_grey, frame.grey), whole_tuber)
            earlier_grey = frame.grey
            if annotate:
                recorder.add(_draw(frame.rgb, tracks, min(max(size), 1280)))
            if frame.number >= picture_due and len(lot.pictures) < _PICTURES and any(track.number for track in tracks):
                url = data_url(_draw(frame.rgb, tracks, 640))
                lot.pictures.append(Picture(f"frame {frame.number}", url, embedded=True))
                picture_due = frame.number + _PICTURE_EVERY
        _record(lot, source, belt.rest())

        spells = blind_spells(footage)
        lot.line = LineSummary(source.name, source.live, len(footage.seconds), source.dropped, belt.stray_views, spells)
        lot.tally.gaps += _in_words(spells, lot.began if source.live else None)
        if belt.stray_views > _MOST_STRAY * belt.whole_views:
            lot.tally.gaps.append("many tubers could not be followed; slow the belt, or raise the frame rate")
        if why := _cut_short(source, request.stop.is_set()):
            lot.cut(why)
    return lot.summary()


def _graded_frames(request: GradeRequest, source: Source) -> Iterable[_Frame]:
    began = time.monotonic()

    def grade(captured: tuple[int, Array, Scale]) -> _Frame:
        number, bgr, scale = captured
        seconds = time.monotonic() - began if source.live else number / source.rate
        rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        tubers, faint = _tubers_and_faint_things(rgb, scale, request.confidence)
        views = [View.of(tuber, rgb, source.name, number) for tuber in tubers]
        views += [View.of(thing, rgb, source.name, number, faint=True) for thing in faint]
        return _Frame(number, seconds, rgb, sampled_grey(rgb), Light.of(rgb), views)

    frames = each(grade, with_scales(source.frames(request.stop), request.grader))
    return tqdm(frames, "grade", source.length or None, leave=False, unit=" frames", disable=None)


def _tubers_and_faint_things(
    rgb: Array, scale: Scale, confidence: float | None
) -> tuple[list[GradedTuber], list[GradedTuber]]:
    """What would get no record in a photo is followed too, so that it cannot ride through unseen."""
    grader, detector = scale.grader, scale.grader.detector
    candidates = detector.propose(rgb)
    tubers = grader.grade_detections(rgb, detector.select(rgb, candidates, confidence))
    if not detector.card.zooms:
        return tubers, []
    others = unrecorded(candidates, [tuber.box for tuber in tubers], detector.card.confidence, scale.tubers)
    things = grader.grade_detections(rgb, detector.examine(rgb, others))
    return tubers, [thing for thing in things if not thing.cut]


def _record(lot: Lot, source: Source, tracks: Iterable[Track]) -> None:
    for track in tracks:
        passage = {"first_frame": track.first.frame, "last_frame": track.last.frame, "last_box": track.last.tuber.box}
        clock = {"time": datetime.now(UTC).isoformat(timespec="milliseconds")} if source.live else {}
        lot.add_joined(track.views, track.number or 0, **passage, **clock)


def _draw(rgb: Array, tracks: Sequence[Track], side: int) -> Array:
    """Draw each tuber with its number, and with the figures of the view that decides so far."""
    captions = [caption_of(track.views.deciding.tuber, track.number) for track in tracks]
    return draw_graded(rgb, [track.last.tuber for track in tracks], side, captions)


def _in_words(spells: Sequence[BlindSpell], began: datetime | None) -> Iterator[str]:
    """Give the spells' times by the clock for a live source, and else from the video's start."""

    def at(seconds: float) -> str:
        if began:
            return f"{began + timedelta(seconds=seconds):%H:%M:%S}"
        minutes, rest = divmod(round(seconds, 1), 60)
        return f"{minutes:.0f}:{rest:04.1f}"

    for cause in dict.fromkeys(spell.cause for spell in spells):
        times = [f"from {at(spell.start)} to {at(spell.end)}" for spell in spells if spell.cause == cause]
        yield f"the picture was {cause} {some_of(times)}"


def _cut_short(source: Source, stopped: bool) -> str | None:
    if stopped:
        return None if source.live else f"grading was stopped after {source.read} of {source.length} frames"
    if source.live:
        return f"the source was lost after {source.read} frames"
    return f"the video breaks off after {source.read} of {source.length} frames" if source.ended_early else None
