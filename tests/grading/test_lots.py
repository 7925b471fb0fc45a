"""Whole lots through the command line, and their reports in a browser."""

import json
import shutil
import sys
from collections import Counter

import cv2
import numpy as np
import pillow_heif
import pytest
from commands import call, records, summary, tubergrade
from PIL import Image

from tubergrade import Grader
from tubergrade.core.images import read_rgb, write_image
from tubergrade.synthetic.belt import Conveyor

# The small model cannot tell classes apart, so the rules make every tuber sound, or every one a reject.
LENIENT = {"downgrade_above": 1, "reject_above": 1, "min_certainty": 0, "lot": {"min_tubers": 5}}


@pytest.fixture(scope="module")
def grade(model, tmp_path_factory):
    grader = Grader.load(model)

    def run(source, *options, every="pass", **rules):
        folder = tmp_path_factory.mktemp("graded")
        table = {"classes": dict.fromkeys(grader.classes, every)}
        table["defects"] = {kind: {"reject_above": 1} for kind in grader.defects}
        (folder / "rules.yaml").write_text(json.dumps(LENIENT | table | rules))
        arguments = ["--out", "out", "--model", model, "--rules", "rules.yaml", *options]
        return folder / "out", tubergrade(folder, "grade", source, *arguments)

    return run


@pytest.fixture(scope="module")
def clear_photos(model, sample):
    """Those in which tubers are found, and none of them at the edge."""
    grader = Grader.load(model)
    found = {path: grader.grade(read_rgb(path)) for path in sorted((sample / "images").iterdir())}
    return [path for path, tubers in found.items() if tubers and not any(t.cut or not t.area_px for t in tubers)]


@pytest.fixture
def sound(clear_photos, tmp_path):
    (lot := tmp_path / "lot 17").mkdir()
    for path in clear_photos[:8]:
        shutil.copy(path, lot)
    return lot


def test_a_sound_lot_passes_with_litter_and_a_heic_photo(sound, grade, clear_photos):
    (sound / ".DS_Store").touch()
    (sound / "labels.xml").touch()
    pillow_heif.from_pillow(Image.open(clear_photos[0])).save(sound / "phone.HEIC", quality=-1)
    out, printed = grade(sound)
    assert "Verdict: pass" in printed
    assert (summary(out)["photos"], summary(out)["not_judged"]) == (9, {})
    assert "phone.HEIC" in {record["image"] for record in records(out)}
    assert summary(out)["grades"]["reject"]["interval"] is None


def test_foreign_matter_is_counted_apart(sound, grade, page):
    all_tubers = records(grade(sound)[0])
    commonest = Counter(record["class"] for record in all_tubers).most_common(1)[0][0]
    table = {record["class"]: "pass" for record in all_tubers} | {commonest: "foreign"}
    out, printed = grade(sound, classes=table, close_class=1, lot={"min_tubers": 1})
    stones = sum(record["class"] == commonest for record in all_tubers)
    lot = summary(out)
    assert sum(record["grade"] == "foreign" for record in records(out)) == stones
    assert (lot["foreign"], lot["tubers"], lot["verdict"]) == (stones, len(all_tubers) - stones, "review")
    assert f"{stones} foreign, counted apart" in printed
    page.goto((out / "report.html").as_uri())
    page.select_option("[name=grade]", "foreign")
    assert page.locator("#gallery figure:visible").count() == stones


def test_what_was_not_seen_is_named_everywhere_and_keeps_the_lot_from_passing(sound, grade, clear_photos, page):
    (sound / "half.jpg").write_bytes(clear_photos[0].read_bytes()[:3000])
    (sound / "shot.cr2").write_bytes(b"raw")
    write_image(sound / "black.png", np.zeros((240, 320, 3), np.uint8))
    first = Image.fromarray(read_rgb(clear_photos[0]))
    first.save(sound / "pages.tif", save_all=True, append_images=[first])
    out, printed = grade(sound, lot={"min_tubers": 5, "allow_empty_photos": True})
    page.goto((out / "report.html").as_uri())
    names = {"half.jpg", "shot.cr2", "black.png", "pages.tif"}
    assert (summary(out)["verdict"], set(summary(out)["not_judged"])) == ("review", names)
    for text in (printed, page.inner_text("header")):
        assert "4 items could not be judged" in text
        assert all(name in text for name in names)


