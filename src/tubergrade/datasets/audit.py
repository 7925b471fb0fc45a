"""The page that shows a dataset to its owner."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from tubergrade.core.geometry import area, crop, overlap, window_around
from tubergrade.core.images import Array, fit, read_rgb
from tubergrade.core.parallel import each
from tubergrade.core.samples import SPLITS, Sample, Tuber, spread
from tubergrade.datasets.ingest import File
from tubergrade.datasets.problems import Kind, Problems
from tubergrade.datasets.split import REASONS, Assignment
from tubergrade.reporting.drawing import colour_of, data_url, draw_sample, sheet
from tubergrade.reporting.pages import histogram, write_page

AUDIT = "audit.html"
_EXAMPLES, _CROPS, _LISTED = 12, 24, 1000
_NESTED = 0.9  # of a box lies in one at least twice as large
_SPOT = 0.03  # of the median box's area


@dataclass(frozen=True)
class BatchFacts:
    name: str
    files: Sequence[File]
    samples: Sequence[Sample]
    problems: Problems
    counts: Mapping[str, Any]


def write_audit(
    path: Path,
    batches: Sequence[BatchFacts],
    assignments: Mapping[str, Assignment],
    augmented: Sequence[Sample],
    dataset: Mapping[str, Any],
) -> dict[str, int]:
    """Returns how many findings of each kind there are. Pictures show a few; lists name up to a thousand."""
    samples, classes = [sample for batch in batches for sample in batch.samples], dataset["classes"]
    boxes = np.concatenate([sample.boxes for sample in samples])
    copies: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        copies[assignments[sample.name].copies].append(sample)
    duplicates = sorted((group for group in copies.values() if len(group) > 1), key=len, reverse=True)
    usual = float(np.median(area(boxes))) if len(boxes) else 0
    findings = {
        "duplicate_groups": duplicates,
        "disagreeing_duplicates": [group for group in duplicates if disagree(group)],
        "nested_boxes": [[sample] for sample in samples if has_nested_box(sample)],
        "spot_sized_boxes": [[sample] for sample in samples if (area(sample.boxes) < _SPOT * usual).any()],
    }
    problems = [(f"{batch.name}/{p.source}", str(p.kind), p.message) for batch in batches for p in batch.problems]
    problems += [
        (name, assignment.split, REASONS[assignment.split])
        for name, assignment in assignments.items()
        if assignment.split in REASONS
    ]
    by_kind: dict[str, list[tuple[str, str]]] = {kind: [] for kind in (*Kind, *REASONS)}
    for name, kind, message in problems:
        by_kind[kind].append((name, message))

    def shown(groups: Sequence[Sequence[Sample]]) -> list[dict[str, Any]]:
        pictures = (sheet([draw_sample(sample, classes, 240) for sample in group[:5]], 5) for group in groups)
        return [
            {"picture": data_url(picture), "samples": group[:5]}
            for picture, group in zip(pictures, groups, strict=True)
        ]

    write_page(
        path,
        dataset=dataset,
        splits=SPLITS,
        colours={name: colour_of(position) for position, name in enumerate(classes)},
        tubers=Counter((tuber.label, assignments[s.name].split) for s in samples for tuber in s.tubers),
        box_sizes=histogram(np.sqrt(area(boxes)).tolist()),
        tubers_per_photo=histogram([len(sample.tubers) for sample in samples]),
        batches=[_batch_row(batch) for batch in batches],
        findings={
            kind: {"count": len(groups), "examples": shown(groups[:_EXAMPLES]), "all": groups[:_LISTED]}
            for kind, groups in findings.items()
        },
        crops={name: _crops(samples, name) for name in classes},
        problems={kind: {"count": len(rows), "rows": rows[:_LISTED]} for kind, rows in by_kind.items() if rows},
        augmented=shown([list(group) for _, group in groupby(augmented, lambda sample: sample.name)][:3]),
    )
    return {kind: len(groups) for kind, groups in findings.items()} | {"notes_on_files": len(problems)}


def disagree(copies: Sequence[Sample]) -> bool:
    """In their classes or, where the pixels are the same and so the boxes should be, in their boxes."""
    if len({tuple(sorted(tuber.label for tuber in sample.tubers)) for sample in copies}) > 1:
        return True
    first: dict[str, Sample] = {}
    for sample in copies:
        twin = first.setdefault(sample.pixels, sample)
        larger = np.maximum(area(sample.boxes)[:, None], area(twin.boxes))
        alike = np.equal.outer([t.label for t in sample.tubers], [t.label for t in twin.tubers])
        if not (alike & (overlap(sample.boxes, twin.boxes) >= 0.5 * larger)).any(1).all():
            return True
    return False


def has_nested_box(sample: Sample) -> bool:
    areas = area(sample.boxes)[:, None]
    return bool(((overlap(sample.boxes, sample.boxes) >= _NESTED * areas) & (2 * areas <= areas.T)).any())


def _batch_row(batch: BatchFacts) -> dict[str, Any]:
    photos = [file for file in batch.files if file.pixels]
    looks = {key: [getattr(photo, key) for photo in photos] for key in ("brightness", "sharpness")}
    spreads = {
        key: np.percentile(values or [0], [5, 50, 95]).round().astype(int).tolist() for key, values in looks.items()
    }
    return {"name": batch.name, **batch.counts, **spreads}


def _crops(samples: Sequence[Sample], label: str) -> str | None:
    def cropped(pair: tuple[Sample, Tuber]) -> Array:
        return fit(crop(read_rgb(pair[0].image), window_around(pair[1].box, 0.05, pair[0].size)), 92)

    pairs = [(sample, tuber) for sample in samples for tuber in sample.tubers if tuber.label == label]
    return data_url(sheet(list(each(cropped, spread(pairs, _CROPS))), _CROPS // 2)) if pairs else None
