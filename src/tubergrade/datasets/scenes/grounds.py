"""Random tables, belts and soil, and the things other than tubers that lie on them."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.images import Array

_LETTERS = list("ABCDEFGHKLMNPRSTUVWXYZ0123456789-")


def ground(rng: Generator, side: int) -> Array:
    """Draw a square of ground, as float RGB from 0 to 255."""
    shade = np.ones((side, side), np.float32)
    if rng.random() < 0.7:
        shade += _grain(rng, side) * rng.uniform(0.01, 0.16)
    pixels = shade[..., None] * _colour(rng)
    if rng.random() < 0.35:
        pixels += (_colour(rng) - pixels) * _bars(rng, side)[..., None] * rng.uniform(0.2, 1)
    if rng.random() < 0.25:
        patches = (clouds(rng, side, int(rng.integers(3, 40))) * rng.uniform(0.5, 3)).clip(0, 1)
        pixels += (_colour(rng) - pixels) * patches[..., None] * rng.uniform(0.1, 0.5)
    return pixels.astype(np.float32)


def clutter(rng: Generator, length: int) -> Array:
    """Draw a tag, a colour card, a ruler, a coin or a scrap, as uint8 RGBA."""
    kind = str(rng.choice(["tag", "card", "ruler", "coin", "scrap"]))
    widths = {"ruler": rng.uniform(0.05, 0.2), "coin": 1}
    width = max(2, round(length * widths.get(kind, rng.uniform(0.35, 0.9))))
    rgb = ground(rng, length)[:width].clip(0, 255).astype(np.uint8)
    alpha = np.full((width, length), 255, np.uint8)
    if kind == "card":
        patches = np.reshape([_colour(rng) for _ in range(24)], (4, 6, 3))
        rgb = cv2.resize(patches, (length, width), interpolation=cv2.INTER_NEAREST).astype(np.uint8)
        rgb[:: max(2, width // 4)] = rgb[:, :: max(2, length // 6)] = 20
    elif kind == "coin":
        rgb[:] = np.multiply((1, rng.uniform(0.7, 1), rng.uniform(0.45, 1)), rng.uniform(90, 230))
        centre = (length // 2, length // 2)
        cv2.circle(rgb, centre, round(0.4 * length), (rgb[0, 0] * 0.7).tolist(), 1, cv2.LINE_AA)
        alpha = cv2.circle(np.zeros_like(alpha), centre, length // 2 - 1, 255, -1, cv2.LINE_AA)
    elif kind == "scrap":
        corners = (rng.random((int(rng.integers(3, 6)), 2)) * (length, width)).astype(np.int32)
        alpha = cv2.fillPoly(np.zeros_like(alpha), [corners], 255, cv2.LINE_AA)
    if kind in ("tag", "ruler", "coin"):
        text = "".join(rng.choice(_LETTERS, 12))
        place = (length // 10, round(width * rng.uniform(0.4, 0.8)))
        cv2.putText(rgb, text, place, cv2.FONT_HERSHEY_SIMPLEX, length / rng.uniform(120, 260), (30, 30, 30))
    return np.dstack([rgb, alpha])


def clouds(rng: Generator, side: int, cells: int) -> Array:
    """Smooth noise with a deviation of about 1, which changes `cells` times across the square."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def _colour(rng: Generator) -> Array:
    """Grey, a brown that a tuber might have, or any colour."""
    kind = rng.random()
    if kind < 0.4:
        hue, saturation = rng.random(), rng.uniform(0, 0.12)
    elif kind < 0.7:
        hue, saturation = rng.uniform(0.03, 0.13), rng.uniform(0.15, 0.65)
    else:
        hue, saturation = rng.random(), rng.uniform(0.2, 0.9)
    return np.array(colorsys.hsv_to_rgb(hue, saturation, rng.uniform(10, 255)), np.float32)


def _grain(rng: Generator, side: int) -> Array:
    """That of soil or cloth, or stretched into that of wood."""
    grain = np.sum([clouds(rng, side, max(2, side // cell)) * rng.random() for cell in (1, 2, 5, 12, 30)], 0)
    if rng.random() < 0.35:
        grain = cv2.resize(grain[:, : max(2, side // 12)], (side, side))
    return grain if rng.random() < 0.5 else grain.T


def _bars(rng: Generator, side: int) -> Array:
    """Slats, planks, rollers or a mesh, from 0 to 1."""
    ys, xs = np.mgrid[:side, :side].astype(np.float32)
    angle = rng.choice([0, rng.uniform(0, np.pi)])
    period, sharpness, gap = np.exp(rng.uniform(1.5, 4.6)), rng.uniform(0.7, 12), rng.uniform(-0.3, 0.9)
    bars = np.zeros((side, side), np.float32)
    for turn in (angle, angle + np.pi / 2)[: rng.choice([1, 1, 2])]:
        wave = np.sin((xs * np.cos(turn) + ys * np.sin(turn)) * 2 * np.pi / period)
        bars = np.maximum(bars, (0.5 + sharpness * (wave - gap)).clip(0, 1))
    return bars
