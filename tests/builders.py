"""Small labelled folders, built the way that tools write them."""

import io
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tubergrade.core.samples import read_samples
from tubergrade.datasets.convert import convert_batch
from tubergrade.datasets.ingest import ingest_batch, read_files
from tubergrade.datasets.settings import ConvertSettings

BOX = (10, 20, 50, 44)
YOLO_ROW = "0.375 0.533333333 0.5 0.4"  # BOX, in a photo of 80x60


def pixels(seed=0, size=(80, 60)):
    """A smooth picture that resembles no other seed's."""
    coarse = np.random.default_rng(seed).integers(0, 256, (5, 6, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def encoded(image, form="PNG", orientation=None, **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    image.save(buffer := io.BytesIO(), form, **options)
    return buffer.getvalue()


def photo(seed=0, size=(80, 60), form="JPEG", **options):
    return encoded(pixels(seed, size), form, **options)


def voc(*objects, size=(80, 60), head=""):
    corners = ("xmin", "ymin", "xmax", "ymax")
    body = "".join(
        f"<object><name>{name}</name><bndbox>"
        + "".join(f"<{tag}>{value}</{tag}>" for tag, value in zip(corners, box, strict=True))
        + "</bndbox></object>\n"
        for name, box in objects or [("rot", BOX)]
    )
    return f"<annotation>{head}<size><width>{size[0]}</width><height>{size[1]}</height></size>\n{body}</annotation>"


def labelme(*shapes, image="a.jpg"):
    items = [{"label": s[0], "shape_type": s[1], "points": s[2], **(s[3] if s[3:] else {})} for s in shapes]
    return {"shapes": items, "imagePath": image, "imageData": None, "imageWidth": 80, "imageHeight": 60}


def marks(defect=2):
    """An index mask with a tuber in BOX, and a defect of 10x6 pixels on it."""
    mask = np.zeros((60, 80), np.uint8)
    mask[20:44, 10:50] = 1
    mask[30:36, 20:30] = defect
    return mask


def oval(box=BOX):
    """Points round the ellipse that fills a box."""
    angles, (low, high) = np.linspace(0, 2 * np.pi, 24, endpoint=False), np.reshape(box, (2, 2))
    return ((low + high) / 2 + (high - low) / 2 * np.c_[np.cos(angles), np.sin(angles)]).round(3).tolist()


def coco(*annotations, size=(80, 60), names=("rot", "scab")):
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": size[0], "height": size[1]}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names, 1)],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [10, 20, 40, 24]} | item for item in annotations],
    }


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict | list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


class Read:
    """A folder after ingest and convert."""

    def __init__(self, folder, classes=("health", "rot", "tuber"), defects=("scab", "crack"), batch=None, **settings):
        self.out = Path(tempfile.mkdtemp(dir=folder.parent))
        batches = {folder.name: batch or {}}
        settings = ConvertSettings(classes=list(classes), defects=list(defects), batches=batches, **settings)
        ingest_batch(folder, self.out, lambda work, keyed: (work(item) for _, item in keyed))
        self.done = convert_batch(folder, read_files(self.out), settings, self.out)
        self.samples = read_samples(self.out, folder)
        self.tubers = {sample.source: [(t.label, t.box) for t in sample.tubers] for sample in self.samples}
        self.problems = {problem.source: f"{problem.kind}: {problem.message}" for problem in self.done.problems}
        everything = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
        assert sorted([*self.done.used, *self.done.set_aside]) == sorted(everything)
        assert self.done.set_aside <= self.problems.keys()
