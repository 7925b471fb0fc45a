"""Write the trainers' images. A known photo's are taken over from the last output, which DVC leaves in place."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tubergrade.core.files import hash_file, hash_value
from tubergrade.core.images import write_image
from tubergrade.core.samples import Sample, read_samples, write_samples
from tubergrade.datasets.augment import augment
from tubergrade.datasets.settings import AugmentSettings
from tubergrade.reporting.drawing import sheet_of_samples
from tubergrade.workspace.datasets import side_of
from tubergrade.workspace.outputs import PREVIEW, StepContext, Summary
from tubergrade.workspace.photo_cache import MEMO, remembered


@dataclass(frozen=True)
class _Made:
    samples: list[Sample]
    files: dict[str, tuple[str, int]]  # by path: its hash, and when it was written


def run(context: StepContext, settings: AugmentSettings) -> Summary:
    names = {key: context.summary("split")[key] for key in ("classes", "defects")}
    counts = {side: _write(context, side, settings) for side in ("train", "val")}
    first = read_samples(context.out / "train", context.out / "train", limit=10)
    write_image(context.out / PREVIEW, sheet_of_samples(first, names["classes"]))
    # They were kept there in case of a kill. DVC would copy every file that has a second link.
    for side in counts:
        shutil.rmtree(context.cache / side)
    return counts | names


def _write(context: StepContext, side: str, settings: AugmentSettings) -> int:
    out, fresh, last = context.out / side, context.cache / side, context.folder("augment", side)
    # Without metadata, so that correcting it retrains nothing.
    samples = [replace(sample, metadata={}) for sample in side_of(context, side)]
    keyed = [
        (hash_value([repr(replace(s, image=Path(), mask=None)), s.mask and hash_file(s.mask)]), s) for s in samples
    ]
    for folder in (out / "images", fresh, *[out / "masks"] * any(sample.mask for sample in samples)):
        folder.mkdir(parents=True, exist_ok=True)

    # With strings, since paths would take most of the time.
    def source(name: str) -> str:
        return own if os.access(own := f"{fresh}/{name}", os.F_OK) else f"{last}/{name}"

    def intact(made: _Made) -> bool:
        with suppress(FileNotFoundError):
            return all(_is_unchanged(source(name), *known) for name, known in made.files.items())
        return False

    def linked() -> Iterator[Sample]:
        work = partial(_make, fresh, side == "train", settings)
        for made in remembered(work, keyed, context.cache / f"{side}-{MEMO}", "augment", intact):
            for name, (known, _) in made.files.items():
                _link(source(name), f"{out}/{name}")
                context.hashes[f"{side}/{name}"] = known
            yield from made.samples

    return write_samples(out, linked())


def _make(folder: Path, training: bool, settings: AugmentSettings, sample: Sample) -> _Made:
    samples = augment(sample, training, settings, folder)
    names = {path.as_posix() for own in samples for path in (own.image, own.mask) if path}
    return _Made(samples, {name: (hash_file(folder / name), (folder / name).stat().st_mtime_ns) for name in names})


def _is_unchanged(file: str, known: str, written: int) -> bool:
    """One that DVC has checked out again has a later time."""
    return os.lstat(file).st_mtime_ns == written or hash_file(Path(file)) == known


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # some shared and portable disks have no hard links
        shutil.copyfile(source, target)
