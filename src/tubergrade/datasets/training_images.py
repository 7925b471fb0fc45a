"""Write the trainers' images into packs. A known photo's are taken over from the last output."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zipfile import ZipFile
from zlib import crc32

from tubergrade.core.files import hash_file, hash_value
from tubergrade.core.parallel import Remember
from tubergrade.core.samples import Sample, write_samples
from tubergrade.datasets.augment import augment
from tubergrade.datasets.packs import files_of, write_pack
from tubergrade.datasets.settings import AugmentSettings

_PHOTOS_IN_A_PACK = 250  # on average


@dataclass(frozen=True)
class _Made:
    """What one photo gave."""

    samples: list[Sample]
    checksums: dict[str, int]  # of its files, by their names in a pack


@dataclass(frozen=True)
class ImageWriter:
    """Fills the augment step's output."""

    settings: AugmentSettings
    out: Path
    last_packs: Mapping[Path, str]  # those of the last output that are unchanged, with their hashes
    cache: Path  # new images are written here first, so that a killed run keeps them
    remember: Remember
    hashes: dict[str, str]  # gets those of the packs that are taken over, by their paths in the output

    def write(self, split: str, samples: Sequence[Sample]) -> int:
        """Write the images of `train` or `val`. Returns how many there are."""
        (self.out / split).mkdir()
        (fresh := self.cache / "images" / split).mkdir(parents=True, exist_ok=True)
        last = {path.name: path for path in self.last_packs if path.parent.name == split}
        with _Sources(fresh, last.values()) as sources:
            # Without metadata, so that correcting it retrains nothing.
            keyed = [(_key(sample), replace(sample, metadata={})) for sample in samples]
            work = partial(_make, fresh, split == "train", self.settings)
            made = list(self.remember(work, keyed, split, sources.hold))
            for checksums in _in_packs(made):
                name = f"{hash_value(checksums)[:16]}.zip"
                if name in last:
                    _link(last[name], self.out / split / name)
                    self.hashes[f"{split}/{name}"] = self.last_packs[last[name]]
                else:
                    write_pack(self.out / split / name, ((file, sources.read(file)) for file in checksums))
        shutil.rmtree(fresh)
        return write_samples(self.out / split, (sample for photo in made for sample in photo.samples))


class _Sources(ExitStack):
    """Where a picture can be had: among the new files, or else in one of the last packs."""

    def __init__(self, fresh: Path, packs: Iterable[Path]) -> None:
        super().__init__()
        self._fresh = fresh
        opened = [self.enter_context(ZipFile(path)) for path in packs]
        self._packs = {name: pack for pack in opened for name in pack.namelist()}

    def hold(self, made: _Made) -> bool:
        """Say whether all of a photo's files are there, as they were made."""
        return all(self._checksum(name) == checksum for name, checksum in made.checksums.items())

    def read(self, name: str) -> bytes:
        return (self._fresh / name).read_bytes() if self._is_fresh(name) else self._packs[name].read(name)

    def _checksum(self, name: str) -> int | None:
        if self._is_fresh(name):
            return crc32(self.read(name))
        return self._packs[name].getinfo(name).CRC if name in self._packs else None

    def _is_fresh(self, name: str) -> bool:
        return os.access(f"{self._fresh}/{name}", os.F_OK)  # a `Path` would take most of the time


def _in_packs(made: Sequence[_Made]) -> Iterator[dict[str, int]]:
    """A pack ends with its batch or at a photo that its name picks, so that a new photo changes one pack only."""
    checksums: dict[str, int] = {}
    for photo, following in zip(made, [*made[1:], None], strict=False):
        checksums |= photo.checksums
        original = photo.samples[0]
        ends_batch = following is None or following.samples[0].batch != original.batch
        if ends_batch or int(original.key, 16) % _PHOTOS_IN_A_PACK == 0:
            yield checksums
            checksums = {}


def _key(sample: Sample) -> str:
    labels = repr(replace(sample, image=Path(), mask=None, metadata={}))
    return hash_value([labels, sample.mask and hash_file(sample.mask)])


def _make(folder: Path, training: bool, settings: AugmentSettings, sample: Sample) -> _Made:
    copies = augment(sample, training, settings, folder)
    return _Made(copies, {path.as_posix(): crc32((folder / path).read_bytes()) for path in files_of(copies)})


def _link(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # some shared and portable disks have no hard links
        shutil.copyfile(source, target)
