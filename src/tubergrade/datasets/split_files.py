"""The files of the split step: each photo's assignment, and the samples of each split."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from tubergrade.core.files import hash_file, hash_value, write_json
from tubergrade.core.samples import SPLITS, Sample, write_samples
from tubergrade.datasets.split import ASSIGNMENTS, Assignment


def write_split(
    out: Path, samples: Sequence[Sample], assignments: Sequence[Assignment], data: Path
) -> dict[str, list[Sample]]:
    """Write them with paths relative to the workspace's `data` folder. Returns the samples of each split."""
    assigned = list(zip(samples, assignments, strict=True))
    write_json(out / ASSIGNMENTS, {sample.name: asdict(assignment) for sample, assignment in assigned})
    splits = {}
    for split in SPLITS:
        splits[split] = [sample for sample, assignment in assigned if assignment.split == split]
        (out / split).mkdir()
        write_samples(out / split, (_relative(sample, data) for sample in splits[split]))
    return splits


def tubers_by_class(splits: Mapping[str, Sequence[Sample]], classes: Sequence[str]) -> list[dict[str, object]]:
    counts = {
        split: Counter(tuber.label for photo in photos for tuber in photo.tubers) for split, photos in splits.items()
    }
    return [{"class": name, **{split: counts[split][name] for split in splits}} for name in classes]


def content_hash(samples: Sequence[Sample]) -> str:
    """Hash the pixels and the labels alone, since renaming a file does not make another dataset."""
    hashes = []
    for sample in samples:
        # A default is left out, so that a test set keeps the hash that its earlier scores were stored under.
        tubers = [{key: value for key, value in vars(tuber).items() if value is not True} for tuber in sample.tubers]
        hashes.append(hash_value([sample.pixels, tubers, sample.mask and hash_file(sample.mask)]))
    return hash_value(sorted(hashes))


def _relative(sample: Sample, data: Path) -> Sample:
    mask = sample.mask and Path("../..", sample.mask.relative_to(data))
    return replace(sample, image=Path(sample.name), mask=mask)
