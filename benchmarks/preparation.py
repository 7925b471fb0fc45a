"""Ingest through augment on 1,800 photos at 1384x1032, beside a plain loop that makes the same outputs."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import albumentations as A
import cv2

from benchmarks.common import CAMERA, Rows, call, side_by_side
from benchmarks.photos import write_batch
from tubergrade.core.samples import read_samples
from tubergrade.datasets.augment import transforms

_STAGES = ("ingest@photos", "convert@photos", "split", "augment")


def plain_loop(photos: Path, out: Path, sizes: dict[str, tuple[str, tuple[int, int]]]) -> None:
    """It is given each photo's side and working size, and looks for no duplicates."""
    out.mkdir(exist_ok=True)
    copies: dict[str, A.Compose] = transforms()
    records = []
    for path in sorted(photos.glob("*.jpg")):
        image = cv2.imread(str(path))
        records.append([path.name, hashlib.sha256(path.read_bytes()).hexdigest(), hashlib.sha256(image).hexdigest()])
        if path.name in sizes:
            side, size = sizes[path.name]
            scale = size[0] / image.shape[1]
            boxes = [
                [scale * float(c.text or 0) for c in box]
                for box in ElementTree.parse(path.with_suffix(".xml")).iter("bndbox")
            ]
            if scale == 1:
                shutil.copyfile(path, out / path.name)
            else:
                image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
                cv2.imwrite(str(out / path.name), image, [cv2.IMWRITE_JPEG_QUALITY, 92])
            for name, transform in copies.items() if side == "train" else ():
                result = transform(image=image, **({"bboxes": boxes} if name == "flip" else {}))
                cv2.imwrite(str(out / f"{path.stem}-{name}.jpg"), result["image"], [cv2.IMWRITE_JPEG_QUALITY, 92])
                records.append([f"{path.stem}-{name}", result.get("bboxes", boxes)])
    (out / "labels.json").write_text(json.dumps(records))


def run(scratch: Path) -> Rows:
    write_batch(scratch / "photos", 1800, CAMERA)
    for name in ("steps", "whole"):
        call("tubergrade", "init", scratch / name)
        call("tubergrade", "-C", scratch / name, "add", scratch / "photos")

    def steps() -> None:
        for stage in _STAGES:
            call("tubergrade", "-C", scratch / "steps", "step", stage)

    steps()
    written = {side: read_samples(scratch / "steps/data/augment" / side, Path()) for side in ("train", "val")}
    sizes = {sample.source: (side, sample.size) for side, samples in written.items() for sample in samples}
    for name in ("data/augment", ".tubergrade/cache"):
        shutil.rmtree(scratch / "steps" / name)
    work = {
        "plain loop": lambda: plain_loop(scratch / "photos", scratch / "plain", sizes),
        "the four steps": steps,
        "the same through DVC and Dagster": lambda: call("tubergrade", "-C", scratch / "whole", "run", "augment"),
    }
    times = {}
    for name, contestant in work.items():
        os.sync()  # else each waits on the disk for the one before
        times |= side_by_side({name: contestant}, rounds=1)
    return [
        {"what": name, "seconds": seconds, "speed": times["plain loop"] / seconds} for name, seconds in times.items()
    ]
