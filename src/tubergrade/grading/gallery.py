"""The tubers that a report shows: the worst as cards, and every other reject or doubted tuber as a row."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tubergrade.core.images import Array, Size, resize_mask, size_of
from tubergrade.core.samples import FIRST_DEFECT, SOUND
from tubergrade.grading.grader import NO_RATIO
from tubergrade.grading.rules import Grade
from tubergrade.grading.views import View
from tubergrade.reporting.drawing import data_url

_CARDS = 300  # of each grade, shared among the classes, so that the page stays quick
_LEAST_CARDS = 20  # of each grade and class


@dataclass(frozen=True)
class Crop:
    """A tuber's picture, and the SVG paths that the page lays over it."""

    url: str
    size: Size
    outline: str
    defects: dict[int, str]  # by the kind's position


@dataclass(frozen=True)
class Entry:
    rank: tuple[int, float, int]  # the worst is the highest
    photo: str
    frame: int | None
    number: int
    views: int
    label: str
    grade: Grade
    damage_ratio: float | None
    reason: str
    review: str | None
    crop: Crop | None = None

    @property
    def must_be_listed(self) -> bool:
        return self.grade == "reject" or self.review is not None

    def __lt__(self, other: Entry) -> bool:
        return self.rank < other.rank


class Gallery:
    def __init__(self, classes: int) -> None:
        self._most = max(_LEAST_CARDS, _CARDS // classes)
        self._cards: dict[tuple[Grade, str], list[Entry]] = defaultdict(list)
        self._rows: list[Entry] = []
        self._count = 0

    @property
    def cards(self) -> list[Entry]:
        return sorted((card for heap in self._cards.values() for card in heap), reverse=True)

    @property
    def rows(self) -> list[Entry]:
        return sorted(self._rows, reverse=True)

    def add(self, view: View, number: int, views: int) -> None:
        self._count += 1
        tuber = view.tuber
        entry = Entry(
            rank=(*view.severity, -self._count),
            photo=view.image,
            frame=view.frame,
            number=number,
            views=views,
            label=tuber.label,
            grade=tuber.grade,
            damage_ratio=tuber.damage_ratio,
            reason=tuber.reason.removesuffix(f"; {NO_RATIO}"),
            review=tuber.review,
        )
        heap = self._cards[tuber.grade, tuber.label]
        if len(heap) < self._most:
            heapq.heappush(heap, replace(entry, crop=_crop_of(view)))
            return
        if heap[0] < entry:
            entry = heapq.heapreplace(heap, replace(entry, crop=_crop_of(view)))
        if entry.must_be_listed:
            self._rows.append(replace(entry, crop=None))


def _crop_of(view: View) -> Crop:
    size = size_of(view.thumbnail)
    marks = resize_mask(view.tuber.mask.marks, size)
    values = range(FIRST_DEFECT, int(marks.max()) + 1)
    defects = {value - FIRST_DEFECT: path for value in values if (path := _path_around(marks == value))}
    return Crop(data_url(view.thumbnail), size, _path_around(marks >= SOUND), defects)


def _path_around(region: Array) -> str:
    edges, _ = cv2.findContours(region.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    corners = (cv2.approxPolyDP(edge, 0.7, True).ravel().tolist() for edge in edges)
    return "".join(f"M{' '.join(map(str, points))}Z" for points in corners)
