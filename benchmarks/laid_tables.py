"""Real tubers from the public trays, cut out and laid on tables that no training scene is drawn like."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tubergrade.core.files import read_json
from tubergrade.core.geometry import Outline, Window, mask_bounds
from tubergrade.core.images import Array, fit, read_rgb, shrink
from tubergrade.core.samples import Tuber
from tubergrade.datasets.scenes.cutouts import cutout
from tubergrade.datasets.scenes.table import Table, turned

SIZE = (4000, 3000)
PLAIN = {"white": (225, 225, 220), "black": (30, 30, 32), "blue": (40, 70, 140), "steel": (140, 143, 148)}
ROUGH = ("slats", "soil", "planks")


@dataclass(frozen=True)
class Tray:
    photo: Path
    outlines: list[Outline]


def read_trays(folder: Path) -> list[Tray]:
    coco, trays = read_json(folder / "outlines.json"), []
    for image in coco["images"]:
        shapes = [shape for shape in coco["annotations"] if shape["image_id"] == image["id"]]
        trays.append(Tray(folder / image["file_name"], [tuple(shape["segmentation"][0]) for shape in shapes]))
    return trays


def cut_out(trays: list[Tray]) -> list[Array]:
    tubers = []
    for tray in trays:
        rgb = read_rgb(tray.photo)
        tubers += [shrink(cutout(rgb, Tuber((0, 0, 1, 1), "", outline)), 900) for outline in tray.outlines]
    return tubers


def in_rows(tubers: list[Array], ground: str, rng: Generator, varied: bool = True) -> tuple[Array, list[Window]]:
    """Apart, one in each cell of a grid. If `varied`, each at its own angle and size."""
    columns = int(np.ceil(np.sqrt(len(tubers) * SIZE[0] / SIZE[1])))
    cell = min(SIZE[0] // columns, SIZE[1] // int(np.ceil(len(tubers) / columns)))
    table, boxes = Table(_ground(ground, rng)), []
    for position, tuber in enumerate(tubers):
        share, degrees = (rng.uniform(0.6, 0.8), rng.uniform(0, 360)) if varied else (0.7, 0)
        thing = turned(fit(tuber, int(cell * share)), degrees)
        y, x = np.multiply(divmod(position, columns), cell) + (cell - np.array(thing.shape[:2])) // 2
        table.lay(thing, x, y)
        boxes.append(tuple(np.add(mask_bounds(thing[..., 3] > 127), (x, y, x, y)).tolist()))
    return _as_jpeg(table), boxes


def scattered(tubers: list[Array], ground: str, rng: Generator) -> tuple[Array, list[Window]]:
    """In mixed sizes, overlapping a little, and with shadows."""
    table, numbers = Table(_ground(ground, rng), (0.55, 0.07, 0.09)), []
    for tuber in tubers:
        thing = turned(fit(tuber, int(np.exp(rng.uniform(np.log(170), np.log(520))))), rng.uniform(0, 360))
        for _ in range(200):
            x, y = (rng.random(2) * np.subtract(SIZE, thing.shape[1::-1])).astype(int).tolist()
            if table.covered(thing, x, y) <= 0.1:
                numbers.append(table.lay(thing, x, y))
                break
    return _as_jpeg(table), [mask_bounds(table.shown(number)) for number in numbers]


def _ground(name: str, rng: Generator) -> Array:
    def speckle(across: int, down: int) -> Array:
        return cv2.resize(rng.random((down, across), np.float32) - 0.5, SIZE)[..., None]

    rows = np.arange(SIZE[1], dtype=np.float32)[:, None, None]
    if name == "slats":
        shade, colour = np.where(rows % 210 < 55, 0.15, 1) + 0.1 * speckle(40, 600), (165, 160, 150)
    elif name == "soil":
        shade, colour = 1 + 0.7 * speckle(500, 375) + 0.5 * speckle(90, 70) + 0.3 * speckle(12, 9), (105, 80, 55)
    elif name == "planks":
        shade, colour = np.where(rows % 520 < 14, 0.25, 1) + 0.35 * speckle(14, 500), (190, 150, 100)
    else:
        shade, colour = 1 + 0.1 * speckle(4, 3) + 0.03 * speckle(1000, 750), PLAIN[name]
    return shade.astype(np.float32) * np.float32(colour)


def _as_jpeg(table: Table) -> Array:
    return cv2.imdecode(cv2.imencode(".jpg", table.pixels.clip(0, 255).astype(np.uint8))[1], cv2.IMREAD_COLOR)
