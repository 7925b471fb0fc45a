"""With a small model, trained on the synthetic sample from random weights."""

import csv
import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from commands import call, records, summary, tubergrade

from tubergrade import Grader
from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import iou
from tubergrade.core.images import read_mask, read_rgb, write_image
from tubergrade.inference.segmenter import paint
from tubergrade.synthetic.scene import lay, render_scene, tray
from tubergrade.synthetic.tuber import Body

COLUMNS = "image,tuber,x0,y0,x1,y1,class,confidence,area_px,defect_px,damage_ratio,grade,reason,share_green,"
HOSTILE = "=1+1<img src=x onerror=alert(1)>.jpg"


@pytest.fixture(scope="module")
def lot(tmp_path_factory, sample, model):
    folder = tmp_path_factory.mktemp("lot")
    photos = sorted((sample / "images").iterdir())
    for name, source in zip(("x/a.jpg", "y/a.jpg", "b.jpg", HOSTILE), photos, strict=False):
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / "in" / name)
    (folder / "in" / "half.jpg").write_bytes(photos[0].read_bytes()[:3000])
    tubergrade(folder, "grade", "in", "--out", "out", "--model", model, "--masks")
    return folder


def rows_of(lot):
    with (lot / "out" / "tubers.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_unseen_tubers_are_found_and_outlined(model):
    grader, found, outlines = Grader.load(model), [], []
    for seed in range(10):
        scene = render_scene(np.random.default_rng([7, seed]), (320, 240))
        tubers = grader.grade(scene.rgb)
        found += list(iou([box for box, _ in scene.tubers], [t.box for t in tubers]).max(1, initial=0) > 0.5)
        measured, true = paint([t.mask for t in tubers], (320, 240)) > 0, scene.mask > 0
        outlines.append((measured & true).sum() / (measured | true).sum())
    assert np.mean(found) > 0.75 and np.mean(outlines) > 0.7


def test_the_command_line_gives_what_python_gives(lot, model):
    assert (lot / "out" / "tubers.csv").read_text().startswith(COLUMNS)
    rows = [row for row in rows_of(lot) if row["image"] == "b.jpg"]
    tubers = Grader.load(model).grade(read_rgb(lot / "in" / "b.jpg"))
    assert [(row["class"], int(row["area_px"]), row["grade"]) for row in rows] == [
        (tuber.label, tuber.area_px, tuber.grade) for tuber in tubers
    ]
    mask = read_mask(lot / "out" / "masks" / "b.png")
    assert mask.shape == (240, 320) and rows
    assert [(mask > n).sum() for n in (0, 1)] == [
        sum(int(row[key]) for row in rows) for key in ("area_px", "defect_px")
    ]
    for row in rows:
        assert float(row["damage_ratio"]) == pytest.approx(int(row["defect_px"]) / int(row["area_px"]), abs=1e-6)


def test_a_broken_photo_is_listed_and_namesakes_stay_apart(lot):
    summary = json.loads((lot / "out" / "lot.json").read_text())
    assert summary["photos"] == 4 and list(summary["broken_photos"]) == ["half.jpg"]
    assert summary["renamed_masks"] == {"y/a.jpg": "a~2.png"}
    assert {row["image"] for row in rows_of(lot)} == {"x/a.jpg", "y/a.jpg", "b.jpg", f"'{HOSTILE}"}


def test_masks_replace_an_earlier_runs_but_never_a_users(lot, model, tmp_path):
    grade = ["grade", lot / "in" / "b.jpg", "--model", model, "--out"]
    (label := tmp_path / "labelled" / "masks" / "b.png").parent.mkdir(parents=True)
    label.write_bytes(b"a label")
    tubergrade(tmp_path, *grade, "labelled")
    assert "choose another --out" in tubergrade(tmp_path, *grade, "labelled", "--masks", fails=True)
    assert label.read_bytes() == b"a label"
    for _ in range(2):
        tubergrade(tmp_path, *grade, "new", "--masks")


def test_overlapping_boxes_share_no_pixel(model, sample):
    rgb, grader = read_rgb(sample / "images" / "synthetic-0-000.jpg"), Grader.load(model)
    x0, y0, x1, y1 = grader.grade(rgb)[0].box
    surfaces = grader.segmenter.segment(rgb, [(x0, y0, x1, y1), (x0 + 8, y0, x1 + 8, y1)])
    areas = [surface.count(1) for surface in surfaces]
    assert min(areas) > 0 and sum(areas) == np.count_nonzero(paint(surfaces, (320, 240)))


def test_the_report_filters_and_keeps_names_as_text(lot, page):
    page.goto((lot / "out" / "report.html").as_uri())
    rows = rows_of(lot)
    assert HOSTILE in page.inner_text("#gallery") and not page.locator("img[src=x]").count()
    assert page.locator("#gallery figure:visible").count() == len(rows)
    for grade in ("pass", "reject"):
        page.select_option("[name=grade]", grade)
        assert page.locator("#gallery figure:visible").count() == sum(row["grade"] == grade for row in rows)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_grading_imports_neither_torch_nor_mlflow(lot, model):
    script = "import sys; from tubergrade.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    printed = call(lot, sys.executable, "-c", script, "grade", "in/b.jpg", "--out", "one", "--model", model)
    assert "openvino" in printed.split() and {"torch", "mlflow", "dagster", "dvc"}.isdisjoint(printed.split())


def test_bad_input_is_a_clear_error(model, tmp_path):
    with pytest.raises(TubergradeError, match="uint8 RGB"):
        Grader.load(model).grade(np.zeros((9, 9, 3)))
    with pytest.raises(TubergradeError, match="has no model"):
        Grader.load(tmp_path)
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(TubergradeError, match="newer tubergrade"):
        Grader.load(tmp_path)


def test_rules_can_be_replaced_for_one_run(lot, model, tmp_path):
    grade = ["grade", lot / "in", "--out", ".", "--model", model, "--rules", "strict.yaml"]
    (tmp_path / "strict.yaml").write_text("sound: []\nlot: {reject: 0.5}\n")
    tubergrade(tmp_path, *grade, "--mm-per-pixel", "2")
    tubers = records(tmp_path)
    assert (
        all(t["grade"] in ("downgrade", "reject") for t in tubers)
        and summary(tmp_path)["rules"]["lot"]["reject"] == 0.5
    )
    assert all(t["width_mm"] == pytest.approx(2 * t["width_px"], abs=0.2) for t in tubers)
    (tmp_path / "strict.yaml").write_text("grade: {reject_over: 0.2}\n")
    assert "the closest is 'reject_above'" in tubergrade(tmp_path, *grade, fails=True)


def test_matting_can_draw_the_outlines(model):
    scene = render_scene(np.random.default_rng(3), (320, 240))
    tubers = Grader.load(model, outlines="matting").grade(scene.rgb)
    measured, true = paint([t.mask for t in tubers], (320, 240)) > 0, scene.mask > 0
    assert (measured & true).sum() / measured.sum() > 0.95
    assert [t.area_px for t in tubers] != [t.area_px for t in Grader.load(model).grade(scene.rgb)]


@pytest.mark.parametrize("tie", [["--group-pattern", r"(.+)_\d"], ["--group-column", "Tuber"]])
def test_several_photos_of_one_tuber_give_one_record(tie, model, tmp_path):
    rng, names = np.random.default_rng(0), ["a_1.png", "a_2.png", "a_3.png", "b_1.png", "b_2.png", "c.png"]
    ground, body = tray(rng, (320, 240)), Body(rng, "rot", 85)
    for turn, name in enumerate(names):
        lay(body.sprite(0.5 - turn / 4), (rgb := ground.copy())[60:170, 100:210])
        write_image(tmp_path / "in" / name, rgb.clip(0, 255).astype(np.uint8))
    (tmp_path / "in" / "b_2.png").write_bytes(b"broken")
    (tmp_path / "in" / "metadata.csv").write_text("image;tuber\n" + "".join(f"{name};{name[0]}\n" for name in names))
    tubergrade(tmp_path, "grade", "in", "--out", "out", "--model", model, *tie)
    a, b, c = records(tmp_path / "out")
    assert [(t["group"], t["views"]) for t in (a, b, c)] == [("a", 3), ("b", 1), (None, 1)]
    assert (a["image"], a["grade"]) == ("a_3.png", "reject") and a["all_views_ratio"] < a["damage_ratio"]
    assert b["grade"] != "pass" and "b_2.png could not be read" in b["review"]


@pytest.mark.parametrize("confidence", [-1, 50, float("nan")])
def test_a_confidence_that_is_no_share_is_refused(confidence, model, sample):
    rgb = read_rgb(str(sample / "images" / "synthetic-0-000.jpg"))
    with pytest.raises(TubergradeError, match="from 0 to 1"):
        Grader.load(model).grade(rgb, confidence)


def test_two_boxes_on_one_tuber_give_one_record(model, sample):
    grader, rgb = Grader.load(model), read_rgb(sample / "images" / "synthetic-0-000.jpg")
    found = grader.detector.detect(rgb)
    again = replace(found[0], box=tuple(np.add(found[0].box, (4, 0, 8, 3))))
    assert [tuber.box for tuber in grader.grade_detections(rgb, [*found, again])] == [tuber.box for tuber in found]


def test_an_exported_grader_has_all_the_source_that_grading_imports(trained, sample, tmp_path):
    tubergrade(trained, "export", "grader", tmp_path / "line")
    code = (
        "import sys; sys.path.insert(0, 'line/src'); from tubergrade.cli.main import main; assert main() == 0;"
        "files = [module.__file__ for name, module in sys.modules.items() if name.startswith('tubergrade')];"
        "assert all('line/src' in file for file in files), files"
    )
    arguments = ["grade", sample / "images" / "synthetic-0-000.jpg", "--out", "out", "--model", "line/model"]
    assert "Verdict" in call(tmp_path, sys.executable, "-c", code, *arguments)
