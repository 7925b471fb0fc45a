"""The spells in which a line's camera showed nothing."""

import numpy as np
import pytest

from tubergrade.grading.light import Light
from tubergrade.grading.video.blindness import Change, Footage, blind_spells

LIT, BARE = Light(60, 200), Light(60, 70)
RUNNING = (LIT, Change.MOTION, True)
FROZEN = (LIT, Change.NONE, True)


def spells(*stretches):
    """Each stretch is a number of frames, at 25 a second, and what they are like."""
    footage = Footage(0.04)
    for frames, like in stretches:
        for _ in range(frames):
            footage.add(0.04 * len(footage.seconds), *like)
    return [(spell.cause, spell.start, spell.end) for spell in blind_spells(footage)]


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ([(50, RUNNING)], []),
        ([(50, (Light(0, 3), Change.NONE, False))], [("dark", 2, 4)]),
        ([(50, (Light(10, 40), Change.NOISE, False))], [("dark", 2, 4)]),
        ([(1, (Light(0, 3), Change.MOTION, False))], []),
        ([(500, (BARE, Change.NOISE, False))], []),
        ([(500, (LIT, Change.NOISE, True))], []),
        ([(50, FROZEN)], [("frozen", 2, 4)]),
        ([(8, FROZEN), (2, (LIT, Change.NOISE, True))] * 5 + [(25, FROZEN)], [("frozen", 2, 5)]),
        ([(2, FROZEN), (1, RUNNING)] * 30, []),
        ([(25, (BARE, Change.NONE, False)), (3, (BARE, Change.MOTION, False))], []),
        ([(25, (BARE, Change.NONE, False))], [("frozen", 2, 3)]),
        ([(75, (BARE, Change.NONE, False)), (3, (BARE, Change.MOTION, False))], [("frozen", 2, 5)]),
    ],
)
def test_spells(middle, expected):
    assert spells((50, RUNNING), *middle, (50, RUNNING)) == expected


def test_a_stream_that_sends_nothing_for_a_while():
    footage = Footage(0.04)
    for seconds in (0, 0.04, 5, 5.04):
        footage.add(seconds, *RUNNING)
    assert [(spell.cause, spell.start, spell.end) for spell in blind_spells(footage)] == [("missing", 0.04, 5)]


def test_changes_between_frames():
    rng = np.random.default_rng(0)
    frame = rng.integers(20, 200, (72, 128), np.uint8)
    others = (frame.copy(), frame + rng.integers(0, 3, frame.shape, np.uint8), np.roll(frame, 3, 1))
    assert [Change.between(frame, other) for other in others] == [Change.NONE, Change.NOISE, Change.MOTION]