def test_a_photo_with_no_tuber_is_named(sound, grade):
    out, printed = grade(sound, "--confidence", 1, "--expect", 8)
    assert (summary(out)["verdict"], len(summary(out)["photos_without_tubers"])) == ("review", 8)
    assert printed.count(": no tuber was found") == 8
    assert "you expected 8" in printed


def test_a_group_whose_photos_all_broke_is_listed(sound, grade):
    for side in (1, 2):
        (sound / f"lost-{side}.jpg").write_bytes(b"\xff\xd8")
    out, _ = grade(sound, "--group-pattern", r"(lost)-\d")
    assert "seen in none of its photos" in summary(out)["not_judged"]["tuber lost"]


@pytest.mark.parametrize("fault", ["dark", "frozen"])
def test_a_belt_that_was_not_seen_for_a_while_gets_review_with_the_times(fault, grade, tmp_path):
    Conveyor(12).write(tmp_path / "whole.mp4")
    capture = cv2.VideoCapture(str(tmp_path / "whole.mp4"))
    frames = []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    frames[50:50] = [frames[49] if fault == "frozen" else frames[49] // 20] * 50
    writer = cv2.VideoWriter(str(tmp_path / "belt.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 25, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    out, printed = grade(tmp_path / "belt.mp4")
    (spell,) = summary(out)["line"]["blind_spells"]
    assert spell == {"cause": fault, "start": pytest.approx(2, abs=0.3), "end": pytest.approx(4, abs=0.3)}
    assert summary(out)["verdict"] == "review"
    assert f"the picture was {fault} from 0:02" in printed


@pytest.fixture(scope="module")
def rejected(grade, sample, tmp_path_factory):
    lot = tmp_path_factory.mktemp("large")
    for copy in range(8):
        shutil.copytree(sample / "images", lot / str(copy))
    return grade(lot, every="reject")[0]


def test_every_reject_and_every_photo_is_in_a_large_report(rejected, page):
    page.goto((rejected / "report.html").as_uri())
    cards, rows = page.locator("#gallery figure").count(), page.locator("#rows [data-grade]").count()
    assert rows and cards + rows == len(records(rejected))
    assert page.locator("[id^=photo-]").count() == 320
    page.click("#linked summary")
    page.click("#photo-320")
    page.wait_for_function("document.querySelector('dialog img').naturalWidth > 0")
    page.click("text=Previous")
    assert page.get_attribute("dialog img", "src").endswith("report_pictures/319.jpg")


def test_a_card_opens_larger_with_and_without_its_overlay(rejected, page):
    page.goto((rejected / "report.html").as_uri())
    page.click("#gallery .crop")
    assert page.locator("dialog svg").bounding_box()["height"] > 400
    page.uncheck("#overlay input")
    assert page.is_hidden("dialog svg") and page.is_visible("dialog img")


def test_the_filter_is_right_after_back_and_in_print(rejected, page):
    page.goto((rejected / "report.html").as_uri())
    page.check("[name=look]")
    page.goto((rejected / "report_pictures" / "30.jpg").as_uri())
    page.go_back()
    doubted = sum(record["review"] is not None for record in records(rejected))
    assert page.is_checked("[name=look]")
    assert page.locator("[data-grade]:not([hidden])").count() == doubted < len(records(rejected))
    page.emulate_media(media="print")
    assert "filtered by needs a look" in page.inner_text("header")


def test_the_reports_top_names_the_lot_the_date_and_the_limits(sound, grade, page):
    out, _ = grade(next(sound.iterdir()), lot={"reject": 0.025})
    page.goto((out / "report.html").as_uri())
    top = page.inner_text("header")
    for words in (summary(out)["lot"], summary(out)["date"][:10], "2.5% rejected", "in 1 photo.", "rot pass"):
        assert words in top
    assert "this model cannot give it" in page.inner_text("tr:has(.reject)")


def test_importing_the_grader_leaves_pillows_guard_alone(tmp_path):
    code = "from PIL import Image; before = Image.MAX_IMAGE_PIXELS; from tubergrade import Grader"
    assert call(tmp_path, sys.executable, "-c", f"{code}; print(Image.MAX_IMAGE_PIXELS == before)") == "True\n"
