"""The folders that the scenes step writes, each with its pictures and their samples."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tubergrade.core.errors import TubergradeError
from tubergrade.core.geometry import bounds
from tubergrade.core.images import read_rgb, size_of, write_image
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, Tuber, spread
from tubergrade.datasets.scenes.cutouts import SIDE, Picture, close_up, cutout, is_clean, view
from tubergrade.datasets.scenes.layout import compose

ANY_TUBER = "tuber"  # the finder's one class
_MOST_CLOSE_UPS = 40  # from one photo
_MOST_CUTOUTS = 1000
_FEWEST_CLEAN = 10


def write_parts(
    samples: Sequence[Sample], fewest_views: int, seed: int, out: Path
) -> tuple[list[Sample], list[Sample]]:
    """Write views of these photos, and close-ups of their tubers. Paths are relative to `out`."""
    views_of_each = math.ceil(fewest_views / len(samples))

    def write(sample: Sample) -> tuple[list[Sample], list[Sample]]:
        rgb = read_rgb(sample.image)
        rng = np.random.default_rng([seed, int(sample.key, 16)])
        views, close_ups = [], []
        for number in range(views_of_each):
            pixels, tubers = view(rgb, sample, rng)
            unclassed = tuple(replace(tuber, label=ANY_TUBER) for tuber in tubers)
            views.append(_written((pixels, unclassed), f"views/{sample.key}-{number}.jpg", out))
        for number, tuber in enumerate(spread(sample.tubers, _MOST_CLOSE_UPS)):
            close_ups.append(_written(close_up(rgb, tuber), f"close_ups/{sample.key}-{number}.jpg", out))
        return views, close_ups

    parts = list(each(write, samples, "cut out"))
    return [part for views, _ in parts for part in views], [part for _, close_ups in parts for part in close_ups]


def cleanest(close_ups: Sequence[Sample]) -> Sequence[Sample]:
    """Choose the tubers to lay out. Where few outlines are clean, any will have to do."""
    chosen = list(filter(is_clean, close_ups))
    if len(chosen) < _FEWEST_CLEAN:
        chosen = [close for close in close_ups if close.tubers[0].outline]
    if not chosen:
        raise TubergradeError("no training tuber has an outline to be cut out by; add labelled photos of whole tubers")
    return spread(chosen, _MOST_CUTOUTS)


def write_scenes(close_ups: Sequence[Sample], count: int, seed: int, out: Path) -> list[Sample]:
    cutouts = [cutout(read_rgb(out / close.image), close.tubers[0]) for close in close_ups]

    def write(number: int) -> Sample:
        rgb, boxes = compose(cutouts, SIDE, np.random.default_rng([seed, number]))
        return _written((rgb, tuple(Tuber(bounds(box), ANY_TUBER) for box in boxes)), f"scenes/{number}.jpg", out)

    return list(each(write, range(count), "lay out"))


def _written(picture: Picture, name: str, out: Path) -> Sample:
    rgb, tubers = picture
    write_image(out / name, rgb)
    return Sample("", name, Path(name), "", size_of(rgb), tubers)
