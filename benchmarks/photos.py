"""Large batches of distinct labelled photos, made quickly from a few rendered ones."""

from pathlib import Path

import cv2
import numpy as np

from tubergrade.core.geometry import bounds, rescale
from tubergrade.core.images import Size, write_image
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, Tuber
from tubergrade.datasets.formats import voc
from tubergrade.synthetic.scene import render_scene


def write_batch(folder: Path, count: int, size: Size) -> None:
    scenes = [render_scene(np.random.default_rng([97, seed]), size) for seed in range(40)]

    def write(number: int) -> None:
        scene, rng = scenes[number % len(scenes)], np.random.default_rng(number)
        shift = rng.integers(-size[1] // 8, size[1] // 8, 2)
        moved = cv2.warpAffine(scene.rgb, np.c_[np.eye(2), shift], size, None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
        write_image(folder / f"{number}.jpg", cv2.transform(moved, np.diag(rng.uniform(0.7, 1.1, 3))))
        tubers = tuple(Tuber(bounds(rescale(box, (1, 1), tuple(shift))), label) for box, label in scene.tubers)
        (folder / f"{number}.xml").write_bytes(voc.write(Sample("", "", Path(), "", size, tubers), f"{number}.jpg"))

    list(each(write, range(count)))
