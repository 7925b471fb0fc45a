"""What is a tuber and what a spot, and which tubers were checked for spots."""

import cv2
import numpy as np
import pytest
from builders import BOX, Read, labelme, oval, photo, write

from tubergrade.core.geometry import fill
from tubergrade.core.images import read_mask
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.datasets.survey import names_in
from tubergrade.evaluation.segmentation import score_masks
from tubergrade.inference.segmenter import TuberMask
from tubergrade.training.crops import SURFACE, make_crop

SPOT = ("scab", "rectangle", [[20, 30], [30, 36]])
OTHER = (54, 4, 78, 22)


def first_batch(tmp_path, *photos, **options):
    """Read with the names that `add` would find."""
    files = {f"{n}.jpg": photo(n) for n in range(len(photos))}
    folder = write(tmp_path / "day1", files | {f"{n}.json": labelme(*shapes) for n, shapes in enumerate(photos)})
    return Read(folder, *names_in([folder], ConvertSettings()), **options)


def test_a_small_tuber_in_the_corner_of_a_long_ones_box_is_a_tuber(tmp_path):
    diagonal = cv2.ellipse2Poly((40, 30), (34, 8), 40, 0, 360, 15).tolist()
    result = first_batch(tmp_path, [("health", "polygon", diagonal), ("rot", "polygon", oval((52, 9, 64, 19)))])
    assert [label for label, _ in result.tubers["0.jpg"]] == ["health", "rot"] and result.samples[0].mask is None


@pytest.mark.parametrize(("groups", "count"), [((0, 0), 1), ((1, 2), 2), ((None, None), 2)])
def test_a_group_joins_the_parts_of_one_tuber(tmp_path, groups, count):
    parts = [oval((10, 20, 26, 44)), oval((34, 20, 50, 44))]
    shapes = [("rot", "polygon", part, {"group_id": group}) for part, group in zip(parts, groups, strict=True)]
    tubers = first_batch(tmp_path, shapes).samples[0].tubers
    assert len(tubers) == count and (tubers[0].box == BOX) == (count == 1)
    covered = sum(fill(tuber.outline, (0, 0, 80, 60)).sum() for tuber in tubers)
    assert covered == pytest.approx(sum(fill(part, (0, 0, 80, 60)).sum() for part in parts), rel=0.03)


@pytest.mark.parametrize("outlined_as", ["rot", "potato"])
def test_a_box_and_an_outline_of_one_tuber_are_one(tmp_path, outlined_as):
    result = first_batch(tmp_path, [(outlined_as, "polygon", oval()), ("rot", "rectangle", [[9, 19], [51, 45]])])
    assert result.tubers == {"0.jpg": [("rot", BOX)]} and result.samples[0].tubers[0].outline and not result.problems


@pytest.mark.parametrize(
    ("label", "spotted", "options", "checked"),
    [
        ("rot", 2, {}, False),
        ("health", 1, {}, True),
        ("potato", 1, {}, False),
        ("potato", 2, {}, True),
        ("rot", 1, {"batch": {"all_spots_drawn": True}}, True),
    ],
)
def test_a_tuber_with_no_spot_is_sound_only_if_something_says_so(tmp_path, label, spotted, options, checked):
    tuber = (label, "polygon", oval())
    result = first_batch(tmp_path, [tuber], *[[tuber, SPOT]] * spotted, **options)
    assert bool(result.samples[0].mask) == checked == ("0.jpg" not in result.problems)
    assert (read_mask(result.samples[1].mask) == 2).sum() == 60


def test_an_unchecked_tuber_beside_a_checked_one_is_neither_taught_nor_scored(tmp_path):
    (sample,) = first_batch(tmp_path, [("rot", "polygon", oval()), SPOT, ("rot", "polygon", oval(OTHER))]).samples
    taught = [set(np.unique(make_crop(sample, tuber, 32, None)[1])) for tuber in sample.tubers]
    assert taught == [{0, 1, 2}, {0, SURFACE}]
    all_rotten = TuberMask(OTHER, fill(sample.tubers[1].outline, OTHER) * np.uint8(2))
    outcome = score_masks(sample, [OTHER], [all_rotten], kinds=1)
    assert len(outcome.ratios) == 1 and outcome.counts[:, 2].sum() == 0
