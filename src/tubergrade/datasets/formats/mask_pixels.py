"""A mask's pixels, whichever way its PNG stores them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tubergrade.core.images import Array, BadImageError, opened
from tubergrade.datasets.formats.legends import Colour
from tubergrade.datasets.problems import BadFileError

BLACK = (0, 0, 0)

_MOST_COLOURS = 256
_FEW = 10  # greys below this are indices, which no eye tells apart
_NEAR = 32  # grey levels


@dataclass(frozen=True)
class MaskPixels:
    indices: Array  # uint8
    colours: dict[int, Colour]  # of each index in use; what is transparent is black
    is_painted: bool = False  # only the colours mean anything


def decode(path: Path) -> MaskPixels:
    try:
        with opened(path) as image:
            if image.format in ("JPEG", "MPO"):
                raise BadFileError("JPEG blurs a mask's values; export the masks as PNG")
            if image.mode in ("1", "L", "I", "I;16"):
                return _greys(np.asarray(image.convert("L") if image.mode == "1" else image))
            if image.has_transparency_data and (layer := _layer(image)):
                return layer
            return _palette(image) if image.mode == "P" else _colours(image.convert("RGBA"))
    except BadImageError as error:
        raise BadFileError(error.reason) from None


def by_its_looks(pixels: MaskPixels) -> MaskPixels:
    """Give a mask that looks black and white as 0 and 255, whatever its palette's order and however soft its edges."""
    if any(len(set(colour)) > 1 for colour in pixels.colours.values()):
        return pixels
    levels = {colour[0] for colour in pixels.colours.values()}
    if len(levels) == 1 < len(pixels.colours):
        return pixels
    greys = np.zeros(256, np.uint8)
    greys[list(pixels.colours)] = [colour[0] for colour in pixels.colours.values()]
    shown = cv2.LUT(pixels.indices, greys)
    if levels <= {0, 255} or max(levels) < _FEW:
        return _greys(shown)
    hard = _hardened(shown)
    return pixels if hard is None else _greys(hard)


def _hardened(greys: Array) -> Array | None:
    """Cut soft edges halfway. Gives None if some grey is a region of its own, and so may mean something."""
    counts = np.array(Image.fromarray(greys).histogram())
    white = 128 + int(counts[128:].argmax())
    between = (greys > 0) & (greys != white)
    kernel = np.ones((3, 3), np.uint8)
    flat = greys[between & (cv2.erode(greys, kernel) == cv2.dilate(greys, kernel))].astype(int)
    has_region = ((flat > _NEAR) & (abs(flat - white) > _NEAR)).any() or 2 * len(flat) >= between.sum()
    if has_region or not counts[white] or between.mean() > 0.5:
        return None
    return (greys > white // 2) * np.uint8(255)


def _layer(image: Image.Image) -> MaskPixels | None:
    """Black paint on a transparent layer, as white on black."""
    rgba = np.asarray(image.convert("RGBA"))
    opaque = rgba[..., 3] >= 128
    if opaque.all() or rgba[opaque, :3].any():
        return None
    return _greys(opaque * np.uint8(255))


def _used(indices: Array) -> list[int]:
    return [index for index, count in enumerate(Image.fromarray(indices).histogram()) if count]


def _greys(values: Array) -> MaskPixels:
    if values.dtype != np.uint8:
        values = np.where(values == 65535, 255, values)
        if values.max() > 255:
            raise BadFileError("has values past 255, as MOTS and Cityscapes write them; export COCO or plain masks")
        values = values.astype(np.uint8)
    return MaskPixels(values, {index: (index,) * 3 for index in _used(values)})


def _palette(image: Image.Image) -> MaskPixels:
    image.apply_transparency()
    indices, entries = np.asarray(image), np.zeros((256, 4), int)
    palette = image.getpalette("RGBA") or []
    entries.flat[: len(palette)] = palette
    entries[entries[:, 3] < 128] = 0
    return MaskPixels(indices, {index: tuple(entries[index, :3].tolist()) for index in _used(indices)})


def _colours(rgba: Image.Image) -> MaskPixels:
    alphas = rgba.getchannel("A")
    if alphas.getextrema() != (255, 255):
        opaque = alphas.point(lambda alpha: 255 * (alpha >= 128))
        rgba = Image.composite(rgba.convert("RGB"), Image.new("RGB", rgba.size), opaque).convert("RGBA")
    counted = rgba.getcolors(_MOST_COLOURS)
    if counted is None:
        raise BadFileError(f"has over {_MOST_COLOURS} colours; if its edges are soft, export it without smoothing")
    packed = np.asarray(rgba).view(np.uint32)[..., 0]
    indices, colours = np.zeros(packed.shape, np.uint8), {}
    for index, channels in enumerate(np.array([colour for _, colour in counted], np.uint8)):
        indices += (packed == channels.view(np.uint32)).view(np.uint8) * np.uint8(index)
        colours[index] = tuple(channels[:3].tolist())
    # An index mask that was saved with three equal channels.
    if all(len(set(colour)) == 1 for colour in colours.values()):
        return _greys(np.array([colour[0] for colour in colours.values()], np.uint8)[indices])
    return MaskPixels(indices, colours, is_painted=True)
