"""The times in which a line's camera did not show the belt: its lamp was out, or its picture frozen."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

import cv2
import numpy as np

from tubergrade.core.images import Array
from tubergrade.grading.light import DARK, Light
from tubergrade.grading.summary import BlindSpell

_DIMMED = 1 / 3  # of the light in which tubers were seen
_SPECKS = 0.002  # of a frame's pixels, as a ticking clock covers
_NOISE = 16  # grey levels
# All of these are seconds.
_SHORTEST_DARK = 0.2
_SHORTEST_FREEZE = 0.5
_KEYFRAME = 0.3  # for so long a codec may redraw a frozen picture
_LONGEST_LULL = 2.0  # for so long a bare belt may look frozen, or a stream send nothing


class Change(IntEnum):
    """How a frame differs from the one before it. A working camera always has some noise."""

    NONE = 0
    NOISE = 1
    MOTION = 2

    @classmethod
    def between(cls, earlier: Array | None, later: Array) -> Change:
        """Compare two frames' sampled greys."""
        if earlier is None or earlier.shape != later.shape:
            return cls.MOTION
        difference = cv2.absdiff(earlier, later)
        if np.count_nonzero(difference > _NOISE) > _SPECKS * later.size:
            return cls.MOTION
        return cls.NOISE if np.count_nonzero(difference) > _SPECKS * later.size else cls.NONE


@dataclass
class Footage:
    """A few bytes on each frame, so that a whole shift fits in memory."""

    frame_seconds: float
    seconds: array[float] = field(default_factory=lambda: array("d"))
    shadows: array[int] = field(default_factory=lambda: array("B"))
    highlights: array[int] = field(default_factory=lambda: array("B"))
    changes: array[int] = field(default_factory=lambda: array("B"))
    whole_tubers: array[int] = field(default_factory=lambda: array("B"))

    def add(self, seconds: float, light: Light, change: Change, whole_tuber: bool) -> None:
        self.seconds.append(seconds)
        self.shadows.append(light.shadows)
        self.highlights.append(light.highlights)
        self.changes.append(change)
        self.whole_tubers.append(whole_tuber)


def blind_spells(footage: Footage) -> list[BlindSpell]:
    """List the spells in which tubers may have passed unseen, in order."""
    if not footage.seconds:
        return []
    dark = _dark_frames(footage)
    spells = [*_dark_spells(footage, dark), *_frozen_spells(footage, dark), *_silences(footage)]
    return sorted(spells, key=lambda spell: spell.start)


def _dark_frames(footage: Footage) -> Array:
    shadows, highlights = np.array(footage.shadows), np.array(footage.highlights)
    dark = highlights < DARK
    lit = np.array(footage.whole_tubers, bool) & ~dark
    if not lit.any():
        return dark
    # A dark belt with no tuber on it has lost its highlights too, but not its shadows.
    dimmed_shadows = shadows < _DIMMED * np.percentile(shadows[lit], 75)
    dimmed_highlights = highlights < _DIMMED * np.percentile(highlights[lit], 75)
    return dark | (dimmed_shadows & dimmed_highlights)


def _dark_spells(footage: Footage, dark: Array) -> Iterator[BlindSpell]:
    for first, last in _runs(dark):
        spell = _spell(footage, "dark", first, last)
        if spell.end - spell.start >= _SHORTEST_DARK:
            yield spell


def _frozen_spells(footage: Footage, dark: Array) -> Iterator[BlindSpell]:
    changes = np.array(footage.changes)
    frozen = (changes == Change.NONE) & ~dark
    for first, last in _runs(~frozen):
        brief = footage.seconds[last] - footage.seconds[first] < _KEYFRAME
        between_two = first > 0 and last < len(frozen) - 1
        if brief and between_two and (changes[first : last + 1] == Change.NOISE).all():
            frozen[first : last + 1] = True
    for first, last in _runs(frozen):
        spell = _spell(footage, "frozen", first, last)
        # On a belt that was only bare, the next tuber comes in over the edge.
        hid_tubers = any(footage.whole_tubers[first : last + 2])
        if spell.end - spell.start >= (_SHORTEST_FREEZE if hid_tubers else _LONGEST_LULL):
            yield spell


def _silences(footage: Footage) -> Iterator[BlindSpell]:
    seconds = footage.seconds
    for before in np.flatnonzero(np.diff(seconds) > footage.frame_seconds + _LONGEST_LULL).tolist():
        yield BlindSpell("missing", round(seconds[before], 2), round(seconds[before + 1], 2))


def _spell(footage: Footage, cause: str, first: int, last: int) -> BlindSpell:
    end = footage.seconds[last] + footage.frame_seconds
    return BlindSpell(cause, round(footage.seconds[first], 2), round(end, 2))


def _runs(flags: Array) -> list[tuple[int, int]]:
    """Give the first and the last position of each run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [(first, after - 1) for first, after in zip(edges[::2], edges[1::2], strict=True)]
