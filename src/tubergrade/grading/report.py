"""A lot's figures, gathered tuber by tuber, and the page that shows them."""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from tubergrade.core.geometry import rescale
from tubergrade.core.images import Array, size_of
from tubergrade.grading.grader import NO_RATIO, GradedTuber, Grader
from tubergrade.grading.rules import GRADES
from tubergrade.grading.views import THUMBNAIL, View
from tubergrade.inference.segmenter import paint
from tubergrade.reporting.drawing import Colour, Mark, colour_of, data_url, draw
from tubergrade.reporting.pages import histogram, write_page

SHOWN_WHOLE = 6  # photos or frames
_COLOURS: dict[str, Colour] = dict(
    zip(GRADES, [(22, 140, 70), (40, 110, 210), (200, 120, 0), (205, 40, 45)], strict=True)
)
_SHOWN = 600  # tubers of each grade, shared among the classes, so that the page stays quick
_Z = 1.96


def draw_graded(
    rgb: Array, tubers: Sequence[GradedTuber], side: int, captions: Sequence[tuple[str, GradedTuber]] = ()
) -> Array:
    """`captions` give each tuber a name, and another view whose grade and figures are shown."""
    marks = []
    for tuber, (name, shown) in zip(tubers, captions or [("", tuber) for tuber in tubers], strict=True):
        text = f"{name} {shown.label}" + ("" if shown.damage_ratio is None else f" {shown.damage_ratio:.1%}")
        marks.append(Mark(tuber.box, text.strip(), _COLOURS[shown.grade], tuber.outline))
    return draw(rgb, side, marks, paint([tuber.surface for tuber in tubers], size_of(rgb)))


def _card(view: View, number: int, views: int) -> dict[str, Any]:
    tuber, (x, y, *_) = view.tuber, view.tuber.surface.window
    scale = view.thumbnail.shape[1] / tuber.surface.marks.shape[1]
    outline = rescale(tuber.outline, (scale, scale), (-x * scale, -y * scale))
    picture = draw(
        view.thumbnail, THUMBNAIL, [Mark(colour=_COLOURS[tuber.grade], outline=outline)], tuber.surface.marks
    )
    return {
        **{key: getattr(tuber, key) for key in ("label", "grade", "damage_ratio", "review")},
        **{"photo": view.image, "frame": view.frame, "number": number, "views": views},
        "picture": data_url(picture),
        "reason": tuber.reason.removesuffix(f"; {NO_RATIO}"),
    }


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    if not total:
        return 0, 1
    middle, spread = count + _Z**2 / 2, _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0, round((middle - spread) / (total + _Z**2), 4)), round((middle + spread) / (total + _Z**2), 4)


class Report:
    def __init__(self, grader: Grader, confidence: float | None) -> None:
        self._grader, self._rules = grader, grader.card.rules
        self._confidence = grader.detector.card.confidence if confidence is None else confidence
        self.photos = 0
        self.pictures: dict[str, Array] = {}
        self.cut_short: str | None = None  # why it covers only a part of the lot
        self.doubt: str | None = None  # why the lot cannot pass
        self.more: dict[str, Any] = {}  # for lot.json
        self._broken: dict[str, str] = {}
        self._empty: list[str] = []
        self._grades: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()
        self._ratios, self._lengths = array("d"), array("d")
        self._worst: dict[tuple[str, str], list[tuple[Any, ...]]] = defaultdict(list)

    def add_photo(self, name: str, tubers: int, picture: Array | None, fault: str | None) -> None:
        if fault:
            self._broken[name] = fault
            return
        self.photos += 1
        self._empty += [] if tubers else [name]
        self.pictures |= {} if picture is None else {name: picture}

    def add(self, view: View, number: int, views: int) -> None:
        tuber = view.tuber
        self._grades[tuber.grade] += 1
        self._classes[tuber.label] += 1
        self._ratios.extend([] if tuber.damage_ratio is None else [tuber.damage_ratio])
        self._lengths.append(tuber.length_px * (self._rules.mm_per_pixel or 1))
        worst, rank = self._worst[tuber.grade, tuber.label], (view.severity, -len(self._lengths))
        if len(worst) < max(20, _SHOWN // len(self._grader.classes)):
            heapq.heappush(worst, (rank, _card(view, number, views)))
        elif rank > worst[0][0]:
            heapq.heapreplace(worst, (rank, _card(view, number, views)))

    def summary(self) -> dict[str, Any]:
        total, card = self._grades.total(), self._grader.card
        verdict, reason = self._verdict()
        return {
            "verdict": verdict,
            "reason": reason,
            "cut_short": self.cut_short,
            "photos": self.photos,
            "tubers": total,
            "grades": {
                grade: {"count": count, "share": count / max(total, 1), "interval": wilson_interval(count, total)}
                for grade, count in ((grade, self._grades[grade]) for grade in GRADES)
            },
            "classes": {name: self._classes[name] for name in self._grader.classes},
            "mean_damage_ratio": round(fmean(self._ratios), 6) if self._ratios else None,
            "note": None if self._grader.defects else NO_RATIO,
            "photos_without_tubers": self._empty,
            "broken_photos": self._broken,
            "model": {"version": card.version, "dataset": card.dataset, "confidence": self._confidence},
            "rules": self._rules.model_dump(),
            **self.more,
        }

    def _verdict(self) -> tuple[str, str]:
        total, lot = self._grades.total(), self._rules.lot
        if not total:
            return "review", self.doubt or "no tuber was found"
        _, review, downgrade, reject = (self._grades[grade] / total for grade in GRADES)
        if reject > lot.reject:
            return "reject", f"{reject:.1%} of the tubers are rejects, limit {100 * lot.reject:g}%"
        if downgrade > lot.downgrade:
            return "downgrade", f"{downgrade:.1%} of the tubers are downgraded, limit {100 * lot.downgrade:g}%"
        if downgrade + review > lot.downgrade:
            return "review", f"{review:.1%} of the tubers need a look, enough to change the verdict"
        if doubt := self.doubt or self.cut_short:
            return "review", doubt
        return "pass", "downgrades and rejects are within their limits"

    def write(self, path: Path) -> None:
        write_page(
            path,
            lot=self.summary(),
            colours=_COLOURS,
            defects={kind: colour_of(position) for position, kind in enumerate(self._grader.defects)},
            damage=histogram([100 * ratio for ratio in self._ratios]),
            lengths=histogram(self._lengths, start=0.9 * min(self._lengths, default=0)),
            pictures={name: data_url(picture) for name, picture in self.pictures.items()},
            gallery=[
                card for _, card in sorted((entry for own in self._worst.values() for entry in own), reverse=True)
            ],
        )
