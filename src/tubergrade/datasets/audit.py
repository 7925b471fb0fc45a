"""The page that shows a dataset to its owner."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from tubergrade.core.geometry import area, crop, window_around
from tubergrade.core.images import Array, BadImageError, fit, read_rgb, size_of
from tubergrade.core.parallel import each
from tubergrade.core.samples import SPLITS, Sample, Tuber, spread
from tubergrade.datasets.findings import BatchFacts, Suspect, findings_in
from tubergrade.datasets.problems import NEEDS_FIXING, Kind
from tubergrade.datasets.split import REASONS, Assignment
from tubergrade.reporting.drawing import colour_of, data_url, draw_sample, point_out, sheet
from tubergrade.reporting.pages import histogram, write_page

AUDIT = "audit.html"
_EXAMPLES, _COPIES, _CROPS, _LISTED = 12, 4, 24, 1000
_SIDE = 260
_SET_ASIDE = (Kind.FAULT, Kind.UNREAD, Kind.UNLABELLED, Kind.IGNORED)


@dataclass(frozen=True)
class Splitting:
    """What there is to show once the photos are split and augmented."""

    summary: Mapping[str, Any]
    assignments: Mapping[str, Assignment]
    augmented: Sequence[Sample]


def write_audit(
    path: Path,
    batches: Sequence[BatchFacts],
    classes: Sequence[str],
    copies: Mapping[str, str],
    splitting: Splitting | None = None,
    troubles: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> dict[str, int]:
    """Write the page. Pictures show a few findings of each kind, and lists name up to a thousand.

    Args:
        path: The page's file.
        batches: Each batch, as far as it could be read.
        classes: Every class that a tuber has.
        copies: By each sample's name, what it has in common with the other copies of its photo.
        splitting: None if the run stopped before that.
        troubles: What stopped the run.
        warnings: What else should be read first.

    Returns:
        How many findings of each kind there are.
    """
    samples = [sample for batch in batches for sample in batch.samples]
    assignments = splitting.assignments if splitting else {}
    split_of = {name: assignment.split for name, assignment in assignments.items()}
    findings, notes = findings_in(batches, copies), _notes(batches, split_of)
    label_files = {f"{b.name}/{photo}": files for b in batches for photo, files in b.label_files.items()}
    write_page(
        path,
        troubles=troubles,
        warnings=warnings,
        dataset=splitting and splitting.summary,
        splits=SPLITS if splitting else ["all"],
        colours={name: colour_of(position) for position, name in enumerate(classes)},
        tubers=Counter((tuber.label, split_of.get(s.name, "all")) for s in samples for tuber in s.tubers),
        photos=Counter(split_of.get(sample.name, "all") for sample in samples),
        box_sizes=histogram([size for sample in samples for size in np.sqrt(area(sample.boxes)).tolist()]),
        tubers_per_photo=histogram([len(sample.tubers) for sample in samples]),
        batches=[_batch_row(batch) for batch in batches],
        findings={kind: _shown(found, classes) for kind, found in findings.items()},
        label_files=label_files,
        crops={name: _crops(samples, name) for name in classes},
        notes={kind: {"count": len(rows), "rows": rows[:_LISTED]} for kind, rows in notes.items() if rows},
        needs_fixing=NEEDS_FIXING,
        augmented=_augmentations(splitting.augmented, classes) if splitting else [],
    )
    counts = {kind: len(found) for kind, found in findings.items()}
    return counts | {"notes_on_files": sum(map(len, notes.values()))}


def _notes(batches: Sequence[BatchFacts], split_of: Mapping[str, str]) -> dict[str, list[tuple[str, str]]]:
    by_kind: dict[str, list[tuple[str, str]]] = {kind: [] for kind in (*Kind, *REASONS)}
    for batch in batches:
        for problem in batch.problems:
            by_kind[problem.kind].append((f"{batch.name}/{problem.source}", problem.message))
    for name, split in split_of.items():
        if split in REASONS:
            by_kind[split].append((name, REASONS[split]))
    return by_kind


def _shown(findings: Sequence[list[Suspect]], classes: Sequence[str]) -> dict[str, Any]:
    examples = []
    for finding in spread(findings, _EXAMPLES):
        # The last copy is a usual one, which the odd ones are seen against.
        suspects = finding if len(finding) <= _COPIES else [*finding[: _COPIES - 1], finding[-1]]
        examples.append(list(zip(suspects, each(partial(_picture, classes), suspects), strict=True)))
    return {"count": len(findings), "examples": examples, "all": findings[:_LISTED]}


def _picture(classes: Sequence[str], suspect: Suspect) -> str | None:
    """None for a photo that has gone since its batch was last read."""
    sample = suspect.sample
    try:
        picture = draw_sample(sample, classes, _SIDE)
    except BadImageError:
        return None
    point_out(picture, sample.boxes[list(suspect.tubers)] * _SIDE / max(sample.size))
    return data_url(picture)


def _batch_row(batch: BatchFacts) -> dict[str, Any]:
    photos = [file for file in batch.files if file.pixels]
    used = {source for photo, files in batch.label_files.items() for source in (photo, *files)}
    set_aside = batch.problems.sources(*_SET_ASIDE, Kind.ERROR) - used
    row = {
        "name": batch.name,
        "files": len(batch.files),
        "used": len(batch.files) - len(set_aside),
        "set_aside": len(set_aside),
        "photos": len(batch.samples),
        "tubers": sum(len(sample.tubers) for sample in batch.samples),
        "masks": sum(sample.mask is not None for sample in batch.samples),
    }
    for key in ("brightness", "sharpness"):
        values = [getattr(photo, key) for photo in photos] or [0]
        row[key] = np.percentile(values, [5, 50, 95]).round().astype(int).tolist()
    return row


def _crops(samples: Sequence[Sample], label: str) -> str | None:
    def cropped(pair: tuple[Sample, Tuber]) -> Array | None:
        sample, tuber = pair
        try:
            rgb = read_rgb(sample.image)
        except BadImageError:
            return None
        return fit(crop(rgb, window_around(tuber.box, 0.05, size_of(rgb))), 92)

    pairs = [(sample, tuber) for sample in samples for tuber in sample.tubers if tuber.label == label]
    crops = [picture for picture in each(cropped, spread(pairs, _CROPS)) if picture is not None]
    return data_url(sheet(crops, _CROPS // 2)) if crops else None


def _augmentations(copies: Sequence[Sample], classes: Sequence[str]) -> list[tuple[str, list[str]]]:
    photos = [list(group) for _, group in groupby(copies, lambda sample: sample.name)][:3]
    pictures = [sheet([draw_sample(copy, classes, 220) for copy in photo], 5) for photo in photos]
    return [(data_url(picture), [copy.copy for copy in photo]) for picture, photo in zip(pictures, photos, strict=True)]
