"""Turn a batch into samples, and account for every file in it."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_json
from tubergrade.core.images import Array, write_image
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, write_samples
from tubergrade.datasets.assemble import Assembly
from tubergrade.datasets.batch import Attachments, Batch
from tubergrade.datasets.checked import is_a_habit, with_checks
from tubergrade.datasets.ingest import File
from tubergrade.datasets.layout import Role
from tubergrade.datasets.mask_meaning import Survey, survey_masks
from tubergrade.datasets.problems import NEEDS_FIXING, Kind, Problem, Problems
from tubergrade.datasets.settings import ConvertSettings
from tubergrade.datasets.unusable import why_unusable
from tubergrade.datasets.vocabulary import Vocabulary
from tubergrade.reporting.tables import spreadsheet

PROBLEMS, LABEL_FILES = "problems.csv", "label_files.json"
_SPOILED = "its labels cannot be used; fix them"
_SET_ASIDE = (Kind.FAULT, Kind.UNLABELLED, Kind.IGNORED, Kind.UNREAD)
_BLACK = 6  # mean brightness, of 255


@dataclass(frozen=True)
class Conversion:
    samples: list[Sample]
    problems: Problems
    used: set[str]
    set_aside: set[str]
    faulty_share: float  # of the photos and label files; litter and unlabelled photos are not faults
    unusable: str | None  # why it has no sample, if so


@dataclass(frozen=True)
class _Photo:
    """A photo by itself, before the rest of its batch says which of its tubers were checked for defects."""

    problems: Problems
    sample: Sample | None = None
    spotted: frozenset[int] = frozenset()
    formats: frozenset[object] = frozenset()  # of its label files; none if its mask came as a picture


def convert_batch(folder: Path, files: Sequence[File], settings: ConvertSettings, out: Path) -> Conversion:
    """Write the batch's samples, masks and problems to `out`. An error lists all that needs fixing."""
    batch = Batch(folder, {file.source: file.role for file in files}, settings.batch(folder.name))
    vocabulary = Vocabulary(settings)
    read_photo = partial(_read_photo, batch, vocabulary, survey_masks(batch), out)
    photos = list(each(read_photo, [file for file in files if file.role == Role.PHOTO], "convert"))
    for photo in photos:
        batch.problems += photo.problems
    samples = _checked_samples(photos, batch, vocabulary, out)
    errors = _errors(batch)
    conversion = _account(files, batch, samples)

    # Also after an error, since the audit shows them.
    write_samples(out, samples)
    label_files = {sample.source: batch.attached[sample.source].sources for sample in samples}
    write_json(
        out / LABEL_FILES, {photo: sorted(conversion.used.intersection(files)) for photo, files in label_files.items()}
    )
    with spreadsheet(out / PROBLEMS, ["file", "kind", "message"]) as add:
        for problem in sorted(set(batch.problems)):
            add([problem.source, problem.kind, problem.message])
    if errors:
        raise TubergradeError(f"batch '{folder.name}' cannot be converted:\n{errors}")
    return conversion


def _read_photo(batch: Batch, vocabulary: Vocabulary, survey: Survey, out: Path, photo: File) -> _Photo:
    attachments = batch.attached[photo.source]
    assembly = Assembly(batch, vocabulary, survey, photo)
    note = partial(assembly.problems.add, photo.source)
    reading = None if photo.fault or attachments.spoiled else assembly.read(attachments)
    if reading is None:
        if photo.fault or attachments.spoiled or assembly.problems.sources(Kind.FAULT, Kind.ERROR):
            note(Kind.FAULT, photo.fault or _SPOILED)
        else:
            note(Kind.UNLABELLED, "has no labels, so it is left out; label it")
        return _Photo(assembly.problems)
    if not reading.tubers and not assembly.problems.sources(Kind.ERROR):
        note(Kind.EMPTY, "its labels hold no tuber; if it shows one, label it or remove its label")
    if photo.brightness < _BLACK:
        note(Kind.SUSPECT, "is nearly black; save it with 8 bits for each colour, or take it again")
    sample = Sample(
        batch=batch.folder.name,
        source=photo.source,
        image=Path(photo.source),
        pixels=photo.pixels,
        size=(photo.width, photo.height),
        tubers=tuple(reading.tubers),
        scribbles=attachments.images.get(Role.SCRIBBLES),
        metadata=attachments.metadata,
        verified=attachments.verified,
    )
    if reading.mask is not None:
        sample = _with_mask(sample, reading.mask, out)
    return _Photo(
        assembly.problems, sample, reading.spotted, frozenset() if reading.is_painted else _formats(attachments)
    )


