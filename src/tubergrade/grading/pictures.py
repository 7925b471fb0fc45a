"""Whole photos and frames with their tubers drawn on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tubergrade.core.geometry import Box
from tubergrade.core.images import Array, encode_jpeg, size_of
from tubergrade.grading.grader import GradedTuber
from tubergrade.grading.out_folder import PICTURES
from tubergrade.grading.rules import Grade
from tubergrade.inference.segmenter import paint
from tubergrade.reporting.drawing import Colour, Mark, data_url, draw

GRADE_COLOURS: dict[Grade, Colour] = {
    "pass": (22, 140, 70),
    "review": (40, 110, 210),
    "downgrade": (200, 120, 0),
    "reject": (205, 40, 45),
    "foreign": (120, 80, 160),
}
_UNRECORDED: Colour = (0, 0, 0)
EMBEDDED = 24  # pictures in the report itself; the rest lie beside it
_SIDES = (640, 1600)  # pixels, the least and the most
_ROOM_FOR_A_TUBER = 130  # pixels
_MOST_NAMED = 12  # with more tubers in a photo, their classes would hide them


@dataclass(frozen=True)
class Picture:
    name: str
    url: str
    embedded: bool


def draw_graded(
    rgb: Array,
    tubers: Sequence[GradedTuber],
    side: int,
    captions: Sequence[tuple[str, Grade]],
    others: Sequence[Box] = (),
) -> Array:
    """Draw each tuber's outline and defects, with a caption in the colour of a grade. `others` got no record."""
    marks = [Mark(box, "?", _UNRECORDED) for box in others]
    for tuber, (text, grade) in zip(tubers, captions, strict=True):
        marks.append(Mark(tuber.box, text, GRADE_COLOURS[grade], tuber.outline))
    return draw(rgb, side, marks, paint([tuber.mask for tuber in tubers], size_of(rgb)))


def caption_of(tuber: GradedTuber, number: int | None, in_full: bool = True) -> tuple[str, Grade]:
    words = [f"#{number}"] if number else []
    # OpenCV's letters are ASCII only.
    if in_full and tuber.label.isascii():
        words.append(tuber.label)
    if in_full and tuber.damage_ratio is not None:
        words.append(f"{tuber.damage_ratio:.1%}")
    return " ".join(words), tuber.grade


def picture_of_photo(
    name: str, rgb: Array, tubers: Sequence[GradedTuber], others: Sequence[Box], position: int, out: Path
) -> Picture:
    """Draw a lot's photo for its report. Past the first few, the picture is written into `out`."""
    in_full = len(tubers) <= _MOST_NAMED
    captions = [caption_of(tuber, number, in_full) for number, tuber in enumerate(tubers, 1)]
    side = min(max(_SIDES[0], round(_ROOM_FOR_A_TUBER * len(tubers) ** 0.5)), _SIDES[1])
    drawn = draw_graded(rgb, tubers, side, captions, others)
    if position < EMBEDDED:
        return Picture(name, data_url(drawn), embedded=True)
    url = f"{PICTURES}/{position + 1}.jpg"
    (out / PICTURES).mkdir(exist_ok=True)
    (out / url).write_bytes(encode_jpeg(drawn, 80))
    return Picture(name, url, embedded=False)
