"""Check a finished split for photos on two sides. It shares no reasoning with the splitter, whose faults it is for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import cv2
import numpy as np
from scipy.spatial import KDTree

from tubergrade.core.images import TURNS, Array, set_upright
from tubergrade.core.names import fold, named_group
from tubergrade.core.samples import Sample
from tubergrade.datasets.settings import SplitSettings

_SKETCH = (4, 4)
_ALIKE = 6  # levels of 255, at every pixel of two thumbnails
_ROBOFLOW = re.compile(r"([^/]*)\.rf\.[^/]*$")


def leaks(
    splits: Mapping[str, Sequence[Sample]], thumbnails: Mapping[str, Array], settings: SplitSettings
) -> list[str]:
    """Describe each pair of photos that lie in two splits, though they are one picture or of one group."""
    found = []
    for (name, photos), (other_name, others) in combinations(splits.items(), 2):
        pairs = [*_namesakes(photos, others, settings), *_look_alikes(photos, others, thumbnails)]
        found += [f"{first.name} ({name}) and {second.name} ({other_name})" for first, second in pairs]
    return list(dict.fromkeys(found))


def _namesakes(
    photos: Sequence[Sample], others: Sequence[Sample], settings: SplitSettings
) -> Iterator[tuple[Sample, Sample]]:
    known = {mark: photo for photo in photos for mark in _marks(photo, settings)}
    for other in others:
        yield from ((known[mark], other) for mark in _marks(other, settings) if mark in known)


def _marks(photo: Sample, settings: SplitSettings) -> list[tuple[int, object]]:
    roboflow = _ROBOFLOW.search(photo.source)
    marks = (
        photo.pixels,
        roboflow and roboflow[1],
        settings.group_pattern and named_group(settings.group_pattern, photo.source),
        settings.group_column and fold(photo.metadata.get(fold(settings.group_column), "")),
    )
    return [(kind, mark) for kind, mark in enumerate(marks) if mark]


def _look_alikes(
    photos: Sequence[Sample], others: Sequence[Sample], thumbnails: Mapping[str, Array]
) -> Iterator[tuple[Sample, Sample]]:
    """Turn each of the others every way, and hold it against the photo that is nearest at a glance."""
    if not (photos and others):
        return
    tree = KDTree([_sketch(thumbnails[photo.pixels]).ravel() for photo in photos])
    sketches = [_sketch(thumbnails[other.pixels]) for other in others]
    for turn in TURNS:
        turned = [set_upright(sketch, turn).ravel() for sketch in sketches]
        distances, nearest = tree.query(turned, p=np.inf, distance_upper_bound=_ALIKE)
        for position in np.flatnonzero(np.isfinite(distances)).tolist():
            photo, other = photos[nearest[position]], others[position]
            if cv2.norm(thumbnails[photo.pixels], set_upright(thumbnails[other.pixels], turn), cv2.NORM_INF) <= _ALIKE:
                yield photo, other


def _sketch(thumbnail: Array) -> Array:
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.resize(grey, _SKETCH, interpolation=cv2.INTER_AREA)
