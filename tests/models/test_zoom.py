"""Choosing the scale, with a stand-in for the network that sees what a real one would."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.inference.candidates import Candidates
from tubergrade.inference.zoom import side_for, without_groups, zoom_in


def zoomed(boxes, photo_side=4000, ghosts=None, search=True):
    """It sees tubers of 8 to 256 pixels, and at each side that `ghosts` names, also those false boxes."""
    sides = []

    def look(side):
        sides.append(side)
        seen = [box for box in boxes if 8 <= (box[2] - box[0]) * side / photo_side <= 256]
        seen += (ghosts or {}).get(side, [])
        return Candidates(np.reshape(seen, (-1, 4)).astype(float), np.full((len(seen), 1), 0.9))

    found = zoom_in(look, 256, photo_side, search).merged(0.5)
    return sorted(map(tuple, found.boxes.round().astype(int).tolist())), sides


def row(length, count, y=0):
    return [(x * (length + 5), y, x * (length + 5) + length, y + length) for x in range(count)]


@pytest.mark.parametrize(
    ("boxes", "photo_side", "sides"),
    [
        (row(900, 3), 4000, [256]),
        (row(300, 9), 4000, [256, 512]),
        (row(150, 9), 4000, [256, 512, 1024]),
        (row(60, 9), 4000, [256, 512, 1024, 2048]),
        ([], 4000, [256, 512, 1024]),
        (row(14, 9), 400, [256, 512]),
    ],
)
def test_it_looks_closer_only_while_that_can_help(boxes, photo_side, sides):
    assert zoomed(boxes, photo_side) == (boxes, sides)
    if boxes:
        assert side_for(boxes[0][2], 256, photo_side) == sides[-1]


def test_an_empty_frame_is_not_searched_once_the_scale_is_known():
    assert zoomed([], search=False) == ([], [256])


@given(st.integers(1100, 3000), st.integers(130, 400), st.integers(1, 8))
def test_large_and_small_tubers_in_one_photo_are_each_found_once(large, small, count):
    boxes = row(large, 1) + row(small, count, y=3500)
    assert zoomed(boxes)[0] == sorted(boxes)


def test_a_spot_on_a_large_tuber_is_no_tuber():
    boxes = row(2000, 1) + row(200, 3, y=3000)
    assert zoomed(boxes, ghosts={1024: [(900, 900, 1100, 1100)]})[0] == sorted(boxes)


def test_a_box_around_several_tubers_hides_none():
    heap = [box for y in (0, 405, 810) for box in row(400, 3, y)]
    assert zoomed(heap, ghosts={256: [(0, 0, 1210, 1210)]})[0] == sorted(heap)


def test_a_large_tuber_that_the_first_look_missed_is_not_reported_in_parts():
    assert zoomed([], ghosts={512: [(100, 100, 2000, 1500), (1900, 100, 3800, 1500)]})[0] == []


@pytest.mark.parametrize(
    ("parts", "part_score", "kept"),
    [(row(100, 3), 0.6, False), (row(100, 2), 0.4, True), (row(100, 1), 0.9, True), (row(30, 3), 0.9, True)],
)
def test_a_box_around_a_heap_is_no_tuber(parts, part_score, kept):
    heap = (0, 0, 310, 100)
    found = Candidates(np.array([heap, *parts], float), np.array([[0.9]] + [[part_score]] * len(parts)))
    assert without_groups(found).boxes.tolist() == found.boxes[0 if kept else 1 :].tolist()
