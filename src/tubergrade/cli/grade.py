"""The `grade` command."""

import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from threading import Event
from typing import Any, Literal

from tubergrade.core.errors import TubergradeError
from tubergrade.core.wording import counted, sentence
from tubergrade.grading.grader import Grader
from tubergrade.grading.grouping import by_column, by_pattern
from tubergrade.grading.inputs import find_inputs
from tubergrade.grading.lot import GradeRequest
from tubergrade.grading.model_folder import names_of_model, read_model_card
from tubergrade.grading.out_folder import ANNOTATED, LABELS, LOT, REPORT, TO_REVIEW
from tubergrade.grading.photos import grade_photos
from tubergrade.grading.predictions import Predictions
from tubergrade.grading.rules import Rules
from tubergrade.grading.summary import LotSummary
from tubergrade.grading.video.source import Source, is_video

_INTERRUPTED = 130
_MOST_LISTED = 50  # of each list on the console


def grade(
    place: Path,
    inputs: Sequence[str],
    out: Path,
    model: Path | None = None,
    rules: Path | None = None,
    mm_per_pixel: float | None = None,
    confidence: float | None = None,
    expect: int | None = None,
    outlines: Literal["network", "matting"] = "network",
    video: bool = False,
    **for_photos: Any,
) -> int:
    folder, rules_in_force = _model_and_rules(place, model, rules)
    if mm_per_pixel:
        rules_in_force = rules_in_force.model_copy(update={"mm_per_pixel": mm_per_pixel})
    one_photo = len(inputs) == 1 and not is_video(inputs[0]) and Path(inputs[0]).is_file()
    grader = Grader.load(folder, rules_in_force, not one_photo, outlines)
    with _stopped_by_signals() as stop:
        request = GradeRequest(grader, out, confidence, expect, stop)
        if any(map(is_video, inputs)):
            if len(inputs) > 1 or any(for_photos.values()):
                raise TubergradeError("a video is graded on its own, and without --masks, --labels or --group-*")
            lot = _line(request, inputs[0], video)
        elif video:
            raise TubergradeError("--video needs a video file, a camera or a stream to draw on")
        else:
            lot = _photos(request, list(map(Path, inputs)), **for_photos)
    _print_unseen(lot)
    _print_verdict(lot)
    print(f"Report: {(out / REPORT).resolve()}")
    if lot.cut_short:
        print(f"tubergrade: {lot.cut_short}; the report covers the tubers up to there", file=sys.stderr)
        return _INTERRUPTED if stop.is_set() else 1
    return 0 if lot.line or lot.photos else 1


def _model_and_rules(place: Path, model: Path | None, changes: Path | None) -> tuple[Path, Rules]:
    if model is None:
        from tubergrade.workspace.champion import champion_folder
        from tubergrade.workspace.rules import rules_for
        from tubergrade.workspace.workspace import Workspace

        workspace = Workspace.find(place)
        model = champion_folder(workspace)
        rules = rules_for(workspace, model)
    else:
        rules = read_model_card(model).rules
    if changes:
        from tubergrade.grading.rules_file import read_rules

        rules = read_rules(changes, rules, *names_of_model(model))
    return model, rules


def _line(request: GradeRequest, given: str, video: bool) -> LotSummary:
    from tubergrade.grading.video.line import grade_line

    if Path(given).resolve() == (request.out / ANNOTATED).resolve():
        raise TubergradeError(f"grading into {request.out} would write over {given}; choose another --out")
    return grade_line(request, Source(given), video)


def _photos(
    request: GradeRequest,
    inputs: Sequence[Path],
    masks: bool = False,
    labels: str | None = None,
    group_pattern: str | None = None,
    group_column: str | None = None,
) -> LotSummary:
    if group_pattern and group_column:
        raise TubergradeError("join a tuber's photos by --group-pattern or by --group-column, not both")
    found = find_inputs(inputs)
    if group_pattern:
        found = replace(found, photos=by_pattern(found.photos, group_pattern))
    if group_column:
        found = replace(found, photos=by_column(found.photos, group_column, inputs))
    predictions = Predictions(request.grader, request.out, labels) if labels else None
    lot = grade_photos(request, found, masks, predictions)
    if predictions:
        written = counted(predictions.write_list(), "unverified prediction")
        kept = ""
        if count := len(predictions.kept):
            kept = f"; {counted(count, 'photo')} {'has' if count == 1 else 'have'} a label or a copy there already"
        print(f"{written} in {request.out / LABELS}, ranked in {TO_REVIEW}{kept}.")
        if labels != "labelme":
            command = shlex.join(["labelImg", str(request.out / LABELS), str(request.out / LABELS / "classes.txt")])
            print(f"Give LabelImg the list of classes, or it will rewrite it: {command}")
    return lot


def _print_unseen(lot: LotSummary) -> None:
    empty = [] if lot.rules.lot.allow_empty_photos else lot.photos_without_tubers
    for unseen in (lot.not_judged, {name: "no tuber was found" for name in empty if name not in lot.not_judged}):
        for name, why in islice(unseen.items(), _MOST_LISTED):
            print(f"{name}: {why}", file=sys.stderr)
        if len(unseen) > _MOST_LISTED:
            print(f"{len(unseen) - _MOST_LISTED:,} more are listed in {LOT}", file=sys.stderr)


def _print_verdict(lot: LotSummary) -> None:
    seen = counted(lot.photos, "photo")
    if lot.line:
        seen = f"{counted(lot.line.frames, 'frame')} ({lot.line.dropped_frames:,} dropped)"
    grades = ", ".join(f"{row.count:,} {grade}" for grade, row in lot.grades.items() if row.interval)
    apart = f"; {lot.foreign:,} foreign, counted apart" if lot.foreign else ""
    print(f"{counted(lot.tubers, 'tuber')} in {seen}: {grades}{apart}. Verdict: {lot.verdict}; {lot.reason}.")
    for caveat in lot.caveats:
        print(f"  {sentence(caveat)}")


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
