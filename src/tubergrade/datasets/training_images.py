"""Write the trainers' images. A known photo's are taken over from the last output."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tubergrade.core.files import hash_file, hash_value
from tubergrade.core.parallel import Remember
from tubergrade.core.samples import Sample, write_samples
from tubergrade.datasets.augment import augment
from tubergrade.datasets.settings import AugmentSettings


@dataclass(frozen=True)
class _Made:
    samples: list[Sample]
    files: dict[str, tuple[str, int]]  # by path: its hash, and when it was written


@dataclass
class ImageWriter:
    """Its paths are strings wherever there is one for each file, since `Path` would take most of the time."""

    settings: AugmentSettings
    out: Path
    last: Path  # the last output
    scratch: Path  # new images are written here first, so that a killed run keeps them
    remember: Remember
    _hashes: dict[str, str] = field(default_factory=dict)

    def write(self, split: str, samples: Sequence[Sample]) -> int:
        """Write the images of `train` or `val`. Returns how many there are."""
        (self.scratch / "images" / split).mkdir(parents=True, exist_ok=True)
        (self.out / split / "images").mkdir(parents=True)
        if any(sample.mask for sample in samples):
            (self.out / split / "masks").mkdir()
        return write_samples(self.out / split, self._linked(split, samples))

    def finish(self) -> dict[str, str]:
        """Give each written file's hash, by its path in the output."""
        # DVC would copy every file that has a second link.
        shutil.rmtree(self.scratch / "images")
        return self._hashes

    def _linked(self, split: str, samples: Sequence[Sample]) -> Iterator[Sample]:
        # Without metadata, so that correcting it retrains nothing.
        keyed = [(_key(sample), replace(sample, metadata={})) for sample in samples]
        work = partial(_make, self.scratch / "images" / split, split == "train", self.settings)
        for made in self.remember(work, keyed, split, partial(self._is_intact, split)):
            for name, (known_hash, _) in made.files.items():
                _link(self._source(split, name), f"{self.out}/{split}/{name}")
                self._hashes[f"{split}/{name}"] = known_hash
            yield from made.samples

    def _source(self, split: str, name: str) -> str:
        fresh = f"{self.scratch}/images/{split}/{name}"
        return fresh if os.access(fresh, os.F_OK) else f"{self.last}/{split}/{name}"

    def _is_intact(self, split: str, made: _Made) -> bool:
        with suppress(FileNotFoundError):
            return all(_is_unchanged(self._source(split, name), *known) for name, known in made.files.items())
        return False


def _key(sample: Sample) -> str:
    labels = repr(replace(sample, image=Path(), mask=None, metadata={}))
    return hash_value([labels, sample.mask and hash_file(sample.mask)])


def _make(folder: Path, training: bool, settings: AugmentSettings, sample: Sample) -> _Made:
    copies = augment(sample, training, settings, folder)
    names = {path.as_posix() for copy in copies for path in (copy.image, copy.mask) if path}
    return _Made(copies, {name: (hash_file(folder / name), (folder / name).stat().st_mtime_ns) for name in names})


def _is_unchanged(file: str, known_hash: str, written: int) -> bool:
    """One that DVC has checked out again has a later time."""
    return os.lstat(file).st_mtime_ns == written or hash_file(Path(file)) == known_hash


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # some shared and portable disks have no hard links
        shutil.copyfile(source, target)
