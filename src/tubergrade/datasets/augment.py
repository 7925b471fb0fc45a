"""The trainers' images: each photo at working size and, for training photos, the paper's four copies."""

import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from tubergrade.core.files import hash_value
from tubergrade.core.geometry import bounds, rescale
from tubergrade.core.images import (
    Array,
    encode_jpeg,
    plain_suffix,
    read_mask,
    read_rgb,
    resize,
    resize_mask,
    scaled,
    write_image,
)
from tubergrade.core.samples import Sample
from tubergrade.datasets.settings import AugmentSettings

# Albumentations imports torch if it can, for tensors that are never made here, and that takes seconds.
_hidden = sys.modules.setdefault("torch", None) is None  # type: ignore[arg-type]
try:
    import albumentations as A
finally:
    if _hidden:
        del sys.modules["torch"]


def transforms() -> dict[str, A.Compose]:
    contrast = A.ColorJitter(brightness=(1, 1), contrast=(0.7, 1.4), saturation=(1, 1), hue=(0, 0), p=1)
    return {
        "brightness": A.Compose([A.MultiplicativeNoise(multiplier=(0.55, 1.45), p=1)]),
        "contrast": A.Compose([contrast]),
        "blur": A.Compose([A.GaussianBlur(sigma_limit=(0.6, 1.6), p=1)]),
        "flip": A.Compose([A.HorizontalFlip(p=1)], bbox_params=A.BboxParams("pascal_voc", clip=True)),
    }


class _Transforms(threading.local):
    """One set a thread, since each holds its random state and is slow to build."""

    def __init__(self) -> None:
        self.named = transforms()


_TRANSFORMS = _Transforms()


def augment(sample: Sample, training: bool, settings: AugmentSettings, out: Path) -> list[Sample]:
    """Write one photo's images and masks under `out`, and return their samples. They carry no outlines."""
    size = scaled(sample.size, _scale(sample, settings))
    rgb = cache(lambda: resize(read_rgb(sample.image), size))
    mask = None if sample.mask is None else resize_mask(read_mask(sample.mask), size)
    boxes = np.reshape(rescale(sample.boxes, (size[0] / sample.size[0], size[1] / sample.size[1])), (-1, 4))
    as_it_is = size == sample.size and plain_suffix(sample.image) == ".jpg"
    written = []
    copies = _copies(sample, rgb(), mask, boxes, settings) if training else []
    for copy, image, own_mask, own_boxes in chain([("original", None if as_it_is else rgb(), mask, boxes)], copies):
        image_path = Path("images", f"{sample.key}-{copy}.jpg")
        (out / "images").mkdir(parents=True, exist_ok=True)
        (out / image_path).write_bytes(sample.image.read_bytes() if image is None else encode_jpeg(image))
        # Copies that move no pixel share the original's mask.
        mask_path = Path("masks", f"{sample.key}-{'original' if own_mask is mask else copy}.png")
        if own_mask is not None and (copy == "original" or own_mask is not mask):
            write_image(out / mask_path, own_mask)
        moved = zip(sample.tubers, np.round(own_boxes, 3), strict=True)
        tubers = tuple(replace(tuber, box=bounds(box), outline=None) for tuber, box in moved)
        written.append(
            replace(sample, image=image_path, mask=sample.mask and mask_path, size=size, tubers=tubers, copy=copy)
        )
    return written


def _scale(sample: Sample, settings: AugmentSettings) -> float:
    """As small as leaves both the photo and its typical tuber's shorter side their set size; never enlarged."""
    sides = (sample.boxes[:, 2:] - sample.boxes[:, :2]).min(1)
    for_tubers = settings.tuber_side / np.median(sides) if len(sides) else 0
    return min(1, max(settings.photo_side / max(sample.size), for_tubers))


def _copies(
    sample: Sample, rgb: Array, mask: Array | None, boxes: Array, settings: AugmentSettings
) -> Iterator[tuple[str, Array, Array | None, Array]]:
    for copy in dict.fromkeys(settings.copies):
        transform = _TRANSFORMS.named[copy]
        # Albumentations ignores global seeds.
        transform.set_random_seed(int(hash_value([settings.seed, sample.pixels, copy])[:8], 16))
        if "bboxes" in transform.processors:
            result = transform(image=rgb, bboxes=boxes, **({} if mask is None else {"mask": mask}))
            yield copy, result["image"], result.get("mask"), result["bboxes"]
        else:
            yield copy, transform(image=rgb)["image"], mask, boxes
