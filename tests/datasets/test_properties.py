"""Exports read back, and labels follow augmentation."""

from dataclasses import replace

import numpy as np
import pytest
from builders import Read, encoded, marks, photo, voc, write
from hypothesis import given
from hypothesis import strategies as st

from tubergrade.core.geometry import bounds, iou, mask_bounds
from tubergrade.core.images import read_mask, read_rgb
from tubergrade.datasets.augment import augment
from tubergrade.datasets.copies import with_outlines
from tubergrade.datasets.export import export_dataset
from tubergrade.datasets.settings import AugmentSettings

CLASSES, DEFECTS = ["health", "no", "腐烂 <&>"], ["scab", "crack"]
SIDE = st.tuples(st.integers(0, 120), st.integers(32, 110)).map(lambda pair: (pair[0] / 4, sum(pair) / 4))
BOXES = st.tuples(SIDE, SIDE).map(lambda sides: (sides[0][0], sides[1][0], sides[0][1], sides[1][1]))
PHOTOS = st.tuples(st.lists(st.tuples(st.sampled_from(CLASSES), BOXES), min_size=1, max_size=3), st.integers(1, 8))


def contents(samples):
    def mask(sample):
        return sample.mask and read_mask(sample.mask).tobytes()

    return {s.pixels: (s.size, [(t.label, t.box, t.outline) for t in s.tubers], mask(s), s.metadata) for s in samples}


@pytest.mark.parametrize("form", ["coco", "yolo", "voc"])
@given(photos=st.lists(PHOTOS, min_size=1, max_size=4))
def test_an_export_reads_back_as_the_same_samples(tmp_path_factory, form, photos):
    files = {"empty.jpg": photo(8), "empty.txt": "", "metadata.csv": "image,lot\nempty.jpg,A 1\n"}
    files |= {"m.jpg": photo(9), "m.xml": voc(("no", (10, 20, 50, 44))), "m_mask.png": encoded(marks(3))}
    for number, (tubers, orientation) in enumerate(photos):
        escaped = [(name.replace("<&>", "&lt;&amp;&gt;"), box) for name, box in tubers]
        files |= {f"{number}/a.jpg": photo(number, orientation=orientation), f"{number}/a.xml": voc(*escaped)}
    folder = tmp_path_factory.mktemp(form)
    samples = Read(write(folder / "given", files), CLASSES, DEFECTS).samples
    sides = {"train": samples[::3], "val": samples[1::3], "test": samples[2::3]}
    export_dataset(sides, CLASSES, DEFECTS, form, folder / "exported")
    again = Read(folder / "exported", CLASSES, DEFECTS)
    assert contents(again.samples) == contents(samples)
    assert again.done.faulty_share == 0


@given(BOXES, st.integers(0, 99), st.sampled_from([200, 640]))
def test_boxes_masks_and_outlines_follow_every_copy(tmp_path_factory, box, seed, side):
    x0, y0, x1, y1 = box = tuple(int(4 * value) for value in box)
    mask = np.zeros((240, 320), np.uint8)
    mask[y0:y1, x0:x1] = 1
    mask[y0 + 2 : y0 + 12, x0 + 2 : x0 + 12] = 2
    files = {"a.png": encoded(np.dstack([(mask > 0) * np.uint8(150)] * 3)), "a_mask.png": encoded(mask)}
    folder = tmp_path_factory.mktemp("augment")
    (original,) = Read(write(folder / "b", files)).samples
    options = AugmentSettings(seed=seed, photo_side=side, tuber_side=1)
    copies = augment(original, True, options, folder / "first")
    assert [copy.copy for copy in copies] == ["original", "brightness", "contrast", "flip", "blur"]
    for copy in copies:
        grey, (tuber,) = read_rgb(folder / "first" / copy.image)[..., 0], with_outlines(copy, original).tubers
        shown = [
            mask_bounds(grey > np.mean([grey.min(), grey.max()])),
            mask_bounds(read_mask(folder / "first" / copy.mask)),
        ]
        assert (iou(tuber.box, [*shown, bounds(tuber.outline)]) > 0.85).all()
    renamed = augment(replace(original, batch="later"), True, options, folder / "second")
    for copy, twin in zip(copies, renamed, strict=True):
        assert (folder / "first" / copy.image).read_bytes() == (folder / "second" / twin.image).read_bytes()
    assert len(augment(original, False, options, folder / "held")) == 1
