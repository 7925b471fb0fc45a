"""A lot's figures, gathered photo by photo, and the page that shows them."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from tubergrade.drawing import Colour, Mark, colour_of, data_url, draw
from tubergrade.geometry import crop, rescale
from tubergrade.grading.grader import NO_RATIO, GradedTuber, Grader
from tubergrade.grading.rules import GRADES
from tubergrade.grading.surveyor import paint
from tubergrade.images import Array, size_of
from tubergrade.pages import histogram, write_page

_COLOURS: dict[str, Colour] = dict(
    zip(GRADES, [(22, 140, 70), (40, 110, 210), (200, 120, 0), (205, 40, 45)], strict=True)
)
_SHOWN = 250  # tubers of each grade, so that the page stays quick
_Z = 1.96


@dataclass(frozen=True)
class Graded:
    tubers: list[GradedTuber]
    crops: list[str]  # a picture of each
    picture: str | None  # of the whole photo


def draw_graded(rgb: Array, tubers: Sequence[GradedTuber], side: int) -> Array:
    marks = [
        Mark(
            t.box,
            t.label if t.damage_ratio is None else f"{t.label} {t.damage_ratio:.1%}",
            _COLOURS[t.grade],
            t.outline,
        )
        for t in tubers
    ]
    return draw(rgb, side, marks, paint([tuber.surface for tuber in tubers], size_of(rgb)))


def illustrate(rgb: Array, tubers: list[GradedTuber], whole: bool) -> Graded:
    crops = []
    for tuber in tubers:
        window = tuber.surface.window
        mark = Mark(colour=_COLOURS[tuber.grade], outline=rescale(tuber.outline, (1, 1), (-window[0], -window[1])))
        crops.append(data_url(draw(crop(rgb, window), 160, [mark], tuber.surface.marks)))
    return Graded(tubers, crops, data_url(draw_graded(rgb, tubers, 640)) if whole else None)


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    if not total:
        return 0, 1
    middle, spread = count + _Z**2 / 2, _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0, round((middle - spread) / (total + _Z**2), 4)), round((middle + spread) / (total + _Z**2), 4)


class Report:
    def __init__(self, grader: Grader, confidence: float | None) -> None:
        self._grader, self._rules = grader, grader.card.rules
        self._confidence = grader.finder.card.confidence if confidence is None else confidence
        self.broken: dict[str, str] = {}
        self._empty: list[str] = []
        self._photos = 0
        self._grades: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()
        self._ratios: list[float] = []
        self._lengths: list[float] = []
        self._pictures: dict[str, str] = {}
        self._worst: dict[str, list[tuple[float, int, dict[str, Any]]]] = {grade: [] for grade in GRADES}

    def add(self, name: str, graded: Graded) -> None:
        self._photos += 1
        self._empty += [] if graded.tubers else [name]
        self._pictures |= {name: graded.picture} if graded.picture else {}
        for number, (tuber, picture) in enumerate(zip(graded.tubers, graded.crops, strict=True), 1):
            self._grades[tuber.grade] += 1
            self._classes[tuber.label] += 1
            self._ratios += [] if tuber.damage_ratio is None else [tuber.damage_ratio]
            self._lengths.append(tuber.length_px * (self._rules.mm_per_pixel or 1))
            card = {"photo": name, "number": number, "picture": picture}
            card |= {key: getattr(tuber, key) for key in ("label", "grade", "damage_ratio", "confidence")}
            card["reason"] = tuber.reason.removesuffix(f"; {NO_RATIO}")
            badness = tuber.confidence if tuber.damage_ratio is None else tuber.damage_ratio
            heapq.heappush(self._worst[tuber.grade], (badness, -len(self._lengths), card))
            if len(self._worst[tuber.grade]) > _SHOWN:
                heapq.heappop(self._worst[tuber.grade])

    def summary(self) -> dict[str, Any]:
        total, card = self._grades.total(), self._grader.card
        verdict, reason = self._verdict()
        return {
            "verdict": verdict,
            "reason": reason,
            "photos": self._photos,
            "tubers": total,
            "grades": {
                grade: {"count": count, "share": count / max(total, 1), "interval": wilson_interval(count, total)}
                for grade, count in ((grade, self._grades[grade]) for grade in GRADES)
            },
            "classes": {name: self._classes[name] for name in self._grader.classes},
            "mean_damage_ratio": round(fmean(self._ratios), 6) if self._ratios else None,
            "note": None if self._grader.defects else NO_RATIO,
            "photos_without_tubers": self._empty,
            "broken_photos": self.broken,
            "model": {"version": card.version, "dataset": card.dataset, "confidence": self._confidence},
            "rules": self._rules.model_dump(),
        }

    def _verdict(self) -> tuple[str, str]:
        total, lot = self._grades.total(), self._rules.lot
        if not total:
            return "review", "no tuber was found"
        _, review, downgrade, reject = (self._grades[grade] / total for grade in GRADES)
        if reject > lot.reject:
            return "reject", f"{reject:.1%} of the tubers are rejects, limit {100 * lot.reject:g}%"
        if downgrade > lot.downgrade:
            return "downgrade", f"{downgrade:.1%} of the tubers are downgraded, limit {100 * lot.downgrade:g}%"
        if downgrade + review > lot.downgrade:
            return "review", f"{review:.1%} of the tubers need a look, enough to change the verdict"
        return "pass", "downgrades and rejects are within their limits"

    def write(self, path: Path) -> None:
        write_page(
            path,
            lot=self.summary(),
            colours=_COLOURS,
            defects={kind: colour_of(position) for position, kind in enumerate(self._grader.defects)},
            damage=histogram([100 * ratio for ratio in self._ratios]),
            lengths=histogram(self._lengths),
            pictures=self._pictures,
            gallery=[card for grade in reversed(GRADES) for *_, card in sorted(self._worst[grade], reverse=True)],
        )
