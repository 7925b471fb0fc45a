import zipfile

import pytest
from builders import photo, voc, write

from tubergrade.core.errors import TubergradeError
from tubergrade.datasets.layout import list_files
from tubergrade.datasets.sources import copy_source


def zipped(folder, files):
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "a.zip"


def test_a_zip_and_a_folder_give_the_same_files(tmp_path):
    files = {"set/土豆.jpg": photo(), "set/土豆.xml": voc(), "set/.git/HEAD": "x", ".dvcignore": "*"}
    copy_source(zipped(tmp_path, {name.replace("/", "\\"): data for name, data in files.items()}), tmp_path / "one")
    (write(tmp_path / "source", files) / "set" / "loop").symlink_to("..")
    copy_source(tmp_path / "source", tmp_path / "two")
    assert list_files(tmp_path / "one") == list_files(tmp_path / "two") == ["set/土豆.jpg", "set/土豆.xml"]


@pytest.mark.parametrize("name", ["../a.jpg", "x/../../a.jpg", "..\\a.jpg", "C:/a.jpg", "{folder}/a.jpg"])
def test_a_zip_cannot_leave_its_folder(tmp_path, name):
    with pytest.raises(TubergradeError, match="outside its folder"):
        copy_source(zipped(tmp_path, {name.format(folder=tmp_path): photo()}), tmp_path / "out")
    assert list_files(tmp_path) == ["a.zip"]


def test_a_zip_bomb_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(TubergradeError, match="past the limit"):
        copy_source(zipped(tmp_path, {f"{n}.jpg": bytes(30 << 20) for n in range(10)}), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_names_in_a_code_page_need_its_name(tmp_path):
    archive = zipped(tmp_path, {"NAME.jpg": photo()})
    archive.write_bytes(archive.read_bytes().replace(b"NAME", "土豆".encode("gbk")))
    with pytest.raises(TubergradeError, match="--encoding gbk"):
        copy_source(archive, tmp_path / "out")
    copy_source(archive, tmp_path / "out", "gbk")
    assert list_files(tmp_path / "out") == ["土豆.jpg"]
