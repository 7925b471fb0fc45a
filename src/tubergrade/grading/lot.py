"""A lot's files: each record as it comes, and the report at the end."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from tubergrade.core.files import write_json
from tubergrade.core.geometry import simplify
from tubergrade.grading import records
from tubergrade.grading.grader import Grader
from tubergrade.grading.report import Report
from tubergrade.grading.views import View, Views
from tubergrade.reporting.tables import RowWriter, spreadsheet

TUBERS, RECORDS, LOT, REPORT = "tubers.csv", "tubers.jsonl", "lot.json", "report.html"
_OF_JOINED = ("views", "all_views_ratio", "group", "frame")


@dataclass
class Lot:
    report: Report
    _grader: Grader
    _add_row: RowWriter
    _lines: TextIO

    def add(self, view: View, number: int, **more: Any) -> None:
        record = {"image": view.image, "tuber": number, **records.cells(view.tuber, self._grader)}
        record |= {"views": 1, "all_views_ratio": record["damage_ratio"], "group": None, "frame": view.frame} | more
        self._add_row(map(record.get, _header(self._grader)))
        print(json.dumps(record | {"outline": simplify(view.tuber.outline)}), file=self._lines, flush=True)
        self.report.add(view, number, record["views"])

    def add_joined(self, views: Views, number: int, **more: Any) -> None:
        self.add(
            views.joined(), number, views=views.count, all_views_ratio=records.rounded(views.pooled_ratio, 6), **more
        )


@contextmanager
def open_lot(grader: Grader, out: Path, confidence: float | None) -> Iterator[Lot]:
    """However the grading ends, the report covers the records that were written."""
    out.mkdir(parents=True, exist_ok=True)
    report = Report(grader, confidence)
    with spreadsheet(out / TUBERS, _header(grader)) as add_row, (out / RECORDS).open("w", encoding="utf-8") as lines:
        try:
            yield Lot(report, grader, add_row, lines)
        except BaseException:
            report.cut_short = "grading ended with an error"
            raise
        finally:
            write_json(out / LOT, report.summary())
            report.write(out / REPORT)


def _header(grader: Grader) -> list[str]:
    return ["image", "tuber", *records.columns(grader), *_OF_JOINED]
