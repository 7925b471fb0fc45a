"""PNG masks (index, palette, black and white, or colour), with the names that their legend gives their values."""

from dataclasses import dataclass
from pathlib import Path

from tubergrade.core.images import Array
from tubergrade.core.wording import some_of
from tubergrade.datasets.formats.legends import MaskLegend
from tubergrade.datasets.formats.mask_pixels import BLACK, MaskPixels, by_its_looks, decode
from tubergrade.datasets.problems import BadFileError

VOID = 255  # Pascal VOC's index for the border that nobody labelled


@dataclass(frozen=True)
class Mask:
    indices: Array  # uint8
    used: list[int]
    names: dict[int, str] | None  # what each used index is, where a legend says

    @property
    def binary(self) -> bool:
        """Black and one other value, with nothing to say what that one means."""
        return self.names is None and set(self.used) in ({0}, {1}, {255}, {0, 1}, {0, 255})


def read(path: Path, legend: MaskLegend | None) -> Mask:
    pixels = decode(path)
    names = legend and _names(pixels, legend)
    if not names:
        pixels = by_its_looks(pixels)
        names = legend and _names(pixels, legend)
    if legend and not names:
        raise _unnamed(pixels, legend)
    if not legend and pixels.is_painted:
        raise BadFileError("a colour mask needs a labelmap.txt beside or above it, with lines such as rot:255,0,0::")
    return Mask(pixels.indices, list(pixels.colours), names or None)


def _names(pixels: MaskPixels, legend: MaskLegend) -> dict[int, str] | None:
    """Name each index in use by its colour or, failing that, by its value."""
    by_colour = {BLACK: "background", **legend.by_colour}
    if legend.by_colour and all(colour in by_colour for colour in pixels.colours.values()):
        return {index: by_colour[colour] for index, colour in pixels.colours.items()}
    by_value = {0: "background"} | legend.by_value
    if pixels.colours.keys() - {0, VOID}:
        by_value.setdefault(VOID, "background")
    elif len(by_value) == 2:
        by_value.setdefault(VOID, by_value[max(by_value)])
    if pixels.is_painted or pixels.colours.keys() - by_value.keys():
        return None
    return {index: by_value[index] for index in pixels.colours}


def _unnamed(pixels: MaskPixels, legend: MaskLegend) -> BadFileError:
    unknown = []
    for index, colour in pixels.colours.items():
        if colour not in (BLACK, *legend.by_colour) and (pixels.is_painted or index not in legend.by_value):
            unknown.append(f"({','.join(map(str, colour))})" if len(set(colour)) > 1 else str(colour[0]))
    return BadFileError(
        f"has values or colours that {legend.file} lacks: {some_of(unknown)}; add them there or, "
        "if its edges are soft, export it without smoothing"
    )
