"""What a model knows that it has not seen well."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tubergrade import Grader, read_rgb
from tubergrade.grading.unrecorded import unrecorded
from tubergrade.inference.candidates import Candidates
from tubergrade.inference.familiarity import BLURRED, STRANGE, Familiarity, sharpness_of
from tubergrade.synthetic.scene import render_scene
from tubergrade.training.classifier_export import Distance

RECORDED = [(0, 0, 100, 80), (200, 0, 300, 80)]


@pytest.mark.parametrize(
    ("sharpness", "strangeness", "doubt"), [(0.5, 0.3, None), (0.49, 0.3, BLURRED), (0.5, 0.31, STRANGE)]
)
def test_a_tuber_past_a_limit_is_doubted(sharpness, strangeness, doubt):
    assert Familiarity(min_sharpness=0.5, max_strangeness=0.3).doubt(sharpness, strangeness) == doubt
    assert Familiarity().doubt(sharpness, strangeness) is None


@given(st.integers(0, 999))
def test_sharpness_falls_with_blur_and_not_with_the_light(seed):
    scene = render_scene(np.random.default_rng(seed), (320, 240), 1)
    ((box, _),) = scene.tubers
    sharp = sharpness_of(scene.rgb, box)
    assert sharpness_of(cv2.GaussianBlur(scene.rgb, (0, 0), 0.02 * (box[2] - box[0])), box) < 0.6 * sharp
    assert sharpness_of(scene.rgb // 2, box) == pytest.approx(sharp, rel=0.1)


@pytest.mark.parametrize(
    ("box", "score", "listed"),
    [
        ((400, 0, 500, 80), 0.25, True),
        ((400, 0, 500, 80), 0.15, False),
        ((400, 0, 420, 20), 0.25, False),
        ((400, 0, 900, 400), 0.25, False),
        ((40, 0, 140, 80), 0.25, False),
    ],
)
def test_a_half_believed_thing_of_a_tubers_size_is_listed(box, score, listed):
    candidates = Candidates(np.array([*RECORDED, box], float), np.array([[0.9], [0.9], [score]]))
    assert np.reshape(unrecorded(candidates, RECORDED, 0.4).boxes, -1) == pytest.approx(box if listed else ())


def test_a_lone_thing_is_listed_only_if_the_tubers_size_is_known():
    lone = Candidates(np.array([(400, 0, 500, 80)], float), np.array([[0.25]]))
    assert len(unrecorded(lone, [], 0.4)) == 0
    assert len(unrecorded(lone, [], 0.4, seen_before=RECORDED)) == 1


def test_a_blurred_tuber_needs_a_look(model, sample):
    grader, rgb = Grader.load(model), read_rgb(sample / "images" / "synthetic-0-000.jpg")
    candidates = grader.detector.propose(rgb)
    assert {found.doubt for found in grader.detector.select(rgb, candidates)} == {None}
    blurred = cv2.GaussianBlur(rgb, (0, 0), 3)
    tubers = grader.grade_detections(blurred, grader.detector.select(blurred, candidates))
    assert {tuber.review for tuber in tubers} == {BLURRED} and "pass" not in {tuber.grade for tuber in tubers}


def test_an_outline_grows_past_a_short_box(model, sample):
    grader, rgb = Grader.load(model), read_rgb(sample / "images" / "synthetic-0-000.jpg")
    found = grader.detector.detect(rgb)[0]
    x0, y0, x1, y1 = found.box
    short = replace(found, box=(x0, y0, x1 - 0.15 * (x1 - x0), y1))
    whole, grown = (grader.grade_detections(rgb, [detection])[0].area_px for detection in (found, short))
    grader.segmenter.card = grader.segmenter.card.model_copy(update={"regrowths": 0})
    cut = grader.grade_detections(rgb, [short])[0].area_px
    assert cut < grown == pytest.approx(whole, rel=0.04)


def test_the_distance_is_large_only_off_the_features_usual_directions():
    along = torch.linspace(-1, 1, 101)[:, None] * torch.tensor([3.0, 30.0])
    distance = Distance(along + 5)
    assert distance(along + 5).mean() == pytest.approx(1, rel=0.01)
    usual, unusual = distance(torch.tensor([[7.0, 25.0], [7.0, -15.0]]))
    assert unusual > 20 * usual
