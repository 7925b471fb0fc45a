"""Several views of one tuber, joined into one."""

import heapq
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from tubergrade.core.geometry import crop
from tubergrade.core.images import Array, shrink
from tubergrade.grading.grader import GradedTuber
from tubergrade.grading.rules import BY_SEVERITY

_THUMBNAIL = 288  # pixels
_SIZED = 64  # the latest views, whose median gives the size
_VIEWS_PER_WITNESS = 5
_EITHER = "it is a tuber in some views, and foreign matter in others"


@dataclass(frozen=True)
class View:
    """A tuber in one photo or frame."""

    tuber: GradedTuber
    image: str
    thumbnail: Array  # of its mask's window
    frame: int | None = None
    faint: bool = False  # whether it scored too low to be taken for a tuber

    @classmethod
    def of(cls, tuber: GradedTuber, rgb: Array, image: str, frame: int | None = None, faint: bool = False) -> View:
        return cls(tuber, image, shrink(crop(rgb, tuber.mask.window), _THUMBNAIL).copy(), frame, faint)

    @property
    def is_whole(self) -> bool:
        """Whether it surely shows a tuber, and all of its outline."""
        return not (self.tuber.cut or self.faint)

    @property
    def severity(self) -> tuple[int, float]:
        tuber = self.tuber
        within_grade = tuber.confidence if tuber.damage_ratio is None else tuber.damage_ratio
        return BY_SEVERITY.index(tuber.grade), within_grade


class Views:
    """It holds only the worst few, so a tuber may stay in sight for ever.

    The worst view decides. With `witnesses`, up to that many must be as bad, so that one stray frame does not.
    """

    def __init__(self, witnesses: int = 1) -> None:
        self.count, self._witnesses = 0, witnesses
        self._worst: list[View] = []
        self._sizes: deque[tuple[float, float]] = deque(maxlen=_SIZED)
        self._area = self._defect = self._as_a_tuber = 0

    def add(self, view: View) -> None:
        self.count += 1
        self._worst = heapq.nlargest(self._witnesses, [*self._worst, view], key=lambda seen: seen.severity)
        self._sizes.append((view.tuber.length_px, view.tuber.width_px))
        self._as_a_tuber += view.tuber.grade != "foreign"
        self._area += view.tuber.area_px
        self._defect += view.tuber.defect_px or 0

    @property
    def deciding(self) -> View:
        witnesses = self._worst[: max(1, self.count // _VIEWS_PER_WITNESS)]
        view = witnesses[-1]
        if view.tuber.grade == "foreign" and self._as_a_tuber >= len(witnesses):
            return replace(view, tuber=replace(view.tuber, grade="review", reason=_EITHER, review=_EITHER))
        return view

    @property
    def pooled_ratio(self) -> float | None:
        """Defect pixels over the tuber's pixels, in all views together."""
        return None if self.deciding.tuber.damage_ratio is None else self._defect / self._area

    def joined(self) -> View:
        length, width = np.median(self._sizes, 0).tolist()
        return replace(self.deciding, tuber=replace(self.deciding.tuber, length_px=length, width_px=width))
