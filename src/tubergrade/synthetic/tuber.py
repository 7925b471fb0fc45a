"""One tuber, seen from above: its skin wrapped on a lumpy ellipsoid, and lit."""

from dataclasses import dataclass

import cv2
import numpy as np

from tubergrade.images import Array
from tubergrade.synthetic.skin import SIZE, Skin, mask_value, noise

CLASSES = ("health", "green", "sprouting", "scab", "rot", "damage")

_LIGHT = np.array([-0.35, -0.45, 0.82], np.float32)


@dataclass
class Sprite:
    """A square picture of one tuber."""

    colour: Array
    alpha: Array
    mask: Array


def render_tuber(rng: np.random.Generator, condition: str, length: float) -> Sprite:
    skin = Skin.sound(rng)
    if condition == "damage":
        skin.add(str(rng.choice(["damage", "crack", "insect hole"], p=[0.5, 0.25, 0.25])))
    elif condition in ("green", "scab", "rot"):
        skin.add(condition)

    side = int(length * 1.3)
    ys, xs = np.mgrid[:side, :side].astype(np.float32) - side / 2
    heading, width = rng.uniform(0, np.pi), length * rng.uniform(0.62, 0.85)
    cos, sin = float(np.cos(heading)), float(np.sin(heading))
    u, v = (xs * cos + ys * sin) / (length / 2), (ys * cos - xs * sin) / (width / 2)
    angle, radius = np.arctan2(v, u), np.hypot(u, v)
    lumps = sum(rng.uniform(0, 0.11) / k * np.cos(k * angle + rng.uniform(0, 7)) for k in range(2, 7))
    edge = 1 + (lumps - 0.025 * np.cos(4 * angle)) * np.minimum(radius, 1) ** 2
    u, v, radius = u / edge, v / edge, radius / edge
    depth = np.sqrt((1 - radius**2).clip(1e-4))

    along = (np.arcsin(u.clip(-1, 1)) / np.pi * 0.5 + u * 0.25 + 0.5) * (SIZE - 1)
    around = (np.arctan2(v, depth + 0.25) / (2 * np.pi) * 1.25 + 0.5) * (SIZE - 1)

    def wrap(flat: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
        return cv2.remap(flat, np.float32(along), np.float32(around), interpolation, borderMode=cv2.BORDER_REFLECT)

    slope_y, slope_x = np.gradient(depth * width * 0.42 + wrap(skin.relief) * length / SIZE)
    facing = (_LIGHT[2] - slope_x * _LIGHT[0] - slope_y * _LIGHT[1]) / np.sqrt(slope_x**2 + slope_y**2 + 1)
    facing = facing.clip(0)[..., None]
    colour = wrap(skin.colour) * (0.44 + 0.58 * facing) + 12 * facing**20
    alpha = ((1 - radius) * width / 2 / 1.2 + 0.5).clip(0, 1)
    sprite = Sprite(
        colour.astype(np.float32), alpha.astype(np.float32), wrap(skin.mask, cv2.INTER_NEAREST) * (alpha > 0.5)
    )
    if condition == "sprouting":
        eyes = np.argwhere((radius > 0.2) & (radius < 0.75))[:, ::-1]
        for eye in rng.choice(eyes, rng.integers(2, 5)):
            _sprout(rng, sprite, eye, length)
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