def _formats(attachments: Attachments) -> frozenset[object]:
    files = attachments.labels.items()
    return frozenset((Path(source).suffix.lower(), labels.relative, labels.verified) for source, labels in files)


def _with_mask(sample: Sample, mask: Array, out: Path) -> Sample:
    path = Path("masks", f"{sample.source}.png")
    write_image(out / path, mask)
    return replace(sample, mask=path)


def _checked_samples(photos: Sequence[_Photo], batch: Batch, vocabulary: Vocabulary, out: Path) -> list[Sample]:
    """In a format that spots are drawn in, mark the tubers that were checked, and give their photos a mask."""
    totals = Counter(form for photo in photos for form in photo.formats)
    spotted = Counter(form for photo in photos if photo.spotted for form in photo.formats)

    def checked(pair: tuple[_Photo, Sample]) -> Sample:
        photo, sample = pair
        if photo.formats.isdisjoint(spotted):
            return sample
        if not batch.settings.all_spots_drawn:
            habit = any(is_a_habit(spotted[form], totals[form]) for form in photo.formats)
            tubers = with_checks(sample.tubers, photo.spotted, vocabulary, habit)
            for label in {tuber.label for tuber in tubers if not tuber.checked}:
                batch.problems.add(sample.source, Kind.UNCHECKED, _unchecked(label, sample.batch))
            if tubers and not any(tuber.checked for tuber in tubers):
                return replace(sample, mask=None)
            sample = replace(sample, tubers=tubers)
        return sample if sample.mask else _with_mask(sample, np.zeros(sample.size[::-1], np.uint8), out)

    return list(each(checked, [(photo, photo.sample) for photo in photos if photo.sample]))


def _unchecked(label: str, batch: str) -> str:
    return (
        f"a '{label}' has no spot, so its defects are taken as unknown; draw them or, if it has none, "
        f"set convert.batches.{batch}.all_spots_drawn"
    )


def _errors(batch: Batch) -> str | None:
    if not batch.problems.sources(Kind.ERROR):
        return None
    return Problems(problem for problem in batch.problems if problem.message != _SPOILED).listing(*NEEDS_FIXING)


def _account(files: Sequence[File], batch: Batch, samples: list[Sample]) -> Conversion:
    problems = batch.problems
    unusable = None if samples else why_unusable(batch)
    faulty = problems.sources(Kind.FAULT)
    used = {sample.source for sample in samples}
    for sample in samples:
        attachments = batch.attached[sample.source]
        used |= set(attachments.labels) | (set(attachments.images.values()) - faulty)
    passed_over = problems.sources(Kind.IGNORED, Kind.UNREAD)
    used |= {file.source for file in files if file.role == Role.LEGEND} - passed_over
    everything = {file.source for file in files}
    for source in everything - used - problems.sources(*_SET_ASIDE, Kind.ERROR):
        problems.add(source, Kind.FAULT, "its photo is set aside")
    counted = {file.source for file in files if file.role != Role.LEGEND} - passed_over
    share = len(problems.sources(Kind.FAULT) - used) / max(len(counted), 1)
    return Conversion(samples, problems, used, everything - used, share, unusable)


def read_problems(folder: Path) -> Problems:
    with (folder / PROBLEMS).open(encoding="utf-8", newline="") as file:
        return Problems(Problem(row["file"], Kind(row["kind"]), row["message"]) for row in csv.DictReader(file))
