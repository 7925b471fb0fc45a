"""Predictions go to a labeller, and come back as a batch."""

import csv
import json
import shutil

import numpy as np
import pytest
from builders import Read, voc
from commands import records, tubergrade

from tubergrade import Grader
from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import read_mask

# What the labelling tool does to a file when a person checks it.
VERIFY = {
    "voc": (".xml", lambda text: text.replace('verified="no"', 'verified="yes"')),
    "labelme": (".json", lambda text: json.dumps(json.loads(text) | {"flags": {"verified": True}})),
    "yolo": (".txt", lambda text: "\n".join(" ".join(n[:8] for n in row.split()) for row in text.splitlines())),
}


@pytest.fixture
def photos(sample, tmp_path):
    (tmp_path / "in").mkdir()
    for name, source in zip("abc", sorted((sample / "images").iterdir()), strict=False):
        shutil.copy(source, tmp_path / "in" / f"{name}.jpg")
    return tmp_path / "in"


@pytest.mark.parametrize("form", VERIFY)
def test_they_read_back_unverified_until_a_person_saves_them(form, photos, model):
    grade, out = ["grade", ".", "--out", "out", "--model", model, "--labels", form], photos / "out"
    grader, (suffix, verify) = Grader.load(model), VERIFY[form]
    tubergrade(photos, *grade)
    with (out / "to_review.csv").open() as file:
        doubts = [float(row["doubt"]) for row in csv.DictReader(file)]
    assert len(doubts) == 3 and doubts == sorted(doubts, reverse=True)

    (checked := out / "labels" / f"a{suffix}").write_text(text := verify(checked.read_text()))
    (copied := out / "labels" / f"b{suffix}").write_bytes(copied.read_bytes().replace(b"\n", b"\r\n"))
    assert "in 3 photos" in (printed := tubergrade(photos, *grade)) and "3 photos have a label" in printed
    assert checked.read_text() == text

    read = Read(out / "labels", grader.classes, grader.defects)
    assert [sample.verified for sample in read.samples] == [True, False, False]
    for sample in read.samples:
        tubers = [tuber for tuber in records(out) if tuber["image"] == sample.source]
        assert [tuber.label for tuber in sample.tubers] == [tuber["class"] for tuber in tubers]
        if form != "labelme":
            assert np.abs(sample.boxes - [[t[key] for key in ("x0", "y0", "x1", "y1")] for t in tubers]).max() < 0.1
        elif sample.mask:
            assert (read_mask(sample.mask) > 1).sum() == pytest.approx(sum(t["defect_px"] for t in tubers), 0.2, 30)


def test_a_list_of_classes_that_labelimg_rewrote_is_refused(photos, model):
    printed = tubergrade(photos, "grade", ".", "--out", "../out", "--model", model, "--labels", "yolo")
    assert "labelImg ../out/labels ../out/labels/classes.txt" in printed
    labels, classes = photos.parent / "out" / "labels", Grader.load(model).classes
    (labels / "classes.txt").write_text("\n".join([*classes, "new"]))
    assert len(Read(labels, classes).samples) == 3
    for rewritten in (classes[::-1], classes[:1]):
        (labels / "classes.txt").write_text("\n".join(rewritten))
        with pytest.raises(TubergradeError, match=r"labelImg \. predicted_classes.txt"):
            Read(labels, classes)


def test_a_persons_label_is_kept_and_outranks_a_prediction(photos, model):
    (photos / "a.xml").write_text(own := voc(size=(320, 240)).replace("<annotation>", '<annotation verified="no">'))
    tubergrade(photos, "grade", ".", "--out", "../out", "--model", model, "--labels", "labelme")
    labels, grader = photos.parent / "out" / "labels", Grader.load(model)
    assert sorted(path.name for path in labels.glob("*.json")) == ["b.json", "c.json"]
    (labels / "b.xml").write_text(own)
    first, second = Read(labels, grader.classes, grader.defects).samples
    assert (first.verified, len(first.tubers), second.verified) == (True, 1, False)
