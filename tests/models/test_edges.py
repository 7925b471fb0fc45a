"""Moving an outline onto the edge in the photo."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.core.geometry import largest_contour
from tubergrade.inference.edges import snapped


def oval(length, degrees, value=1, ground=None):
    canvas = np.zeros((400, 400), np.uint8) if ground is None else ground
    return cv2.ellipse(canvas, ((200, 200), (length, 0.75 * length), degrees), value, -1)


@given(st.floats(0, 180), st.floats(-0.03, 0.03), st.sampled_from([30, 230]), st.booleans())
def test_an_outline_that_is_a_little_off_comes_to_lie_on_the_edge(degrees, error, table, reverse):
    rgb = oval(340, degrees, (190, 150, 90), np.full((400, 400, 3), table, np.uint8))
    rough = largest_contour(oval(340 * (1 + error), degrees))
    moved = snapped(rgb, np.ascontiguousarray(rough[::-1]) if reverse else rough)
    assert cv2.contourArea(moved) == pytest.approx(cv2.contourArea(largest_contour(oval(340, degrees))), rel=0.008)


def test_it_stays_where_the_photo_shows_no_edge():
    rough = largest_contour(oval(340, 20))
    moved = snapped(np.full((400, 400, 3), 120, np.uint8), rough)
    assert cv2.contourArea(moved) == pytest.approx(cv2.contourArea(rough), rel=0.01)


def test_a_speck_stays_inside_its_crop():
    moved = snapped(np.zeros((3, 2, 3), np.uint8), np.array([[[0, 0]], [[0, 2]], [[1, 2]]], np.int32))
    assert (moved >= 0).all() and (moved <= (1, 2)).all()
