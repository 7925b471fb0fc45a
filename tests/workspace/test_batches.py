"""From `add` to the audit."""

import json
import shutil

import dagster as dg
import pytest
from builders import BOX, photo, voc, write
from commands import call, run_here, stages_run, tubergrade

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file
from tubergrade.datasets import convert
from tubergrade.pipelines.launch import instance_of
from tubergrade.workspace.create import create
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.workspace import Workspace

HOSTILE = "<b>${x}|rot"


def batch(folder, numbers, label="health"):
    files = {f"{n}.jpg": photo(n) for n in numbers} | {f"{n}.xml": voc((label, BOX)) for n in numbers}
    return write(folder, files)


@pytest.fixture
def root(tmp_path):
    tubergrade(create(tmp_path / "w", "quick").root, "add", batch(tmp_path / "day1", range(10)))
    return tmp_path / "w"


@pytest.mark.slow
def test_a_second_batch_leaves_the_first_alone(root, tmp_path):
    tubergrade(root, "run", "split")
    before = json.loads((root / "data/split/assignments.json").read_text())
    archive = shutil.make_archive(tmp_path / "2026 lot", "zip", batch(tmp_path / "x", range(10, 15), "Healthy"))
    tubergrade(root, "add", archive)
    assert "exists" in tubergrade(root, "add", archive, fails=True)
    assert 'add `"Healthy": "health"` under convert.aliases' in tubergrade(root, "run", "split", fails=True)

    printed = tubergrade(root, "run", "split", "--set", "convert.aliases.healthy=health")
    assert "ingest@day1" not in stages_run(printed)
    after = json.loads((root / "data/split/assignments.json").read_text())
    assert len(after) == 15 and before.items() <= after.items()

    tubergrade(root, "export", "dataset", tmp_path / "coco", "--format", "coco")
    images = [
        image
        for split in ("train", "val", "test")
        for image in json.loads((tmp_path / f"coco/{split}.json").read_text())["images"]
    ]
    assert sorted(image["source"] for image in images) == sorted(f"{n}.jpg" for n in range(15))
    assert all((tmp_path / "coco" / image["file_name"]).is_file() for image in images)

    tubergrade(root, "export", "dataset", tmp_path / "copies", "--format", "yolo", "--augmented")
    pictures = list((tmp_path / "copies/images/train").iterdir())
    assert len(pictures) == 5 * Workspace(root).summary("split")["train"] == len(set(map(hash_file, pictures)))
    assert {path.stem.split("-")[1] for path in pictures} == {"original", "brightness", "contrast", "flip", "blur"}
    assert len(list(root.glob("data/augment/train/*"))) == 3  # a pack for each batch, and their list


@pytest.mark.slow
def test_a_faulty_batch_blocks_training_through_every_door(root):
    raw = write(root / "data/raw/day1", {"0.jpg": b"", "1.jpg": b""})
    hashes = {path: hash_file(path) for path in raw.iterdir()}
    for command in (["tubergrade", "run"], ["dvc", "repro"], ["tubergrade", "run"]):
        assert "failed its set_aside check: 20.0%" in call(root, *command, fails=True)
        assert "20.0% of the batch is faulty" in (root / "data/audit/audit.html").read_text()
        shutil.rmtree(root / "data/audit")
    assert not (root / "data/split").exists()
    tubergrade(root, "run", "split", "--set", "convert.max_set_aside=0.2")
    assert hashes == {path: hash_file(path) for path in raw.iterdir()}


def test_many_batches_are_one_run_with_each_ones_error_and_a_dropped_one_leaves_nothing(root):
    for number, label in enumerate(("health", "scab", "rot"), 2):
        batch(root / f"data/raw/day{number}", range(10 * number, 10 * number + 3), label)
    write(root / "data/raw/day5", {"a.jpg": photo(50)})
    printed = tubergrade(root, "run", "split", fails=True)
    assert all(f"batch 'day{number}' cannot be converted" in printed for number in (3, 4))
    assert "batch 'day5' has 1 photo, and none with usable labels" in printed
    with instance_of(Workspace(root)) as instance:
        assert len(instance.get_runs()) == 1
        assert instance.get_materialized_partitions(dg.AssetKey("ingest")) == {f"day{n}" for n in range(1, 6)}

    for name in ("day3", "day4", "day5"):
        shutil.rmtree(root / "data/raw" / name)
        (root / f"data/raw/{name}.dvc").unlink()
    assert stages_run(tubergrade(root, "run", "split")) == {"split"}
    assert not [*root.glob("data/*/day[34]"), *root.glob(".tubergrade/cache/*@day[34]")]
    assert len(list(root.glob("data/*/day[12]"))) == 6


