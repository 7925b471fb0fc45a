"""The pictures that a finder trains on."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.core.geometry import crop, mask_bounds, trace
from tubergrade.core.samples import Sample, Tuber
from tubergrade.datasets.scenes.cutouts import SIDE, close_up, cutout, is_clean, view
from tubergrade.datasets.scenes.layout import compose
from tubergrade.datasets.scenes.surroundings import on_another_ground, trimmed
from tubergrade.datasets.scenes.table import Table

SEEDS = st.integers(0, 2**31)


def oval(width, height):
    alpha = cv2.ellipse(np.zeros((height, width), np.uint8), ((width / 2, height / 2), (width, height), 0), 255, -1)
    return np.dstack([np.full((height, width, 3), 180, np.uint8), alpha])


def sample_of(rgb, tubers):
    return Sample("", "a.jpg", Path(), "", rgb.shape[1::-1], tuple(tubers))


@given(SEEDS)
def test_a_scene_is_decided_by_its_seed_and_its_boxes_lie_in_it(seed):
    rgb, boxes = compose([oval(90, 60)], SIDE, np.random.default_rng(seed))
    again, _ = compose([oval(90, 60)], SIDE, np.random.default_rng(seed))
    assert rgb.shape == (SIDE, SIDE, 3) and (rgb == again).all()
    assert all(0 <= x0 < x1 <= SIDE and 0 <= y0 < y1 <= SIDE for x0, y0, x1, y1 in boxes)


def test_scenes_run_from_empty_to_crowded():
    counts = [len(compose([oval(90, 60)], SIDE, np.random.default_rng(seed))[1]) for seed in range(60)]
    assert min(counts) == 0 and max(counts) > 50


def test_a_thing_owns_the_pixels_of_it_that_show():
    table, square = Table(np.zeros((50, 50, 3), np.float32)), np.full((20, 20, 4), 255, np.uint8)
    first = table.lay(square, -5, 0)
    assert (table.covered(square, 30, 30), table.covered(square, 10, 0), table.covered(square, 45, 45)) == (0, 0.25, 1)
    table.lay(square, 10, 0)
    assert mask_bounds(table.shown(first)) == (0, 0, 10, 20)


def test_a_tuber_on_another_ground_sometimes_has_neighbours_and_its_mask_leaves_them_out():
    tuber = np.pad(oval(100, 100), ((6, 6), (6, 6), (0, 0)))
    neighbour = tuber.copy()
    neighbour[..., :3] = (255, 0, 255)
    with_neighbour, areas = [], []
    for seed in range(40):
        rgb, shown = on_another_ground(tuber, neighbour, np.random.default_rng(seed))
        is_neighbour = (rgb == (255, 0, 255)).all(2)
        assert not (shown & is_neighbour).any() and not (shown & (tuber[..., 3] == 0)).any()
        with_neighbour.append(is_neighbour.any())
        areas.append(shown.sum())
    assert 10 < sum(with_neighbour) < 35 and 0.7 < min(areas) / max(areas) < 1


@given(SEEDS)
def test_trimming_takes_a_rim_off_a_matte_and_adds_nothing(seed):
    tuber = np.pad(oval(120, 90), ((9, 9), (9, 9), (0, 0)))
    before, after = (rgba[..., 3] > 127 for rgba in (tuber, trimmed(tuber, np.random.default_rng(seed))))
    assert not (after & ~before).any() and 0.85 < after.sum() / before.sum() < 0.97


@given(SEEDS, st.sampled_from([40, 90, 400]))
def test_a_view_shows_tubers_that_are_large_enough_where_its_boxes_say(seed, length):
    rgb = np.zeros((1500, 2000, 3), np.uint8)
    boxes = [(x, y, x + length, y + length) for x in range(20, 1500, 2 * length) for y in range(20, 1000, 2 * length)]
    for box in boxes:
        crop(rgb, box)[:] = 255
    pixels, tubers = view(rgb, sample_of(rgb, (Tuber(box, "a") for box in boxes)), np.random.default_rng(seed))
    assert max(tuber.box[2] - tuber.box[0] for tuber in tubers) >= 27
    assert all(crop(pixels, np.round(tuber.box).astype(int)).mean() > 200 for tuber in tubers)


@pytest.mark.parametrize(("x", "neighbour", "clean"), [(100, False, True), (100, True, False), (0, False, False)])
def test_only_a_whole_tuber_by_itself_is_cut_out(x, neighbour, clean):
    mask = np.zeros((300, 400), np.uint8)
    mask[100:180, x : x + 120] = oval(120, 80)[..., 3]
    if neighbour:
        mask[140:180, x + 60 : x + 120] = mask[100:130, x : x + 40] = 255
    pixels, tubers = close_up(np.dstack([mask] * 3), Tuber(mask_bounds(mask), "a", trace(mask)))
    assert is_clean(sample_of(pixels, tubers)) == clean
    assert cutout(pixels, tubers[0]).shape == (80, 120, 4)
