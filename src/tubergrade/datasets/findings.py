"""What looks wrong with a dataset's labels, photo by photo."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tubergrade.core.files import read_json
from tubergrade.core.geometry import area, iou, overlapping
from tubergrade.core.samples import Sample, read_samples
from tubergrade.datasets.convert import LABEL_FILES, read_problems
from tubergrade.datasets.ingest import File, read_files
from tubergrade.datasets.problems import Kind, Problems

_NESTED = 0.9  # of a box lies in one at least twice as large
_SPOT = 0.03  # of the median box's area
_SAME_BOX = 0.5  # IoU
_VOTERS = 25  # copies of one photo that say which labels are the usual ones


@dataclass(frozen=True)
class BatchFacts:
    name: str
    files: Sequence[File]
    samples: Sequence[Sample]
    problems: Problems
    label_files: Mapping[str, list[str]]  # by each sample's source


@dataclass(frozen=True)
class Suspect:
    """A photo to look at."""

    sample: Sample
    tubers: Sequence[int] = field(default_factory=list)  # the positions of those to mark
    note: str = ""


def read_batch(raw: Path, ingested: Path, converted: Path) -> BatchFacts:
    listed = converted / LABEL_FILES
    label_files = read_json(listed) if listed.exists() else {}
    return BatchFacts(
        raw.name, read_files(ingested), read_samples(converted, raw), read_problems(converted), label_files
    )


def findings_in(batches: Sequence[BatchFacts], copies: Mapping[str, str]) -> dict[str, list[list[Suspect]]]:
    """Give each kind's findings. A finding is one photo, or the copies of one with the odd ones first."""
    samples = [sample for batch in batches for sample in batch.samples]
    by_original: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_original[copies.get(sample.name, sample.key)].append(sample)
    groups = sorted((group for group in by_original.values() if len(group) > 1), key=len, reverse=True)
    duplicates = [odd_ones_first(group) for group in groups]
    areas = area(np.concatenate([np.empty((0, 4)), *(sample.boxes for sample in samples)]))
    smallest = _SPOT * np.median(areas) if len(areas) else 0
    nested = [Suspect(sample, nested_boxes(sample)) for sample in samples]
    spots = [Suspect(sample, np.flatnonzero(area(sample.boxes) < smallest).tolist()) for sample in samples]
    return {
        "suspect_photos": list(_noted(batches, Kind.SUSPECT, Kind.ROTATED, Kind.TOUCHING)),
        "photos_without_tubers": [[Suspect(sample)] for sample in samples if not sample.tubers],
        "disagreeing_duplicates": [group for group in duplicates if group[0].note],
        "nested_boxes": [[suspect] for suspect in nested if suspect.tubers],
        "spot_sized_boxes": [[suspect] for suspect in spots if suspect.tubers],
        "duplicate_groups": duplicates,
    }


def odd_ones_first(copies: Sequence[Sample]) -> list[Suspect]:
    """Hold each copy against the one that most others agree with."""
    voters = copies[:_VOTERS]
    usual = max(voters, key=lambda voter: sum(_agree(voter, other) for other in voters))
    odd = [Suspect(copy, _unmatched(copy, usual), "the odd one") for copy in copies if not _agree(copy, usual)]
    return [*odd, *(Suspect(copy) for copy in copies if _agree(copy, usual))]


def nested_boxes(sample: Sample) -> list[int]:
    inner, outer, shared = overlapping(sample.boxes, sample.boxes)
    areas = area(sample.boxes)
    return sorted(set(inner[(shared >= _NESTED * areas[inner]) & (2 * areas[inner] <= areas[outer])].tolist()))


def _agree(first: Sample, second: Sample) -> bool:
    return len(first.tubers) == len(second.tubers) and not _unmatched(first, second)


def _unmatched(copy: Sample, usual: Sample) -> list[int]:
    """By class and, where the pixels are the same and so the boxes should be, by box."""
    labels, usual_labels = ([tuber.label for tuber in sample.tubers] for sample in (copy, usual))
    if copy.pixels == usual.pixels and labels and usual_labels:
        matches = np.equal.outer(labels, usual_labels) & (iou(copy.boxes, usual.boxes) >= _SAME_BOX)
        return np.flatnonzero(~matches.any(1)).tolist()
    surplus = Counter(labels) - Counter(usual_labels)
    return [position for position, label in enumerate(labels) if label in surplus]


def _noted(batches: Sequence[BatchFacts], *kinds: Kind) -> Iterator[list[Suspect]]:
    for batch in batches:
        notes = {problem.source: problem.message for problem in batch.problems if problem.kind in kinds}
        yield from ([Suspect(sample, note=notes[sample.source])] for sample in batch.samples if sample.source in notes)