def test_a_failed_add_leaves_nothing_behind_and_a_misnamed_folder_is_refused_by_name(root, tmp_path):
    def state():
        return sorted(path.name for path in root.glob("data/raw/*")), (root / "dvc.yaml").read_text()

    before, source = state(), batch(tmp_path / "day2", range(10, 13))
    assert "at most 200 bytes" in tubergrade(root, "add", source, "--batch", "x" * 253, fails=True)
    (root / "data/raw/day1").rename(tmp_path / "away")
    assert "data/raw/day1 is missing" in tubergrade(root, "add", source, fails=True)
    (tmp_path / "away").rename(root / "data/raw/day1")
    folders = write(tmp_path / "sorted", {"sound/1.jpg": photo(1), "rot/2.jpg": photo(2)})
    assert "may be classes" in tubergrade(root, "add", folders, fails=True)
    assert state() == before

    (root / "data/raw/day 4").mkdir()
    assert "data/raw/day 4 is left out" in tubergrade(root, "run", fails=True)
    assert "Added data/raw/day2" in tubergrade(root, "add", source)


def test_init_says_when_it_nests_a_repository(root, tmp_path):
    assert f"inside {root}" in tubergrade(root, "init", "inner")
    assert "inside" not in tubergrade(tmp_path, "init", "apart")


def test_params_edited_during_a_step_record_nothing(root, monkeypatch):
    def run_and_edit(*arguments, run=convert.convert_batch):
        edit_params(root / "params.yaml", {"convert.max_set_aside": 0.5})
        return run(*arguments)

    monkeypatch.setattr(convert, "convert_batch", run_and_edit)
    run_here(Workspace(root), "ingest@day1")
    with pytest.raises(TubergradeError, match="changed while it ran"):
        run_here(Workspace(root), "convert@day1")
    assert not (root / "data/convert/day1").exists()


@pytest.mark.slow
def test_the_audit_shows_what_is_wrong(tmp_path, page):
    escaped = HOSTILE.replace("<", "&lt;")
    files = {"twin.jpg": photo(0), "twin.xml": voc((escaped, BOX)), "<i>.jpg": photo(20), "turned.txt": ""}
    files |= {"1.xml": voc(("health", BOX), ("health", (12, 22, 16, 26))), "turned.jpg": photo(21, orientation=6)}
    workspace = create(tmp_path / "w", "quick")
    tubergrade(workspace.root, "add", write(batch(tmp_path / "day1", range(10)), files))
    assert "warning: Classes with no tuber" in tubergrade(workspace.root, "run", "audit")
    counts = dict.fromkeys(("duplicate_groups", "disagreeing_duplicates", "nested_boxes", "spot_sized_boxes"), 1)
    assert workspace.summary("audit").items() >= (counts | {"notes_on_files": 3, "photos_without_tubers": 1}).items()
    page.goto((workspace.folder("audit") / "audit.html").as_uri())
    for text in (HOSTILE, "day1/<i>.jpg", "EXIF rotation", "brightness, contrast, flip, blur"):
        assert text in page.text_content("body")
    assert "the odd one\nday1/twin.jpg\nLabels: twin.xml" in page.inner_text("body")
    assert "Photos labelled as having no tuber: 1" in page.inner_text(".warning")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    write(workspace.folder("raw", "day1"), {"2.xml": voc(("rotten", BOX))})
    assert "audit.html shows what is wrong" in tubergrade(workspace.root, "run", "audit", fails=True)
    page.reload()
    assert '"rotten" is not in convert.classes' in page.inner_text(".trouble")
    assert "day1/twin.jpg" in page.inner_text("body")
    write(workspace.folder("raw", "day1"), {"2.xml": voc(("health", BOX))})
    tubergrade(workspace.root, "run", "audit")
    page.reload()
    assert not page.locator(".trouble").count()
