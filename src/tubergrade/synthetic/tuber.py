"""One tuber, seen from above: its skin wrapped on a lumpy ellipsoid, and lit."""

from dataclasses import dataclass

import cv2
import numpy as np

from tubergrade.core.images import Array
from tubergrade.synthetic.skin import SIZE, Skin, mask_value, noise

CLASSES = ("health", "green", "sprouting", "scab", "rot", "damage")

_LIGHT = np.array([-0.35, -0.45, 0.82], np.float32)


@dataclass
class Sprite:
    """A square picture of one tuber."""

    colour: Array
    alpha: Array
    mask: Array


class Body:
    """A tuber that can be turned about its long axis. At a turn of 0 its defect faces the camera."""

    def __init__(self, rng: np.random.Generator, condition: str, length: float, heading: float | None = None) -> None:
        self._skin, self._length = Skin.sound(rng), length
        if condition == "damage":
            self._skin.add(str(rng.choice(["damage", "crack", "insect hole"], p=[0.5, 0.25, 0.25])))
        elif condition in ("green", "scab", "rot"):
            self._skin.add(condition)

        side = int(length * 1.3)
        ys, xs = np.mgrid[:side, :side].astype(np.float32) - side / 2
        heading = rng.uniform(0, np.pi) if heading is None else heading
        width, cos, sin = length * rng.uniform(0.62, 0.85), float(np.cos(heading)), float(np.sin(heading))
        u, v = (xs * cos + ys * sin) / (length / 2), (ys * cos - xs * sin) / (width / 2)
        angle, radius = np.arctan2(v, u), np.hypot(u, v)
        lumps = sum(rng.uniform(0, 0.11) / k * np.cos(k * angle + rng.uniform(0, 7)) for k in range(2, 7))
        edge = 1 + (lumps - 0.025 * np.cos(4 * angle)) * np.minimum(radius, 1) ** 2
        u, v, radius = u / edge, v / edge, radius / edge
        depth = np.sqrt((1 - radius**2).clip(1e-4))
        self._height = (depth * width * 0.42).astype(np.float32)
        self._alpha = ((1 - radius) * width / 2 / 1.2 + 0.5).clip(0, 1).astype(np.float32)
        # For each pixel, its place on the skin's map.
        self._along = ((np.arcsin(u.clip(-1, 1)) / np.pi * 0.5 + u * 0.25 + 0.5) * (SIZE - 1)).astype(np.float32)
        self._around = ((np.arctan2(v, depth + 0.25) / (2 * np.pi) * 1.25 + 0.5) * (SIZE - 1)).astype(np.float32)
        self._eyes: list[tuple[float, float, int]] = []  # those that sprout, each with a seed
        if condition == "sprouting":
            places = rng.choice(np.flatnonzero((radius > 0.2) & (radius < 0.75)), rng.integers(2, 5))
            self._eyes = [(self._along.flat[i], self._around.flat[i], int(rng.integers(2**31))) for i in places]

    def sprite(self, turn: float = 0) -> Sprite:
        """`turn` is in whole turns."""
        around = (self._around + np.float32(turn * SIZE)) % SIZE

        def wrap(flat: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
            return cv2.remap(flat, self._along, around, interpolation, borderMode=cv2.BORDER_WRAP)

        slope_y, slope_x = np.gradient(self._height + wrap(self._skin.relief) * (self._length / SIZE))
        facing = (_LIGHT[2] - slope_x * _LIGHT[0] - slope_y * _LIGHT[1]) / np.sqrt(slope_x**2 + slope_y**2 + 1)
        facing = facing.clip(0)[..., None]
        colour = wrap(self._skin.colour) * (0.44 + 0.58 * facing) + 12 * facing**20
        mask = wrap(self._skin.mask, cv2.INTER_NEAREST) * (self._alpha > 0.5)
        sprite = Sprite(colour.astype(np.float32), self._alpha, mask)
        for eye_along, eye_around, seed in self._eyes:
            distance = np.hypot(self._along - eye_along, around - eye_around) + SIZE * (self._alpha < 1)
            if distance.min() < 2:
                eye = np.array(np.unravel_index(distance.argmin(), distance.shape)[::-1])
                _sprout(np.random.default_rng(seed), sprite, eye, self._length)
        return sprite


def _sprout(rng: np.random.Generator, sprite: Sprite, eye: Array, length: float) -> None:
    """A few pale, knobbly shoots with purple bases, growing outwards from one eye."""
    stems = np.zeros(sprite.alpha.shape, np.uint8)
    outwards = np.arctan2(*(eye - len(stems) / 2)[::-1])
    for _ in range(rng.integers(2, 4)):
        heading, point = outwards + rng.normal(0, 0.9), eye.astype(float)
        for taper in np.linspace(1, 0.45, rng.integers(6, 12)):
            cv2.circle(stems, point.astype(int).tolist(), round(length * 0.04 * taper), 255, -1, cv2.LINE_AA)
            heading += rng.normal(0, 0.25)
            point += length * 0.018 * np.array([np.cos(heading), np.sin(heading)])
    cover = stems.astype(np.float32) / 255
    bulge = cv2.GaussianBlur(cover, (0, 0), length * 0.015)
    ys, xs = np.indices(stems.shape)
    grown = (np.hypot(xs - eye[0], ys - eye[1]) / (length * 0.09)).clip(0, 1)[..., None]
    shoot = (1 - grown) * (150, 96, 128) + grown * (238, 232, 190)
    shoot *= (0.45 + 0.6 * bulge + 0.05 * noise(rng, stems.shape, 2))[..., None]
    sprite.colour *= 1 - 0.45 * np.roll(bulge, (3, 3), (0, 1))[..., None]
    sprite.colour += cover[..., None] * (shoot - sprite.colour)
    sprite.alpha = np.maximum(sprite.alpha, cover)
    sprite.mask[cover > 0.5] = mask_value("sprouting")
