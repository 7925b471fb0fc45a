"""A lot while it is graded: its records, written one by one, and its figures so far."""

import json
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from statistics import fmean
from threading import Event
from typing import Any, TextIO

from tubergrade.core.files import write_json
from tubergrade.core.geometry import simplify
from tubergrade.grading.columns import cells_of, columns_of
from tubergrade.grading.gallery import Gallery
from tubergrade.grading.grader import NO_RATIO, Grader
from tubergrade.grading.out_folder import LOT, RECORDS, REPORT, TUBERS
from tubergrade.grading.pictures import Picture
from tubergrade.grading.report import write_report
from tubergrade.grading.rules import GRADES, Grade
from tubergrade.grading.summary import GradeShare, LineSummary, LotSummary, ModelUsed
from tubergrade.grading.verdict import Tally, judge_lot, wilson_interval
from tubergrade.grading.views import View, Views
from tubergrade.reporting.tables import RowWriter, spreadsheet

_OF_JOINED = ("views", "all_views_ratio", "group", "frame")


@dataclass(frozen=True)
class GradeRequest:
    """What one run of `grade` is asked for, whether of photos or of a line."""

    grader: Grader
    out: Path
    confidence: float | None = None
    expected: int | None = None  # the user's own count of tubers
    stop: Event = field(default_factory=Event)  # setting it ends the run with a whole report


class Lot:
    def __init__(self, request: GradeRequest, name: str, add_row: RowWriter, lines: TextIO) -> None:
        self.began = datetime.now().astimezone()
        self.tally = Tally(expected=request.expected)
        self.photos = 0
        self.photos_without_tubers: list[str] = []
        self.broken_photos: dict[str, str] = {}
        self.pictures: list[Picture] = []
        self.cut_short: str | None = None
        self.renamed_masks: dict[str, str] | None = None
        self.line: LineSummary | None = None
        self._request, self._name = request, name
        self._add_row, self._lines = add_row, lines
        self._columns, self._header = columns_of(request.grader), _header(request.grader)
        self._classes: Counter[str] = Counter()
        self._ratios, self._lengths = array("d"), array("d")
        self._gallery = Gallery(len(request.grader.classes))

    def add(self, view: View, number: int, **more: Any) -> None:
        """Record one tuber. `more` adds to its record, or replaces what one view would give."""
        tuber = view.tuber
        record = {"image": view.image, "tuber": number, **cells_of(tuber, self._columns)}
        record |= {"views": 1, "all_views_ratio": record["damage_ratio"], "group": None, "frame": view.frame} | more
        self._add_row(map(record.get, self._header))
        print(json.dumps(record | {"outline": simplify(tuber.outline)}), file=self._lines, flush=True)

        self.tally.add(tuber.grade, doubted=tuber.review is not None)
        self._classes[tuber.label] += 1
        self._gallery.add(view, number, more.get("views", 1))
        if tuber.grade == "foreign":
            return
        if tuber.damage_ratio is not None:
            self._ratios.append(tuber.damage_ratio)
        self._lengths.append(tuber.length_px * (self._request.grader.card.rules.mm_per_pixel or 1))

    def add_joined(self, views: Views, number: int, **more: Any) -> None:
        pooled = views.pooled_ratio
        self.add(views.joined(), number, views=views.count, all_views_ratio=pooled and round(pooled, 6), **more)

    def cut(self, why: str) -> None:
        """Note that the rest of the lot will not be seen."""
        self.cut_short = why
        self.tally.gaps.insert(0, f"this covers only a part of the lot: {why}")

    def summary(self) -> LotSummary:
        grader, confidence = self._request.grader, self._request.confidence
        card, possible = grader.card, grader.possible_grades
        verdict = judge_lot(card.rules.lot, self.tally, possible)
        threshold = grader.detector.card.confidence if confidence is None else confidence
        return LotSummary(
            lot=self._name,
            date=self.began.isoformat(timespec="seconds"),
            verdict=verdict.grade,
            reason=verdict.reason,
            caveats=verdict.caveats,
            cut_short=self.cut_short,
            photos=self.photos,
            tubers=self.tally.grades.total(),
            foreign=self.tally.foreign if "foreign" in possible else None,
            expected=self.tally.expected,
            need_a_look=self.tally.doubted.total(),
            grades={grade: self._share(grade, grade in possible) for grade in GRADES},
            classes={name: self._classes[name] for name in grader.classes},
            mean_damage_ratio=round(fmean(self._ratios), 6) if self._ratios else None,
            note=None if grader.defects else NO_RATIO,
            photos_without_tubers=self.photos_without_tubers,
            broken_photos=self.broken_photos,
            not_judged=self.tally.not_judged,
            model=ModelUsed(card.version, card.dataset, threshold),
            rules=card.rules,
            renamed_masks=self.renamed_masks,
            line=self.line,
        )

    def write(self) -> None:
        summary, out = self.summary(), self._request.out
        write_json(out / LOT, summary.as_json())
        defects = self._request.grader.defects
        write_report(out / REPORT, summary, defects, self._gallery, self.pictures, self._ratios, self._lengths)

    def _share(self, grade: Grade, possible: bool) -> GradeShare:
        count, total = self.tally.grades[grade], self.tally.grades.total()
        interval = wilson_interval(count, total) if possible or count else None
        return GradeShare(count, count / max(total, 1), interval)


@contextmanager
def open_lot(request: GradeRequest, name: str) -> Iterator[Lot]:
    """Begin a lot in a folder that has been claimed. However grading ends, the report covers what was recorded."""
    table = spreadsheet(request.out / TUBERS, _header(request.grader))
    with table as add_row, (request.out / RECORDS).open("w", encoding="utf-8") as lines:
        lot = Lot(request, name, add_row, lines)
        try:
            yield lot
        except BaseException:
            lot.cut("grading ended with an error")
            raise
        finally:
            lot.write()


def _header(grader: Grader) -> list[str]:
    return ["image", "tuber", *(column.name for column in columns_of(grader)), *_OF_JOINED]
