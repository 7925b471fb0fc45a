"""The built-in sample, saved as a labeller would leave it: photos, LabelImg XML, masks and `metadata.csv`."""

from pathlib import Path

import numpy as np

from tubergrade.core.files import write_text
from tubergrade.core.images import Size, write_image
from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample, Tuber
from tubergrade.datasets.formats import legends, voc
from tubergrade.datasets.layout import METADATA
from tubergrade.reporting.drawing import PALETTE
from tubergrade.reporting.tables import spreadsheet
from tubergrade.synthetic.scene import render_scene
from tubergrade.synthetic.skin import DEFECTS
from tubergrade.synthetic.tuber import CLASSES

_COLOURS = np.array([(0, 0, 0), (200, 170, 110), *PALETTE], np.uint8)


def write_sample(folder: Path, photos: int, seed: int = 0, size: Size = (640, 480)) -> None:
    def render(number: int) -> list[object]:
        scene = render_scene(np.random.default_rng([seed, number]), size)
        name = f"synthetic-{seed}-{number:03}"
        write_image(folder / "images" / f"{name}.jpg", scene.rgb)
        write_image(folder / "masks" / f"{name}.png", _COLOURS[scene.mask])
        sample = Sample("", name, Path(), "", size, tuple(Tuber(box, label) for box, label in scene.tubers))
        write_text(folder / "labels" / f"{name}.xml", voc.write(sample, f"{name}.jpg").decode())
        return [f"{name}.jpg", scene.light, scene.ground]

    write_text(folder / legends.LABELMAP, legends.write_labelmap(["background", "sound", *DEFECTS], _COLOURS.tolist()))
    write_text(folder / "classes.txt", "\n".join(CLASSES) + "\n")
    with spreadsheet(folder / METADATA, ["image", "light", "ground"]) as add:
        for row in each(render, range(photos), "render"):
            add(row)
