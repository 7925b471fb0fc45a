"""The one sample type that every label format becomes, and its JSON Lines file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from tubergrade.core.files import hash_value
from tubergrade.core.geometry import Box, Outline
from tubergrade.core.images import Array, Size

SPLITS = ("train", "val", "test")
SAMPLES = "samples.jsonl"
# The values of a mask; defect kinds follow in the order of params.yaml.
BACKGROUND, SOUND, FIRST_DEFECT = 0, 1, 2


@dataclass(frozen=True)
class Tuber:
    box: Box
    label: str
    outline: Outline | None = None  # from the labels where they have one, else from matting
    checked: bool = True  # whether its photo's mask, if there is one, shows all its defects


@dataclass(frozen=True)
class Sample:
    """A labelled photo. All coordinates are in the upright image's pixels."""

    batch: str
    source: str  # the photo's path inside its batch
    image: Path
    pixels: str  # the hash of the upright original's pixels
    size: Size
    tubers: tuple[Tuber, ...]
    mask: Path | None = None  # only where defects were marked, so that no mask never means no defect
    scribbles: str | None = None  # a path inside the batch
    metadata: dict[str, str] = field(default_factory=dict)
    copy: str = "original"  # or the augmentation that made it
    verified: bool = True  # or else its labels are a model's predictions, which nobody has checked

    @property
    def name(self) -> str:
        return f"{self.batch}/{self.source}"

    @property
    def key(self) -> str:
        """Safe as a file name, and different for the same name in two folders or batches."""
        return hash_value(self.name)[:16]

    def mask_for(self, tuber: Tuber) -> Path | None:
        """Give the mask that shows this tuber's defects, if somebody marked them."""
        return self.mask if tuber.checked else None

    @property
    def boxes(self) -> Array:
        return np.array([tuber.box for tuber in self.tubers], float).reshape(-1, 4)


_JSON = TypeAdapter(Sample)


def write_samples(folder: Path, samples: Iterable[Sample]) -> int:
    """Returns how many. Paths must be relative: the image's to the folder of photos, the mask's to this folder."""
    with (folder / SAMPLES).open("wb") as file:
        return sum(file.write(_JSON.dump_json(sample, exclude_defaults=True) + b"\n") > 0 for sample in samples)


def read_samples(folder: Path, photos: Path, limit: int | None = None) -> list[Sample]:
    with (folder / SAMPLES).open("rb") as file:
        samples = map(_JSON.validate_json, islice(file, limit))
        return [replace(s, image=photos / s.image, mask=s.mask and folder / s.mask) for s in samples]


def spread[Item](items: Sequence[Item], count: int) -> Sequence[Item]:
    """At most `count` of them, from all through the list."""
    return items[:: max(1, len(items) // count)][:count]
