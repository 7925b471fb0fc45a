"""Masks and shapes."""

import base64

import cv2
import numpy as np
import pytest
from builders import BOX, Read, encoded, labelme, marks, photo, voc, write
from PIL import Image
from pycocotools import mask as rle

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import fill
from tubergrade.core.images import read_mask
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.datasets.survey import names_in

LABELMAP = "# label:color_rgb:parts:actions\nbackground:0,0,0::\nsound:0,200,0::\ncrack:255,0,0::\n"
COLOURS = np.array([(0, 0, 0), (0, 200, 0), (255, 0, 0), (9, 9, 200)], np.uint8)
SWAPPED = np.array([0, 2, 1], np.uint8)[marks()]
WHITE = (marks() > 0) * np.uint8(255)
TRIANGLE = [[10, 20], [50, 20], [30, 44]]


def palette(mask):
    image = Image.fromarray(mask)
    image.putpalette(COLOURS.tobytes())
    return encoded(image)


@pytest.mark.parametrize(
    ("files", "value"),
    [
        ({"masks/a.png": encoded(marks())}, 2),
        ({"masks/a.png": palette(marks(3))}, 3),
        ({"masks/a.png": encoded(np.dstack([marks()] * 3))}, 2),
        ({"images/a_mask.png": encoded(COLOURS[marks()]), "labelmap.txt": LABELMAP}, 3),
        (
            {"masks/a.png": encoded(SWAPPED), "_classes.csv": "Pixel Value, Class\n0, background\n1, crack\n2, potato"},
            3,
        ),
        ({"masks/a.png": palette(SWAPPED), "class_names.txt": "_background_\ncrack\npotato"}, 3),
        ({"masks/a.png": encoded(COLOURS[marks()]), "label_colors.txt": "0 200 0 sound\n255 0 0 crack"}, 3),
        ({"masks/a.png": encoded(COLOURS[marks()]), "class_dict.csv": "name,r,g,b\nsound,0,200,0\ncrack,255,0,0"}, 3),
        ({"groundtruth/a.png": encoded(marks())}, 2),
        ({"masks/a.png": encoded(marks()[:, :-1])}, 2),
        (
            {"masks/a.png": encoded(marks()), "Annotations/a.xml": "<annotation><segmented>1</segmented></annotation>"},
            2,
        ),
        ({"SegmentationClass/a.png": encoded(marks()), "SegmentationObject/a.png": encoded(marks())}, 2),
        ({"masks/a.png": palette(marks()), "labelmap.txt": "\ufeff" + LABELMAP.replace("\n", "\r\n")}, 3),
    ],
)
def test_each_kind_of_mask_gives_the_tuber_and_its_defect(read, files, value):
    (sample,) = read({"images/a.jpg": photo(), **files}).samples
    assert [(tuber.label, tuber.box) for tuber in sample.tubers] == [("tuber", BOX)]
    assert (read_mask(sample.mask) == marks(value)).all()
    assert (fill(sample.tubers[0].outline, (0, 0, 80, 60)) == (marks() > 0)).all()


def two_colours(first, second, **options):
    """The tuber has the palette's first entry."""
    image = Image.fromarray(np.uint8(marks() == 0))
    image.putpalette([first] * 3 + [second] * 3)
    return encoded(image, **options)


def first_batch(tmp_path, files, **options):
    folder = write(tmp_path / "day1", {"a.jpg": photo(), **files})
    classes, defects = names_in([folder], ConvertSettings())
    return Read(folder, classes, defects, **options), defects


@pytest.mark.parametrize(
    ("mask", "options"),
    [
        (encoded(WHITE), {}),
        (encoded(cv2.GaussianBlur(WHITE, (5, 5), 0)), {}),
        (encoded(Image.fromarray(cv2.blur(WHITE, (3, 3))).convert("RGB").quantize()), {}),
        (two_colours(255, 0), {}),
        (two_colours(0, 0, transparency=1), {}),
        (encoded(np.dstack([0 * WHITE] * 3 + [WHITE])), {}),
        (encoded(np.dstack([0 * WHITE + 255] * 3 + [cv2.blur(WHITE, (3, 3))])), {}),
        (encoded(~WHITE), {"batch": {"binary_masks": "background"}}),
    ],
    ids=range(8),
)
def test_a_black_and_white_mask_alone_gives_outlines_and_no_defects(tmp_path, mask, options):
    result, defects = first_batch(tmp_path, {"a_mask.png": mask}, **options)
    assert result.tubers == {"a.jpg": [("tuber", BOX)]} and result.samples[0].mask is None and not defects


@pytest.mark.parametrize(
    ("mask", "files", "text"),
    [
        (~WHITE, {}, "fills the frame"),
        (marks() + 1, {}, "fills the frame"),
        (marks() * 127, {}, "values with no name: 127, 254"),
        (cv2.blur(marks() * 127, (3, 3)), {}, "values with no name"),
        (SWAPPED, {}, "Which is which?"),
        (WHITE, {"labelmap.txt": LABELMAP}, "labelmap.txt lacks: 255"),
        (cv2.blur(COLOURS[marks()], (3, 3)), {"labelmap.txt": LABELMAP}, "edges are soft"),
    ],
    ids=range(7),
)
def test_values_that_cannot_be_believed_get_a_question(tmp_path, mask, files, text):
    result, defects = first_batch(tmp_path, {"a_mask.png": encoded(mask), **files})
    assert text in result.problems["a_mask.png"] and not result.samples and len(defects) <= 2


