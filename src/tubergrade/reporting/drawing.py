"""Pictures for people: boxes, outlines and defects drawn on photos, and sheets of them."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tubergrade.core.geometry import Box, Outline
from tubergrade.core.images import Array, encode_jpeg, fit, read_mask, read_rgb, resize_mask, size_of
from tubergrade.core.samples import FIRST_DEFECT, Sample, spread

Colour = tuple[int, int, int]

# None is the colour of a potato.
PALETTE: tuple[Colour, ...] = (
    (0, 200, 120),
    (170, 90, 255),
    (0, 150, 255),
    (255, 40, 60),
    (255, 60, 220),
    (0, 225, 235),
    (255, 130, 0),
    (60, 60, 230),
)
WHITE: Colour = (255, 255, 255)
# None is the green, blue, orange or red of a grade.
_DEFECT_PALETTE: tuple[Colour, ...] = (
    (255, 60, 220),
    (0, 235, 235),
    (150, 60, 255),
    (240, 255, 0),
    WHITE,
    (255, 175, 215),
    (0, 0, 0),
    (190, 185, 255),
)
_YELLOW: Colour = (255, 235, 0)
_TINT = 0.3
_GAP = 4
_MOST_NAMED = 4  # more names than this would hide a thumbnail


@dataclass(frozen=True)
class Mark:
    box: Box | None = None
    text: str = ""
    colour: Colour = PALETTE[2]
    outline: Outline | None = None


def colour_of(position: int) -> Colour:
    return PALETTE[position % len(PALETTE)]


def defect_colour(position: int) -> Colour:
    return _DEFECT_PALETTE[position % len(_DEFECT_PALETTE)]


def draw(rgb: Array, side: int, marks: Iterable[Mark] = (), mask: Array | None = None) -> Array:
    """A copy with its longer side `side`. The marks and the mask are in the given picture's pixels."""
    picture = fit(rgb, side).copy()
    scale = np.divide(size_of(picture), size_of(rgb))
    if mask is not None:
        _tint(picture, resize_mask(mask, size_of(picture)))
    for mark in marks:
        if mark.outline:
            points = (np.reshape(mark.outline, (-1, 2)) * scale).astype(np.int32)
            cv2.polylines(picture, [points], True, mark.colour, 1 + (side > 500), cv2.LINE_AA)
        if mark.box:
            corner, opposite = (np.reshape(mark.box, (2, 2)) * scale).astype(int).tolist()
            cv2.rectangle(picture, corner, opposite, mark.colour, 1 if mark.outline else 2)
            _label(picture, mark.text, corner, mark.colour)
    return picture


def draw_sample(sample: Sample, classes: Sequence[str], side: int) -> Array:
    named = len(sample.tubers) <= _MOST_NAMED
    marks = [Mark(t.box, t.label if named else "", colour_of(classes.index(t.label)), t.outline) for t in sample.tubers]
    return draw(read_rgb(sample.image), side, marks, read_mask(sample.mask) if sample.mask else None)


def point_out(picture: Array, boxes: Array) -> None:
    """Draw a yellow frame with a black edge around each box, however small that is."""
    for x0, y0, x1, y1 in boxes.round().astype(int).tolist():
        for colour, thickness in (((0, 0, 0), 4), (_YELLOW, 2)):
            cv2.rectangle(picture, (x0 - _GAP, y0 - _GAP), (x1 + _GAP, y1 + _GAP), colour, thickness)


def sheet_of_samples(samples: Sequence[Sample], classes: Sequence[str]) -> Array:
    return sheet([draw_sample(sample, classes, 240) for sample in spread(samples, 10)], 5)


def _tint(picture: Array, mask: Array) -> None:
    for value in range(FIRST_DEFECT, int(mask.max()) + 1):
        where, colour = mask == value, defect_colour(value - FIRST_DEFECT)
        if where.any():
            picture[where] = (1 - _TINT) * picture[where] + _TINT * np.array(colour)
            edges, _ = cv2.findContours(where.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.polylines(picture, edges, True, colour, 1)


def _label(picture: Array, text: str, corner: Sequence[int], colour: Colour) -> None:
    if text:
        font = cv2.FONT_HERSHEY_SIMPLEX, 0.5 if max(picture.shape) > 500 else 0.4
        (width, height), _ = cv2.getTextSize(text, *font, 1)
        x, y = max(0, min(corner[0], picture.shape[1] - width - 6)), max(corner[1], height + 6)
        cv2.rectangle(picture, (x, y - height - 6), (x + width + 6, y), colour, -1)
        cv2.putText(picture, text, (x + 3, y - 4), *font, (0, 0, 0) if sum(colour) > 600 else WHITE, 1, cv2.LINE_AA)


def sheet(pictures: Sequence[Array], columns: int) -> Array:
    """The pictures in rows on white, each in the middle of its cell."""
    height, width = np.max([(1, 1), *(picture.shape[:2] for picture in pictures)], 0) + _GAP
    rows, columns = max(1, -(-len(pictures) // columns)), max(1, min(columns, len(pictures)))
    page = np.full((rows * height, columns * width, 3), 255, np.uint8)
    for position, picture in enumerate(pictures):
        y = position // columns * height + (height - picture.shape[0]) // 2
        x = position % columns * width + (width - picture.shape[1]) // 2
        page[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return page


def data_url(picture: Array) -> str:
    """For a page that needs no other file."""
    return "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(picture, 80)).decode()
