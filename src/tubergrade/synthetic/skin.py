"""A tuber's skin as a flat map, length by girth, with its defects marked."""

from dataclasses import dataclass

import cv2
import numpy as np

from tubergrade.core.images import Array

DEFECTS = ("green", "sprouting", "scab", "rot", "damage", "crack", "insect hole")
SIZE = 192  # of the map each way; half the girth faces the camera

_SEAM = 16  # rows
_VARIETIES = ((214, 178, 116), (196, 152, 96), (222, 192, 134), (184, 138, 88), (205, 164, 112))
_ROWS, _COLUMNS = np.mgrid[:SIZE, :SIZE].astype(np.float32)


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Array:
    """Smooth noise of about unit spread, with features `grain` pixels across."""
    coarse = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def mask_value(defect: str) -> int:
    return DEFECTS.index(defect) + 2


@dataclass
class Skin:
    rng: np.random.Generator
    colour: Array  # float RGB
    relief: Array  # height, for shading
    mask: Array  # 1 sound, 2 and up defects

    @classmethod
    def sound(cls, rng: np.random.Generator) -> Skin:
        shape = (SIZE, SIZE)
        tone = 1 + 0.04 * noise(rng, shape, 36) + 0.025 * noise(rng, shape, 9) + 0.03 * noise(rng, shape, 1.4)
        colour = np.float32(rng.choice(_VARIETIES)) * tone[..., None]
        skin = cls(rng, colour, 0.9 * noise(rng, shape, 30) + 0.05 * noise(rng, shape, 2), np.ones(shape, np.uint8))
        skin._paint((noise(rng, shape, 22) + 0.5 * noise(rng, shape, 3) - 0.9).clip(0, 1) * 0.25, (128, 100, 72))
        skin._paint((noise(rng, shape, 1.6) - 1.75).clip(0, 0.55), (112, 78, 46))  # lenticels
        for _ in range(rng.integers(7, 13)):  # eyes
            distance = skin._distance(rng.uniform(15, SIZE - 15, 2), rng.uniform(2, 3.5))
            skin.relief -= 1.3 * np.exp(-(distance**2) / 5)
            skin._paint(0.55 * np.exp(-(distance**2) * 1.5), (104, 72, 48))
        for flat in (skin.colour, skin.relief):  # the map's first and last rows meet at the back
            fade = np.linspace(0.5, 0, _SEAM, dtype=np.float32).reshape(-1, *[1] * (flat.ndim - 1))
            step = fade * (flat[::-1][:_SEAM] - flat[:_SEAM])
            flat[:_SEAM] += step
            flat[::-1][:_SEAM] -= step
        return skin

    def add(self, defect: str) -> None:
        """Put a defect on the side that faces the camera."""
        paint = {
            "green": self._green,
            "scab": self._scab,
            "rot": self._rot,
            "damage": self._cut,
            "crack": self._crack,
            "insect hole": self._holes,
        }[defect]
        centre = SIZE / 2 + self.rng.uniform(-1, 1, 2) * (0.22 * SIZE, 0.09 * SIZE)
        self.mask[paint(centre) > 0.5] = mask_value(defect)

    def _green(self, centre: Array) -> Array:
        cover = self._patch(centre, self.rng.uniform(30, 55), softness=0.3)
        self._paint(cover * 0.8, (122, 150, 62), texture=0.04)
        return cover

    def _scab(self, centre: Array) -> Array:
        spots = [centre + self.rng.normal(0, (26, 13)) for _ in range(self.rng.integers(7, 15))]
        cover = np.max([self._patch(spot, self.rng.uniform(5, 11)) for spot in spots], axis=0)
        self._paint(cover * 0.92, (122, 78, 44), texture=0.2)
        self.relief += cover * (0.5 + 0.4 * noise(self.rng, cover.shape, 2))
        return cover

    def _rot(self, centre: Array) -> Array:
        cover = self._patch(centre, self.rng.uniform(22, 44), softness=0.15)
        core = cv2.GaussianBlur(cover, (0, 0), 5) ** 3
        self._paint(cover * 0.93, (84, 56, 38), texture=0.1)
        self._paint(core * 0.7, (44, 34, 30), texture=0.2)
        self._paint(core * (noise(self.rng, cover.shape, 3) - 1).clip(0, 0.7), (200, 200, 190))  # mould
        self.relief += core * (0.7 * noise(self.rng, cover.shape, 5) - 3)
        return cover

    def _cut(self, centre: Array) -> Array:
        cover = self._patch(centre, self.rng.uniform(16, 32), ragged=0.07)
        self._paint(cv2.dilate(cover, np.ones((3, 3))) * 0.8, (120, 80, 46))
        self._paint(cover, (246, 228, 160), texture=0.025)
        self.relief -= 1.5 * cv2.GaussianBlur(cover, (0, 0), 1.5)
        return cover

    def _crack(self, centre: Array) -> Array:
        along = np.linspace(-1, 1, 40)
        path = centre + np.c_[along * self.rng.uniform(30, 52), self.rng.normal(0, 0.8, 40).cumsum()]
        cover = np.zeros((SIZE, SIZE), np.float32)
        for start, end, place in zip(path.astype(int).tolist(), path[1:].astype(int).tolist(), along, strict=False):
            cv2.line(cover, start, end, 1, 1 + round(4 * (1 - place**2)))
        self._paint(cv2.GaussianBlur(cover, (0, 0), 0.7), (66, 42, 26), texture=0.15)
        self.relief -= 3 * cv2.GaussianBlur(cover, (0, 0), 2)
        return cover

    def _holes(self, centre: Array) -> Array:
        spots = [centre + self.rng.normal(0, (20, 9)) for _ in range(self.rng.integers(3, 7))]
        cover = np.max([self._patch(spot, self.rng.uniform(4, 6.5), ragged=0.04) for spot in spots], axis=0)
        self._paint(cover, (28, 20, 16))
        self.relief -= 2.5 * cv2.GaussianBlur(cover, (0, 0), 2)
        return cover

    def _distance(self, centre: Array, radius: float) -> Array:
        # The girth is mapped more tightly than the length.
        return np.hypot(_COLUMNS - np.float32(centre[0]), (_ROWS - np.float32(centre[1])) * 1.6) / np.float32(radius)

    def _patch(self, centre: Array, radius: float, softness: float = 0.08, ragged: float = 0.14) -> Array:
        wobble = noise(self.rng, self.mask.shape, radius * 0.6) + 0.3 * noise(self.rng, self.mask.shape, 3)
        return (0.5 + (1 - self._distance(centre, radius) + ragged * wobble) / (2 * softness)).clip(0, 1)

    def _paint(self, cover: Array, colour: tuple[int, int, int], texture: float = 0) -> None:
        paint: Array = np.array(colour, np.float32)
        if texture:
            paint = paint * (1 + texture * noise(self.rng, cover.shape, 2))[..., None]
        self.colour += cover[..., None] * (paint - self.colour)
