"""A photo of a few tubers, on a dark roller tray or a white ground."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tubergrade.core.geometry import Window, mask_bounds
from tubergrade.core.images import Array, Size
from tubergrade.synthetic.skin import noise
from tubergrade.synthetic.tuber import CLASSES, Body, Sprite

LIGHT_LEVELS = (0.6, 0.8, 1.0, 1.12, 1.25)


@dataclass
class Scene:
    rgb: Array
    mask: Array
    tubers: list[tuple[Window, str]]
    light: int  # 1 to 5
    ground: str


def render_scene(rng: np.random.Generator, size: Size = (640, 480), count: int | None = None) -> Scene:
    """With `count` tubers, or else two to four."""
    width, height = size
    ground = "tray" if rng.random() < 0.6 else "white"
    canvas = tray(rng, size) if ground == "tray" else _white(rng, size)
    mask = np.zeros((height, width), np.uint8)
    tubers = []
    # One tuber to a cell at most, so that none hides another.
    columns = math.ceil(math.sqrt(count or 4))
    rows = math.ceil((count or 4) / columns)
    cell_width, cell_height = width // columns, height // rows
    for cell in rng.permutation(columns * rows)[: rng.integers(2, 5) if count is None else count]:
        condition = str(rng.choice(CLASSES, p=[0.25, *[0.15] * 5]))
        sprite = Body(rng, condition, min(cell_width, cell_height) * rng.uniform(0.56, 0.76)).sprite()
        x = cell % columns * cell_width + rng.integers(cell_width - len(sprite.mask) + 1)
        y = cell // columns * cell_height + rng.integers(cell_height - len(sprite.mask) + 1)
        place = np.s_[y : y + len(sprite.mask), x : x + len(sprite.mask)]
        lay(sprite, canvas[place])
        mask[place] = sprite.mask
        x0, y0, x1, y1 = mask_bounds(sprite.mask)
        tubers.append(((int(x + x0), int(y + y0), int(x + x1), int(y + y1)), condition))
    light = int(rng.integers(len(LIGHT_LEVELS)))
    canvas = canvas * LIGHT_LEVELS[light] + 1.5 * rng.standard_normal((height, width, 1), np.float32)
    return Scene(canvas.clip(0, 255).astype(np.uint8), mask, tubers, light + 1, ground)


def lay(sprite: Sprite, ground: Array) -> None:
    offset = len(sprite.alpha) // 40
    shadow = cv2.GaussianBlur(np.roll(sprite.alpha, (offset, offset), (0, 1)), (0, 0), offset + 1)
    ground *= 1 - 0.4 * shadow[..., None]
    ground += sprite.alpha[..., None] * (sprite.colour - ground)


def tray(rng: np.random.Generator, size: Size) -> Array:
    shape = size[::-1]
    phase = np.arange(size[0], dtype=np.float32) / (size[0] * rng.uniform(0.14, 0.2)) + rng.random()
    roller = np.abs(np.sin(np.pi * phase)) ** 0.6
    shine = 26 * np.sin(np.pi * (phase + 0.12)) ** 24
    grey = (8 + 36 * roller + shine) * (1 + 0.08 * noise(rng, shape, 60) + 0.04 * noise(rng, shape, 2))
    soil = (noise(rng, shape, 30) + 0.6 * noise(rng, shape, 3) - 1.2).clip(0, 1) * roller
    return grey[..., None] * np.array([0.95, 1, 1.08], np.float32) + soil[..., None] * np.array([22, 15, 7], np.float32)


def _white(rng: np.random.Generator, size: Size) -> Array:
    grey = 226 + 4 * noise(rng, size[::-1], 200) + noise(rng, size[::-1], 2)
    return grey[..., None] * rng.uniform(0.985, 1.015, 3).astype(np.float32)
