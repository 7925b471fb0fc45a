"""Following and joining, on boxes whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.grading.grader import GradedTuber, cut_sides
from tubergrade.grading.video.tracker import Belt
from tubergrade.grading.views import View, Views

SIZE = (640, 480)


def view(box=(0, 0, 9, 9), frame=0, name="", grade="pass", ratio=0.0):
    x0, y0, x1, y1 = np.clip(box, 0, SIZE * 2).tolist()
    measures = {"area_px": 100, "defect_px": round(100 * ratio), "damage_ratio": ratio, "shares": {}}
    judged = {"grade": grade, "reason": "", "review": None, "cut": x0 == 0 or x1 == SIZE[0]}
    sizes = {"length_px": y1 - y0, "width_px": x1 - x0, "outline": (), "mask": None}
    return View(GradedTuber((x0, y0, x1, y1), name, 0.9, **measures, **judged, **sizes), "", None, frame)


def follow(frames):
    belt, left = Belt(), []
    for number, views in frames:
        belt.follow(number, SIZE, views)
        left += [(number, track) for track in belt.gone(number, SIZE)]
    return belt, left


@given(st.integers(0, 999), st.integers(4, 30), st.sampled_from([1, -1]), st.floats(0, 0.3), st.floats(0, 0.1))
def test_each_tuber_gets_one_record_as_it_leaves(seed, speed, way, dropped, missed):
    """They touch, frames are dropped once the speed is known, and the detector misses some."""
    rng, starts = np.random.default_rng(seed), {f"{n}": (-100 - 100 * (n // 2), 50 + n % 2 * 200) for n in range(16)}

    def seen(frame):
        for name, (x, y) in starts.items():
            x = x + speed * frame if way > 0 else SIZE[0] - 100 - x - speed * frame
            if -75 < x < SIZE[0] - 25 and rng.random() >= missed:
                yield view(np.array([x, y, x + 100, y + 140]) + rng.normal(0, 2, 4), frame, name)

    _, left = follow((n, list(seen(n))) for n in range(1800 // speed) if n < 16 or rng.random() >= dropped)
    assert sorted(track.number for _, track in left) == list(range(1, 17))
    assert sorted(track.first.tuber.label for _, track in left) == sorted(starts)
    assert all(track.first.tuber.label == track.last.tuber.label for _, track in left)
    assert all(not track.views.deciding.tuber.cut and track.unseen <= 4 + 100 / speed for _, track in left)


def test_a_flicker_or_a_second_box_is_no_tuber_and_a_stopped_belt_holds_one():
    frames = [(n, [view((200, 50, 300, 190), n), view((220, 60, 310, 150), n)]) for n in range(200)]
    frames[5][1].append(view((400, 300, 450, 350), 5))
    belt, left = follow(frames)
    assert not left and belt.stray_views == 1
    assert [track.views.count for track in belt.rest()] == [200]


def test_a_faint_thing_gets_a_record_if_it_rides_the_belt():
    def faint(box, frame, name):
        return replace(view(box, frame, name, "review"), faint=True)

    def seen(frame):
        x = 20 + 10 * frame
        yield faint((300, 380, 400, 470), frame, "bolt")
        if x < 520:
            tuber = (x, 20, x + 100, 140)
            yield faint(tuber, frame, "tuber") if frame % 4 == 3 else view(tuber, frame, "tuber")
            yield faint((x, 200, x + 100, 320), frame, "thing")

    _, left = follow((frame, list(seen(frame))) for frame in range(100))
    deciding = [track.views.deciding.tuber for _, track in left]
    assert sorted((tuber.label, tuber.grade) for tuber in deciding) == [("thing", "review"), ("tuber", "pass")]


@pytest.mark.parametrize(
    ("witnesses", "sound", "grade"), [(1, 0, "foreign"), (1, 1, "review"), (3, 2, "foreign"), (3, 3, "review")]
)
def test_a_thing_that_is_a_tuber_in_some_views_is_not_set_apart(witnesses, sound, grade):
    views = Views(witnesses)
    for number in range(20):
        views.add(view(grade="pass" if number < sound else "foreign"))
    assert views.joined().tuber.grade == grade


def test_a_panorama_cuts_only_what_lies_at_its_edge():
    assert cut_sides((5, 30, 300, 2370), (19200, 2400)) == [True, False, False, False]


def test_one_stray_frame_does_not_decide_but_one_photo_does():
    def joined(witnesses, bad):
        views = Views(witnesses)
        for number in range(20):
            views.add(view(grade="reject", ratio=0.2 + number / 100) if number < bad else view())
        return views.joined().tuber.grade, views.joined().tuber.damage_ratio, views.pooled_ratio

    assert joined(3, 2)[:2] == ("pass", 0)
    assert joined(3, 3)[:2] == ("reject", 0.2)
    assert joined(1, 1) == ("reject", 0.2, 0.01)
