from pathlib import Path

from builders import BOX, photo, write

from tubergrade.core.files import hash_file
from tubergrade.core.images import read_rgb
from tubergrade.core.samples import Sample, Tuber
from tubergrade.datasets import training_images
from tubergrade.datasets.packs import unpack_samples
from tubergrade.datasets.settings import AugmentSettings
from tubergrade.workspace.photo_cache import remembered


def test_a_new_photo_changes_one_pack_and_the_bytes_are_those_of_a_fresh_start(tmp_path, monkeypatch):
    monkeypatch.setattr(training_images, "_PHOTOS_IN_A_PACK", 4)
    raw = write(tmp_path / "raw", {f"{n}.jpg": photo(n) for n in range(24)})
    size = read_rgb(raw / "0.jpg").shape[1::-1]
    samples = [Sample("b", f"{n}.jpg", raw / f"{n}.jpg", str(n), size, (Tuber(BOX, "health"),)) for n in range(24)]

    def packs(name, photos, cache, last):
        def remember(work, keyed, name, intact):
            return remembered(work, keyed, tmp_path / cache / name, "", intact)

        (out := tmp_path / name).mkdir()
        training_images.ImageWriter(AugmentSettings(), out, last, tmp_path / cache, remember, {}).write("train", photos)
        return {path: hash_file(path) for path in out.glob("train/*.zip")}

    first = packs("first", samples[:9] + samples[10:], "cache", {})
    fresh = packs("fresh", samples, "another cache", {})
    originals = {sample.source: sample.image.read_bytes() for sample in samples}
    for sample in samples[:9] + samples[10:]:
        sample.image.unlink()
    second = packs("second", samples, "cache", first)
    assert len(first) > 3 and len(set(first.values()) - set(second.values())) == 1
    assert set(second.values()) == set(fresh.values())

    unpacked = unpack_samples(*[tmp_path / "second/train"] * 2, tmp_path / "files")
    assert len(unpacked) == 5 * 24 and all(map(Path.is_file, (sample.image for sample in unpacked)))
    assert {copy.source: copy.image.read_bytes() for copy in unpacked if copy.copy == "original"} == originals
