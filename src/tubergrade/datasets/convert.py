"""Turn a batch into samples, and account for every file in it."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import write_image
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, write_samples
from tubergrade.datasets.assemble import Assembly
from tubergrade.datasets.batch import Batch
from tubergrade.datasets.formats.shapes import Labels
from tubergrade.datasets.ingest import File
from tubergrade.datasets.layout import Role
from tubergrade.datasets.problems import NEEDS_FIXING, Kind, Problem, Problems
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.datasets.survey import survey_masks
from tubergrade.datasets.vocabulary import Vocabulary, nested
from tubergrade.reporting.tables import spreadsheet

PROBLEMS = "problems.csv"
_SPOILED = "its labels cannot be used; fix them"
_SET_ASIDE = (Kind.FAULT, Kind.UNLABELLED, Kind.IGNORED)


@dataclass(frozen=True)
class Conversion:
    samples: list[Sample]
    problems: Problems
    used: set[str]
    set_aside: set[str]
    faulty_share: float  # of the photos and label files; litter and unlabelled photos are not faults


def convert_batch(folder: Path, files: Sequence[File], settings: ConvertSettings, out: Path) -> Conversion:
    """Write the batch's samples, masks and problems to `out`, or raise one error that lists every problem."""
    batch = Batch(folder, {file.source: file.role for file in files}, settings.batch(folder.name))
    vocabulary, survey = Vocabulary(settings), survey_masks(batch)
    # In a format that some photos draw defects in, a photo without any has none.
    marking = {
        _format_of(source, labels)
        for attachments in batch.attached.values()
        for source, labels in attachments.labels.items()
        for shape, inside in zip(labels.shapes, nested(labels.shapes), strict=True)
        if vocabulary.is_defect(shape.name, inside)
    }

    def sample_of(photo: File) -> tuple[Sample | None, Problems]:
        attachments = batch.attached[photo.source]
        marks = any(_format_of(source, labels) in marking for source, labels in attachments.labels.items())
        assembly = Assembly(batch, vocabulary, survey, photo, marks)
        problems = assembly.problems
        if photo.fault:
            problems.add(photo.source, Kind.FAULT, photo.fault)
            return None, problems
        reading = None if attachments.spoiled else assembly.read(attachments)
        if reading is None:
            if attachments.spoiled or problems.sources(Kind.FAULT, Kind.ERROR):
                problems.add(photo.source, Kind.FAULT, _SPOILED)
            else:
                problems.add(photo.source, Kind.UNLABELLED, "has no label file, so it is left out; label it")
            return None, problems
        mask = None if reading.mask is None else Path("masks", f"{photo.source}.png")
        if mask and reading.mask is not None:
            write_image(out / mask, reading.mask)
        size, scribbles = (photo.width, photo.height), attachments.images.get(Role.SCRIBBLES)
        place = folder.name, photo.source, Path(photo.source)
        sample = Sample(*place, photo.pixels, size, tuple(reading.tubers), mask, scribbles, attachments.metadata)
        return replace(sample, verified=attachments.verified), problems

    samples, problems = [], batch.problems
    for sample, found in each(sample_of, [file for file in files if file.role == Role.PHOTO], "convert"):
        samples += [sample] if sample else []
        problems += found
    if problems.sources(Kind.ERROR):
        errors = Problems(p for p in problems if p.message != _SPOILED)
        raise TubergradeError(f"batch '{folder.name}' cannot be converted:\n{errors.listing(*NEEDS_FIXING)}")

    conversion = _account(files, batch, samples)
    write_samples(out, samples)
    with spreadsheet(out / PROBLEMS, ["file", "kind", "message"]) as add:
        for problem in sorted(set(problems)):
            add([problem.source, problem.kind, problem.message])
    return conversion


def _format_of(source: str, labels: Labels) -> tuple[str, bool, bool]:
    return Path(source).suffix.lower(), labels.relative, labels.verified


def _account(files: Sequence[File], batch: Batch, samples: list[Sample]) -> Conversion:
    problems = batch.problems
    faulty = problems.sources(Kind.FAULT)
    used = {sample.source for sample in samples}
    for sample in samples:
        attachments = batch.attached[sample.source]
        used |= set(attachments.labels) | (set(attachments.images.values()) - faulty)
    used |= {file.source for file in files if file.role == Role.LEGEND}
    everything = {file.source for file in files}
    for source in everything - used - problems.sources(*_SET_ASIDE):
        problems.add(source, Kind.FAULT, "its photo is set aside")
    counted = {file.source for file in files if file.role != Role.LEGEND} - problems.sources(Kind.IGNORED)
    share = len(problems.sources(Kind.FAULT) - used) / max(len(counted), 1)
    return Conversion(samples, problems, used, everything - used, share)


def read_problems(folder: Path) -> Problems:
    with (folder / PROBLEMS).open(encoding="utf-8", newline="") as file:
        return Problems(Problem(row["file"], Kind(row["kind"]), row["message"]) for row in csv.DictReader(file))
