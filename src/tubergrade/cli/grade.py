"""The `grade` command."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, Literal

from tubergrade.core.errors import TubergradeError
from tubergrade.grading.grader import Grader, ModelCard
from tubergrade.grading.inputs import by_column, by_pattern, find_photos
from tubergrade.grading.lot import REPORT
from tubergrade.grading.photos import grade_photos
from tubergrade.grading.predictions import LABELS, TO_REVIEW, Predictions
from tubergrade.grading.rules import Rules
from tubergrade.grading.video.source import Source, is_video

_INTERRUPTED = 130


def grade(
    place: Path,
    inputs: Sequence[str],
    out: Path,
    model: Path | None = None,
    rules: Path | None = None,
    mm_per_pixel: float | None = None,
    confidence: float | None = None,
    outlines: Literal["network", "matting"] = "network",
    video: bool = False,
    **for_photos: Any,
) -> int:
    folder, own_rules = _model_and_rules(place, model, rules)
    own_rules = own_rules.model_copy(update={"mm_per_pixel": mm_per_pixel or own_rules.mm_per_pixel})
    one_photo = len(inputs) == 1 and not is_video(inputs[0]) and Path(inputs[0]).is_file()
    grader = Grader.load(folder, own_rules, not one_photo, outlines)
    with _stopped_by_signals() as stop:
        if any(map(is_video, inputs)):
            if len(inputs) > 1 or any(for_photos.values()):
                raise TubergradeError("a video is graded on its own, and without --masks, --labels or --group-*")
            lot = _line(grader, inputs[0], out, stop, confidence, video)
        elif video:
            raise TubergradeError("--video needs a video file, a camera or a stream to draw on")
        else:
            lot = _photos(grader, list(map(Path, inputs)), out, stop, confidence, **for_photos)
    line = lot.get("line")
    seen = f"{line['frames']} frames ({line['dropped_frames']} dropped)" if line else f"{lot['photos']} photos"
    grades = ", ".join(f"{row['count']} {name}" for name, row in lot["grades"].items())
    print(f"{lot['tubers']} tubers in {seen}: {grades}. Verdict: {lot['verdict']}; {lot['reason']}.")
    print(f"Report: {(out / REPORT).resolve()}")
    if lot["cut_short"]:
        print(f"tubergrade: {lot['cut_short']}; the report covers the tubers up to there", file=sys.stderr)
        return _INTERRUPTED if stop.is_set() else 1
    return 0 if line or lot["photos"] else 1


def _model_and_rules(place: Path, model: Path | None, changes: Path | None) -> tuple[Path, Rules]:
    if model is None:
        from tubergrade.workspace.champion import champion_folder
        from tubergrade.workspace.workspace import Workspace

        workspace = Workspace.find(place)
        model, rules = champion_folder(workspace), workspace.params().grade
    else:
        rules = ModelCard.read(model).rules
    if changes:
        from tubergrade.workspace.params import read_rules

        rules = read_rules(changes, rules)
    return model, rules


def _line(grader: Grader, given: str, out: Path, stop: Event, confidence: float | None, video: bool) -> dict[str, Any]:
    from tubergrade.grading.video.line import ANNOTATED, grade_line

    if video and Path(given).resolve() == (out / ANNOTATED).resolve():
        raise TubergradeError(f"--video would write over {given}; choose another --out")
    return grade_line(grader, Source(given), out, stop, confidence, video)


def _photos(
    grader: Grader,
    inputs: Sequence[Path],
    out: Path,
    stop: Event,
    confidence: float | None,
    masks: bool = False,
    labels: str | None = None,
    group_pattern: str | None = None,
    group_column: str | None = None,
) -> dict[str, Any]:
    if group_pattern and group_column:
        raise TubergradeError("join a tuber's photos by --group-pattern or by --group-column, not both")
    photos = find_photos(inputs, out / LABELS if (out / TO_REVIEW).exists() else None)
    photos = by_pattern(photos, group_pattern) if group_pattern else photos
    photos = by_column(photos, group_column, inputs) if group_column else photos
    predictions = Predictions(grader, out, labels) if labels else None
    lot = grade_photos(grader, photos, out, stop, confidence, masks, predictions)
    for name, reason in lot["broken_photos"].items():
        print(f"{name}: {reason}", file=sys.stderr)
    if predictions:
        kept = f"; {len(predictions.kept)} photos have a label or a copy there already" if predictions.kept else ""
        print(f"{predictions.write_list()} unverified predictions in {out / LABELS}, ranked in {TO_REVIEW}{kept}.")
    return lot


@contextmanager
def _stopped_by_signals() -> Iterator[Event]:
    """Ctrl-C and SIGTERM let the photo or frame in hand be finished, and the report be written."""
    stop = Event()
    before = {kind: signal.signal(kind, lambda *_: stop.set()) for kind in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
