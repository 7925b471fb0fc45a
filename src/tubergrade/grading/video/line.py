"""Grade a running line: one record for each tuber, written as it leaves the frame."""

from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import Any

import cv2
from tqdm import tqdm

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array, size_of
from tubergrade.core.parallel import each
from tubergrade.grading.grader import Grader
from tubergrade.grading.lot import RECORDS, Lot, open_lot
from tubergrade.grading.report import SHOWN_WHOLE, draw_graded
from tubergrade.grading.video.source import Recorder, Source
from tubergrade.grading.video.tracker import Belt, Track
from tubergrade.grading.views import View

ANNOTATED = "annotated.mp4"
_MOST_STRAY = 0.2  # of all whole views
_PICTURE_EVERY = 50  # frames, for the report


def grade_line(
    grader: Grader, source: Source, out: Path, stop: Event, confidence: float | None = None, annotate: bool = False
) -> dict[str, Any]:
    """Write the lot's files, and return what `lot.json` holds. Setting `stop` ends it with a whole report."""
    if source.live and (out / RECORDS).exists():
        raise TubergradeError(f"{out} holds an earlier run's records, which cannot be made again; choose another --out")

    def grade(frame: tuple[int, Array]) -> tuple[int, Array, list[View]]:
        number, rgb = frame[0], cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)
        return number, rgb, [View.of(tuber, rgb, source.name, number) for tuber in grader.grade(rgb, confidence)]

    grader.warm_up(source.size)
    belt, graded, picture_due = Belt(), 0, 0
    with open_lot(grader, out, confidence) as lot, closing(Recorder(out / ANNOTATED, source.rate)) as recorder:
        results, pictures = each(grade, source.frames(stop)), lot.report.pictures
        for number, rgb, views in tqdm(results, "grade", source.length or None, False, unit=" frames", disable=None):
            tracks, graded = belt.follow(number, size_of(rgb), views), graded + 1
            _record(lot, source, belt.gone(number, size_of(rgb)))
            if annotate:
                recorder.add(_draw(rgb, tracks, min(max(size_of(rgb)), 1280)))
            if number >= picture_due and len(pictures) < SHOWN_WHOLE and any(track.number for track in tracks):
                pictures[f"frame {number}"], picture_due = _draw(rgb, tracks, 640), number + _PICTURE_EVERY
        _record(lot, source, belt.rest())
        counts = {"frames": graded, "dropped_frames": source.dropped, "stray_views": belt.stray_views}
        lot.report.more["line"] = {"source": source.name, "live": source.live, **counts}
        lot.report.cut_short = _cut_short(source, stop)
        if belt.stray_views > _MOST_STRAY * belt.whole_views:
            lot.report.doubt = "many tubers could not be followed; slow the belt, or raise the frame rate"
    return lot.report.summary()


def _record(lot: Lot, source: Source, tracks: Iterable[Track]) -> None:
    for track in tracks:
        passage = {"first_frame": track.first.frame, "last_frame": track.last.frame, "last_box": track.last.tuber.box}
        time = {"time": datetime.now(UTC).isoformat(timespec="milliseconds")} if source.live else {}
        lot.add_joined(track.views, track.number or 0, **passage, **time)


def _draw(rgb: Array, tracks: list[Track], side: int) -> Array:
    """With each tuber's number, and the view that decides so far."""
    captions = [(f"#{track.number}" if track.number else "", track.views.deciding.tuber) for track in tracks]
    return draw_graded(rgb, [track.last.tuber for track in tracks], side, captions)


def _cut_short(source: Source, stop: Event) -> str | None:
    if stop.is_set():
        return None if source.live else f"grading was stopped after {source.read} of {source.length} frames"
    if source.live:
        return f"the source was lost after {source.read} frames"
    return f"the video breaks off after {source.read} of {source.length} frames" if source.ended_early else None
