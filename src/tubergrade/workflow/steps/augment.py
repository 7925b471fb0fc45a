"""Write the trainers' images. Each photo's are made once, in the cache, and linked from there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tubergrade.datasets.augment import augment
from tubergrade.datasets.samples import Sample, read_samples, write_samples
from tubergrade.datasets.settings import AugmentSettings
from tubergrade.drawing import sheet_of_samples
from tubergrade.files import hash_file, hash_value
from tubergrade.images import write_image
from tubergrade.memo import MEMO, remembered
from tubergrade.workflow.datasets import side_of
from tubergrade.workflow.outputs import PREVIEW, Job, Summary


@dataclass(frozen=True)
class _Made:
    key: str
    samples: list[Sample]
    files: dict[str, tuple[str, int]]  # by path: its hash, and when it was written


def run(job: Job, settings: AugmentSettings) -> Summary:
    names = {key: job.summary("split")[key] for key in ("classes", "defects")}
    counts = {side: _write(job, side, settings) for side in ("train", "val")}
    first = read_samples(job.out / "train", job.out / "train", limit=10)
    write_image(job.out / PREVIEW, sheet_of_samples(first, names["classes"]))
    return counts | names


def _write(job: Job, side: str, settings: AugmentSettings) -> int:
    out, cache = job.out / side, job.cache / side
    # Without metadata, so that correcting it retrains nothing.
    samples = [replace(sample, metadata={}) for sample in side_of(job, side)]
    keys = [hash_value([repr(replace(s, image=Path(), mask=None)), s.mask and hash_file(s.mask)]) for s in samples]
    for folder in (out / "images", cache, *[out / "masks"] * any(sample.mask for sample in samples)):
        folder.mkdir(parents=True, exist_ok=True)
    for unused in {entry.name for entry in cache.iterdir()} - set(keys):
        shutil.rmtree(cache / unused)

    def linked() -> Iterator[Sample]:
        work, keyed = (
            partial(_make, cache, side == "train", settings),
            [(k, (k, s)) for k, s in zip(keys, samples, strict=True)],
        )
        for made in remembered(work, keyed, job.cache / f"{side}-{MEMO}", "augment", partial(_intact, cache)):
            for name, (own_hash, _) in made.files.items():
                _link(f"{cache}/{made.key}/{name}", target := out / name)
                job.hashes[target] = own_hash
            yield from made.samples

    return write_samples(out, linked())


def _make(cache: Path, training: bool, settings: AugmentSettings, keyed: tuple[str, Sample]) -> _Made:
    shutil.rmtree(folder := cache / keyed[0], ignore_errors=True)
    samples = augment(keyed[1], training, settings, folder)
    names = {str(path) for sample in samples for path in (sample.image, sample.mask) if path}
    return _Made(keyed[0], samples, {n: (hash_file(folder / n), (folder / n).stat().st_mtime_ns) for n in names})


def _intact(cache: Path, made: _Made) -> bool:
    """An output that is edited in place changes its twin in the cache."""
    with suppress(FileNotFoundError):
        return all((cache / made.key / name).stat().st_mtime_ns == when for name, (_, when) in made.files.items())
    return False


def _link(source: str, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # some shared and portable disks have no hard links
        shutil.copyfile(source, target)
