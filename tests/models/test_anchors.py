from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.core.samples import Sample, Tuber
from tubergrade.models.detection.anchors import AnchorHead, assign, fit_anchors, plain_predictors
from tubergrade.models.detection.heads import Truth
from tubergrade.models.detection.settings import DetectorRecipe

RECIPE = DetectorRecipe(model="yolov5s", image_size=64, epochs=1, zoom=0.0)


def truth(box, image=0):
    return Truth(torch.tensor([image]), torch.tensor([0]), torch.tensor([box], dtype=torch.float))


def photo(*sizes):
    return Sample("", "", Path(), "", (640, 320), tuple(Tuber((0, 0, *size), "tuber") for size in sizes))


def test_a_tuber_gets_the_anchors_that_fit_in_its_cell_and_the_two_nearest():
    anchors = torch.tensor([[1.0, 20], [20, 20], [20, 90]])
    _, places = assign(truth((8, 20, 28, 40), image=1), anchors, 8, 8, 6)
    found = set(zip(*np.unravel_index(places.numpy(), (2, 8, 6, 3)), strict=True))
    assert found == {(1, 3, 2, 1), (1, 3, 1, 1), (1, 4, 2, 1)}
    assert assign(truth((0, 0, 6, 6)), anchors, 8, 8, 6)[1].tolist() == [1]


@given(*[st.floats(1, 63)] * 2, *[st.floats(5, 60)] * 2)
def test_every_assigned_cell_can_draw_its_tuber(x, y, width, height):
    head, box = AnchorHead(plain_predictors([1] * 3, 1), 1, RECIPE), (x - width / 2, y - height / 2)
    _, places = assign(truth((*box, box[0] + width, box[1] + height)), head.anchors[0], 8, 8, 8)
    lowest, highest = (head.rows([torch.full((1, 18, 8, 8), logit)])[0, places] for logit in (-20.0, 20.0))
    assert len(places) >= 3
    assert ((lowest[:, :2] + lowest[:, 2:4]) / 2 <= torch.tensor([x, y]) + 1e-3).all()
    assert ((highest[:, :2] + highest[:, 2:4]) / 2 >= torch.tensor([x, y]) - 1e-3).all()
    assert (highest[:, 2:4] - highest[:, :2] >= torch.tensor([width, height])).all()


def test_anchors_are_the_tubers_sizes_at_the_input_either_way_round_and_smallest_first():
    anchors = fit_anchors([photo((100, 50), (300, 300))], RECIPE).reshape(9, 2).round(3)
    assert set(map(tuple, anchors)) == {(10, 5), (5, 10), (30, 30)} and (np.diff(anchors.prod(1)) >= 0).all()
    assert fit_anchors([photo((80, 80))], RECIPE) == pytest.approx(np.full((3, 3, 2), 8))
