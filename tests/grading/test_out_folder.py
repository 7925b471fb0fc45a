"""A folder that has been graded into before."""

import os
import time

import pytest
from builders import write

from tubergrade.core.errors import TubergradeError
from tubergrade.grading.out_folder import ANNOTATED, MASKS, claimed

RECORD = b'{"image": "a.jpg", "tuber": 1}\n'


def names_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()}


def test_an_earlier_runs_files_go_and_the_users_stay(tmp_path):
    kept = {"tubers.jsonl": RECORD, "labels/a.xml": b"corrected", "notes.txt": b"mine"}
    earlier = {"annotated.mp4": b"x", "masks/a.png": b"x", "report_pictures/30.jpg": b"x", "report.html": b"x"}
    write(tmp_path, kept | earlier | {"lot.json": b'{"renamed_masks": {}}'})
    with claimed(tmp_path):
        assert names_in(tmp_path) == set(kept)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"tubers.jsonl": b'{"tuber": 1, "time": "2027-01-01T08:00:00"}\n'}, {}),
        ({"tubers.jsonl": b"", "lot.json": b'{"line": {"live": true}}'}, {}),
        ({"tubers.jsonl": RECORD}, {"live": True}),
        ({"report.html": b"someone's page"}, {}),
        ({"tubers.csv": b"someone's table", "lot.json": b"{}"}, {}),
        ({"masks/a.png": b"drawn by hand"}, {"optional": [MASKS]}),
        ({"annotated.mp4": b"someone's film"}, {"optional": [ANNOTATED]}),
    ],
)
def test_what_cannot_be_made_again_is_never_replaced(files, options, tmp_path):
    write(tmp_path, files)
    with pytest.raises(TubergradeError, match="choose another --out"), claimed(tmp_path, **options):
        pass
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_a_mask_that_was_corrected_since_is_kept(tmp_path):
    write(tmp_path, {"tubers.jsonl": RECORD, "masks/a.png": b"x", "lot.json": b'{"renamed_masks": {}}'})
    time.sleep(0.05)
    os.utime(tmp_path / "masks" / "a.png")
    with pytest.raises(TubergradeError, match=r"a\.png was changed"), claimed(tmp_path):
        pass


def test_two_runs_cannot_share_a_folder(tmp_path):
    with claimed(tmp_path), pytest.raises(TubergradeError, match="another `grade`"), claimed(tmp_path):
        pass
