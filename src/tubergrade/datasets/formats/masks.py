"""PNG masks (index, palette, 0/255 or colour) and CVAT's `labelmap.txt`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array, BadImageError, opened
from tubergrade.datasets.problems import BadFileError

Colour = tuple[int, ...]
Labelmap = dict[Colour, str]  # in the file's order, which is the order of the indices
VOID = 255  # Pascal VOC's index for the border that nobody labelled

_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_MOST_COLOURS = 256


@dataclass(frozen=True)
class Mask:
    indices: Array  # uint8
    used: list[int]
    names: dict[int, str] | None  # what each used index is, where a labelmap says

    @property
    def binary(self) -> bool:
        """Black and one other value, with nothing to say what that one means."""
        return self.names is None and set(self.used) in ({0}, {1}, {255}, {0, 1}, {0, 255})


def read_labelmap(text: str) -> Labelmap:
    labelmap: Labelmap = {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            name, colour = [*(line.rsplit(":", 3) if line.count(":") > 3 else line.split(":")), ""][:2]
            parts = [part.strip() for part in colour.split(",")]
            if len(parts) != 3 or not all(part.isdecimal() for part in parts) or tuple(map(int, parts)) in labelmap:
                raise TubergradeError(f"labelmap.txt line {number} must be `name:R,G,B::`, with a colour of its own")
            labelmap[tuple(map(int, parts))] = name.strip()
    return labelmap


def write_labelmap(names: Sequence[str], colours: Sequence[Colour]) -> str:
    rows = (f"{name}:{','.join(map(str, colour))}::\n" for name, colour in zip(names, colours, strict=False))
    return "# label:color_rgb:parts:actions\n" + "".join(rows)


def read(path: Path, labelmap: Labelmap | None) -> Mask:
    indices, colours, painted = read_indexed(path)
    if labelmap is None:
        if set(colours.values()) <= {_BLACK, _WHITE} and painted:
            whites = np.isin(indices, [index for index, colour in colours.items() if colour == _WHITE])
            return Mask(whites.view(np.uint8), sorted({int(c == _WHITE) for c in colours.values()}), None)
        if painted:
            raise BadFileError(
                "a colour mask needs a labelmap.txt beside or above it, with lines such as rot:255,0,0::"
            )
        return Mask(indices, list(colours), None)
    listed = list(labelmap.values())
    by_colour = {_BLACK: "background", **labelmap}
    if all(colour in by_colour for colour in colours.values()):
        return Mask(indices, list(colours), {index: by_colour[colour] for index, colour in colours.items()})
    by_index = dict(enumerate(listed)) | {VOID: listed[1] if len(listed) == 2 and 1 not in colours else "background"}
    if not painted and all(index in by_index for index in colours):
        return Mask(indices, list(colours), {index: by_index[index] for index in colours})
    unknown = [
        colour for index, colour in colours.items() if colour not in by_colour and (painted or index not in by_index)
    ]
    listing = "; ".join(",".join(map(str, colour)) for colour in unknown[:5])
    raise BadFileError(f"has colours that labelmap.txt lacks ({listing}); add them there, or repaint with hard edges")


def read_indexed(path: Path) -> tuple[Array, dict[int, Colour], bool]:
    """Indices, the colour of each one in use, and whether only the colours mean anything."""
    try:
        with opened(path) as image:
            if image.format == "JPEG":
                raise BadFileError("JPEG blurs a mask's values; export the masks as PNG")
            if image.mode == "P":
                indices, palette = np.asarray(image), [*(image.getpalette() or []), *[0] * 768]
                return indices, {index: tuple(palette[3 * index : 3 * index + 3]) for index in _used(indices)}, False
            if image.mode in ("1", "L", "I", "I;16"):
                return _greys(np.asarray(image.convert("L") if image.mode == "1" else image))
            rgba = image.convert("RGBA")
    except BadImageError as error:
        raise BadFileError(error.reason) from None
    return _colours(rgba)


def _used(indices: Array) -> list[int]:
    return [index for index, count in enumerate(Image.fromarray(indices).histogram()) if count]


def _greys(values: Array) -> tuple[Array, dict[int, Colour], bool]:
    indices = values if values.dtype == np.uint8 else np.where(values == 65535, 255, values.clip(0, 254)).astype("u1")
    return indices, {index: (index,) * 3 for index in _used(indices)}, False


def _colours(rgba: Image.Image) -> tuple[Array, dict[int, Colour], bool]:
    counted = rgba.getcolors(_MOST_COLOURS)
    if counted is None:
        raise BadFileError(f"has over {_MOST_COLOURS} colours, so it is no mask; repaint it with hard edges")
    packed = np.asarray(rgba).view(np.uint32)[..., 0]
    indices, colours = np.zeros(packed.shape, np.uint8), {}
    for index, channels in enumerate(np.array([colour for _, colour in counted], np.uint8)):
        indices += (packed == channels.view(np.uint32)).view(np.uint8) * np.uint8(index)
        colours[index] = tuple(channels[:3].tolist()) if channels[3] else _BLACK
    # An index mask that was saved with three equal channels.
    if all(len(set(colour)) == 1 for colour in colours.values()):
        return _greys(np.array([colour[0] for colour in colours.values()], np.uint8)[indices])
    return indices, colours, True
