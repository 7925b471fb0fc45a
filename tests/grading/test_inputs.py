"""What a lot is made of, and which photos show one tuber."""

import os

import pytest
from builders import write

from tubergrade.core.errors import TubergradeError
from tubergrade.grading.grouping import by_column, by_pattern
from tubergrade.grading.inputs import find_inputs


def lot_of(folder, *names):
    return write(folder / "lot", dict.fromkeys(names, b"x"))


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("b.CR2", "raw file"),
        ("deep/clip.MOV", "is a video"),
        ("more.zip", "is an archive"),
        ("IMG_0042", "not named like a photo"),
        ("b.jpg.part", "not named like a photo"),
        ("masks/b.png", "named like a mask"),
        (".crate2/b.jpg", "hidden folder"),
        (".b.jpg.icloud", "still in iCloud"),
    ],
)
def test_what_may_show_tubers_is_listed(name, why, tmp_path):
    found = find_inputs([lot_of(tmp_path, "a.jpg", name)])
    assert [photo.name for photo in found.photos] == ["a.jpg"]
    assert list(found.not_judged) == [name]
    assert why in found.not_judged[name]


def test_litter_labels_notes_and_earlier_results_are_not(tmp_path):
    litter = [".DS_Store", "Thumbs.db", "__MACOSX/._a.jpg", "a.xml", "labels/a.txt", "classes.txt", "a_mask.png"]
    notes = ["README.md", "LICENSE", "metadata.csv", "a.AAE", "notes.docx", "~$notes.pptx", "MISC/AUTPRINT.MRK"]
    litter += ["System Volume Information/IndexerVolumeGuid", ".thumbnails/a.jpg", ".Trash-1000/b.jpg", ".x/._a.jpg"]
    results = ["tubers.jsonl", "lot.json", "report.html", "report_pictures/25.jpg", "masks/z.png", "annotated.mp4"]
    found = find_inputs([lot_of(tmp_path, "a.jpg", *litter, *notes, *(f"out/{name}" for name in results))])
    assert ([photo.name for photo in found.photos], found.not_judged) == (["a.jpg"], {})


def test_links_and_pipes(tmp_path):
    lot, elsewhere = lot_of(tmp_path, "in/a.jpg"), write(tmp_path / "elsewhere", {"b.jpg": b"x"})
    (lot / "linked").symlink_to(elsewhere)
    (lot / "latest").symlink_to(lot / "in")
    (lot / "gone.jpg").symlink_to(tmp_path / "nothing.jpg")
    os.mkfifo(lot / "pipe.jpg")
    assert set(find_inputs([lot]).not_judged) == {"linked", "gone.jpg", "pipe.jpg"}
    assert "linked" not in find_inputs([lot, lot / "linked"]).not_judged


def test_a_lot_of_raw_files_is_refused_by_name(tmp_path):
    with pytest.raises(TubergradeError, match=r"a\.nef is a camera's raw file"):
        find_inputs([lot_of(tmp_path, "a.nef")])


CRATES = [f"crate{crate}/t1_{side}.jpg" for crate in "AB" for side in (1, 2)]


@pytest.mark.parametrize(
    ("names", "pattern", "groups"),
    [
        (CRATES, r"(.+)_\d", ["crateA/t1"] * 2 + ["crateB/t1"] * 2),
        (CRATES[:2], r"(.+)_\d", ["t1"] * 2),
        (CRATES[::2], r"(.+)_\d", [None] * 2),
        (["t1/side.jpg", "t1/top.jpg"], r"(t\d+)/", ["t1"] * 2),
        (["side/t1.jpg", "top/t1.jpg"], r"\w+/(t\d+)", ["t1"] * 2),
    ],
)
def test_a_pattern_joins_photos_within_a_folder(names, pattern, groups, tmp_path):
    photos = find_inputs([lot_of(tmp_path, *names)]).photos
    assert [photo.group for photo in by_pattern(photos, pattern)] == groups


def test_a_column_joins_photos_within_its_table(tmp_path):
    table = b"file_name,tuber\nt1_1.jpg,1\nt1_2.jpg,1\n"
    lot = write(lot_of(tmp_path, *CRATES), {"crateA/metadata.csv": table, "crateB/metadata.csv": table})
    photos = by_column(find_inputs([lot]).photos, "tuber", [lot])
    assert [photo.group for photo in photos] == ["crateA/1"] * 2 + ["crateB/1"] * 2