def test_a_list_that_may_name_a_masks_values_is_not_passed_over(read):
    with pytest.raises(TubergradeError, match="make its first name `background`"):
        read({"a.jpg": photo(), "a_mask.png": encoded(marks()), "classes.txt": "crack\npotato"})


def test_a_wholly_rotten_instance_that_only_touches_another_is_a_tuber(read):
    ys, xs = np.mgrid[:60, :80]
    instances = encoded(np.uint8(np.hypot(xs - 24, ys - 30) < 17) | 2 * np.uint8(np.hypot(xs - 52, ys - 30) < 11.9))
    files = {"a.jpg": photo(), "SegmentationClass/a.png": instances, "SegmentationObject/a.png": instances}
    assert len(read(files).samples[0].tubers) == 2


def test_white_spots_inside_boxes_are_defects(read):
    (sample,) = read({"a.jpg": photo(), "a.xml": voc(), "a_mask.png": encoded((marks() > 1) * np.uint8(255))}).samples
    assert (read_mask(sample.mask) == 2).sum() == 60 and sample.tubers[0].outline is None


@pytest.mark.parametrize(("mask", "text"), [(COLOURS[marks()][:30], "80x30"), (COLOURS[marks(3)], "9,9,200")])
def test_a_mask_of_another_size_or_colour_is_reported(read, mask, text):
    result = read({"a.jpg": photo(), "a_mask.png": encoded(mask), "labelmap.txt": LABELMAP})
    assert text in result.problems["a_mask.png"] and not result.samples


def test_touching_tubers_are_flagged_unless_instances_part_them(read):
    ys, xs = np.mgrid[:60, :80]
    instances = (np.hypot(xs - 24, ys - 30) < 17) + 2 * (np.hypot(xs - 55, ys - 30) < 17)
    files = {"a.jpg": photo(), "SegmentationClass/a.png": encoded(np.uint8(instances > 0))}
    assert read(files).problems["a.jpg"].startswith("touching")
    parted = read(files | {"SegmentationObject/a.png": encoded(np.uint8(instances.clip(0, 2)))})
    assert len(parted.samples[0].tubers) == 2 and not parted.problems


def test_labelme_shows_a_defect_that_was_drawn_before_its_tuber(read):
    shapes = labelme(
        ("scab", "rectangle", [[34, 30], [26, 24]]), ("rot", "polygon", TRIANGLE), image="..\\images\\a.jpg"
    )
    (sample,) = read({"images/a.jpg": photo(), "json/renamed.json": shapes}).samples
    assert [(tuber.label, tuber.box) for tuber in sample.tubers] == [("rot", BOX)]
    assert (read_mask(sample.mask) == 2).sum() == 48
    assert fill(sample.tubers[0].outline, (0, 0, 80, 60)).sum() == pytest.approx(480, rel=0.1)


def test_labelme_circles_masks_and_lines(read):
    patch = {"mask": base64.b64encode(encoded(np.tri(10, dtype=np.uint8) * 255)).decode()}
    shapes = labelme(
        ("rot", "circle", [[20, 30], [26, 38]]),
        ("health", "mask", [[60, 5], [69, 14]], patch),
        ("rot", "line", TRIANGLE),
    )
    result = read({"a.jpg": photo(), "a.json": shapes})
    assert result.tubers == {"a.jpg": [("rot", (10, 20, 30, 40)), ("health", (60, 5, 70, 15))]}
    assert "the line 'rot'" in result.problems["a.json"]


@pytest.mark.parametrize("compressed", [True, False])
def test_coco_polygons_and_run_lengths(read, compressed):
    spot = np.asfortranarray(marks() == 2)
    runs = np.diff([0, *np.flatnonzero(np.diff(spot.ravel("F"))) + 1, spot.size]).tolist()
    counts = rle.encode(spot.view(np.uint8))["counts"].decode() if compressed else runs
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 80, "height": 60}],
        "categories": [{"id": 1, "name": "rot"}, {"id": 2, "name": "crack"}],
        "annotations": [
            {"image_id": 1, "category_id": 2, "segmentation": {"size": [60, 80], "counts": counts}},
            {"image_id": 1, "category_id": 1, "segmentation": [np.ravel(TRIANGLE).tolist()]},
        ],
    }
    result = read({"images/a.jpg": photo(), "annotations/instances.json": document})
    assert result.tubers == {"images/a.jpg": [("rot", BOX)]}
    assert ((read_mask(result.samples[0].mask) == 3) == spot).all()


def test_names_are_found_with_defects_apart_from_classes(tmp_path):
    shapes = labelme(("scab", "rectangle", [[26, 24], [34, 30]]), ("Rot", "polygon", TRIANGLE))
    files = {"a.jpg": photo(), "a.json": shapes, "b.jpg": photo(1), "b.xml": voc((" rot", BOX), ("Rot", BOX))}
    assert names_in([write(tmp_path, files)], ConvertSettings()) == (["Rot"], ["scab"])
