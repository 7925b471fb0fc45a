"""Grade a lot: photos in; `tubers.csv`, `lot.json` and `report.html` out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tubergrade.datasets.layout import Role, list_files, roles_of
from tubergrade.errors import TubergradeError
from tubergrade.files import write_json
from tubergrade.grading.grader import GradedTuber, Grader
from tubergrade.grading.report import Graded, Report, illustrate
from tubergrade.grading.surveyor import paint
from tubergrade.images import BadImageError, read_rgb, size_of, write_image
from tubergrade.names import distinct_stems
from tubergrade.parallel import each
from tubergrade.tables import spreadsheet

TUBERS, LOT, REPORT, MASKS = "tubers.csv", "lot.json", "report.html", "masks"
_COLUMNS = "image tuber x0 y0 x1 y1 class confidence area_px defect_px damage_ratio grade reason"
_SHOWN_WHOLE = 6  # photos


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str  # in the CSV file
    mask: str  # its mask's file name


def find_photos(inputs: Sequence[Path]) -> list[Photo]:
    """Each file, and the photos in each folder. Names are as short as leaves them distinct."""
    names: dict[Path, str] = {}
    for given in inputs:
        if given.is_dir():
            roles = roles_of(list_files(given))
            names |= {given.absolute() / source: source for source, role in roles.items() if role is Role.PHOTO}
        elif given.exists():
            names[given.absolute()] = given.name
        else:
            raise TubergradeError(f"{given} does not exist; name photos, or folders of them")
    if not names:
        raise TubergradeError(f"no photo was found in {', '.join(map(str, inputs))}")
    uses = Counter(names.values())
    named = zip(names.items(), distinct_stems(names.values()), strict=True)
    return [Photo(path, name if uses[name] == 1 else path.as_posix(), f"{stem}.png") for (path, name), stem in named]


def grade_lot(
    grader: Grader, photos: Sequence[Photo], out: Path, masks: bool = False, confidence: float | None = None
) -> dict[str, Any]:
    """Write the three files, and return what `lot.json` holds. A broken photo is listed, and the rest are graded."""
    if masks and (out / MASKS).is_dir() and any((out / MASKS).iterdir()) and not _wrote_masks(out):
        raise TubergradeError(f"{out / MASKS} holds files that the last `grade` did not write; choose another --out")

    def grade(numbered: tuple[int, Photo]) -> tuple[Photo, Graded | BadImageError]:
        position, photo = numbered
        try:
            rgb = read_rgb(photo.path)
        except BadImageError as error:
            return photo, error
        tubers = grader.grade(rgb, confidence)
        if masks:
            write_image(out / MASKS / photo.mask, paint([tuber.surface for tuber in tubers], size_of(rgb)))
        return photo, illustrate(rgb, tubers, whole=position < _SHOWN_WHOLE)

    out.mkdir(parents=True, exist_ok=True)
    report = Report(grader, confidence)
    with spreadsheet(out / TUBERS, [*_COLUMNS.split(), *(f"share_{kind}" for kind in grader.defects)]) as add:
        for photo, graded in each(grade, list(enumerate(photos)), "grade"):
            if isinstance(graded, BadImageError):
                report.broken[photo.name] = graded.reason
                continue
            report.add(photo.name, graded)
            for number, tuber in enumerate(graded.tubers, 1):
                add([photo.name, number, *_cells(tuber, grader.defects)])
    summary = report.summary()
    if masks:
        renamed = {photo.name: photo.mask for photo in photos if photo.mask != f"{photo.path.stem}.png"}
        summary["renamed_masks"] = renamed
    write_json(out / LOT, summary)
    report.write(out / REPORT)
    return summary


def _wrote_masks(out: Path) -> bool:
    """Whether the last run into this folder wrote masks. If not, those that lie there may be someone's labels."""
    return (out / LOT).exists() and b'"renamed_masks":' in (out / LOT).read_bytes()


def _cells(tuber: GradedTuber, defects: Sequence[str]) -> list[object]:
    shares = [tuber.damage_ratio, *map(tuber.shares.get, defects)]
    ratio, *kinds = (None if share is None else round(share, 6) for share in shares)
    found = [*tuber.box, tuber.label, round(tuber.confidence, 4)]
    return [*found, tuber.area_px, tuber.defect_px, ratio, tuber.grade, tuber.reason, *kinds]
