"""Photos in and out. In memory a photo is always upright uint8 RGB."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from tubergrade.core.errors import TubergradeError

Array = NDArray[Any]
Size = tuple[int, int]  # width, height

MAX_MEGAPIXELS = 110

_TWELVE_BITS = 4095
# Whatever a file is called, only these decoders see it.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF", "GIF")
# For each EXIF orientation: whether to swap the axes, then mirror x, then mirror y, to set a photo upright.
TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


class BadImageError(TubergradeError):
    def __init__(self, path: Path | bytes, reason: str) -> None:
        super().__init__(f"{path}: {reason}" if isinstance(path, Path) else reason)
        self.path, self.reason = path, reason

    def __reduce__(self) -> tuple[type, tuple[Path | bytes, str]]:
        return BadImageError, (self.path, self.reason)


@contextmanager
def opened(path: Path | bytes) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever is wrong with the file becomes a `BadImageError`."""
    too_large = f"past the limit of {MAX_MEGAPIXELS} megapixels; scale it down"
    try:
        with _open(path if isinstance(path, Path) else BytesIO(path)) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise BadImageError(path, f"{image.width}x{image.height} pixels is {too_large}")
            yield image
    except Image.DecompressionBombError:
        raise BadImageError(path, f"its size is {too_large}") from None
    except UnidentifiedImageError:
        filled = path.stat().st_size if isinstance(path, Path) else path
        what = "not a JPEG, PNG, HEIC, WebP, BMP, TIFF, AVIF or GIF image" if filled else "the file is empty"
        raise BadImageError(path, f"{what}; copy or save it again") from None
    except FileNotFoundError:
        raise BadImageError(path, "no such file") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise BadImageError(path, f"cannot be decoded ({error}); copy or save it again") from None


def _open(file: Path | BytesIO) -> Image.Image:
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        # Called, not registered, since that would change Pillow for the whole program.
        import pillow_heif

        if isinstance(file, BytesIO):
            file.seek(0)
        if not pillow_heif.is_supported(file):
            raise
        return pillow_heif.HeifImageFile(file)


def pictures_in(path: Path) -> int:
    """Count the pages or frames of a file. A phone's JPEG has depth and gain maps as frames, which are none."""
    with opened(path) as image:
        if image.format == "MPO":
            return 1
        return getattr(image, "n_frames", 1)


def decode(path: Path | bytes) -> tuple[Array, int]:
    """The whole photo, upright, and the EXIF orientation that it was stored in."""
    with opened(path) as image:
        rgb = _rgb(image)
        if image.format in ("PNG", "TIFF") and image.mode == "RGB" and rgb.max() <= _TWELVE_BITS >> 8:
            rgb = _twelve_bit_colour(path, rgb)
        # Asked after decoding: the TIFF decoder turns the pixels itself and drops the tag.
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    orientation = orientation if orientation in TURNS else 1
    return set_upright(rgb, orientation), orientation


def read_rgb(path: Path | str | bytes) -> Array:
    """Read a photo, upright, as a uint8 array of shape (height, width, 3).

    Args:
        path: The file, or its bytes.

    Example:
        >>> read_rgb("tray.jpg").shape
        (1032, 1384, 3)
    """
    return decode(Path(path) if isinstance(path, str) else path)[0]


def plain_suffix(path: Path) -> str | None:
    """`.jpg` or `.png` for a file that every tool shows the same way, so that a copy of its bytes will do."""
    with opened(path) as image:
        plain = image.mode == "RGB" and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return {"JPEG": ".jpg", "PNG": ".png"}.get(str(image.format)) if plain else None


def _rgb(image: Image.Image) -> Array:
    if image.mode.startswith("I"):
        return cv2.cvtColor(_eight_bits(np.asarray(image)), cv2.COLOR_GRAY2RGB)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _eight_bits(values: Array) -> Array:
    """Industrial cameras store 12 bits in a file of 16, which would read as black."""
    white = _TWELVE_BITS if values.max() <= _TWELVE_BITS else 65535
    return (values * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)


def _twelve_bit_colour(path: Path | bytes, dark: Array) -> Array:
    """Pillow keeps only the high byte of a 16-bit colour."""
    data = np.frombuffer(path.read_bytes() if isinstance(path, Path) else path, np.uint8)
    deep = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if deep is None or deep.dtype != np.uint16 or deep.shape != dark.shape:
        return dark
    return _eight_bits(cv2.cvtColor(deep, cv2.COLOR_BGR2RGB))


def set_upright(pixels: Array, orientation: int) -> Array:
    swap, mirror_x, mirror_y = TURNS[orientation]
    pixels = pixels.swapaxes(0, 1) if swap else pixels
    return np.ascontiguousarray(pixels[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1])


def size_of(pixels: Array) -> Size:
    return pixels.shape[1], pixels.shape[0]


def resize(pixels: Array, size: Size) -> Array:
    """Halve by averaging, then interpolate: no aliasing, at a fraction of the cost of INTER_AREA."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return pixels if size_of(pixels) == size else cv2.resize(pixels, size)


def resize_mask(mask: Array, size: Size) -> Array:
    return cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)


def scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def fit(pixels: Array, side: int) -> Array:
    """With its longer side `side` pixels long."""
    return resize(pixels, scaled(size_of(pixels), side / max(size_of(pixels))))


def shrink(pixels: Array, side: int) -> Array:
    return fit(pixels, min(side, max(size_of(pixels))))


def encode_jpeg(rgb: Array, quality: int = 92) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def write_image(path: Path, pixels: Array) -> None:
    """RGB as JPEG or PNG, by the suffix; one channel as PNG."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jpg":
        path.write_bytes(encode_jpeg(pixels))
    else:
        path.write_bytes(cv2.imencode(".png", pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes())


def read_mask(path: Path) -> Array:
    """A one-channel PNG, as its stored values."""
    with opened(path) as image:
        return np.asarray(image)
