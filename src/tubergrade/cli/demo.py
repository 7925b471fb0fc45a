"""The whole pipeline on the built-in sample. Run again, it goes on from where it stopped."""

import tempfile
from pathlib import Path

import numpy as np

from tubergrade.cli import grade, pipeline
from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import write_image
from tubergrade.synthetic.belt import Conveyor
from tubergrade.synthetic.sample import write_sample
from tubergrade.synthetic.scene import render_scene
from tubergrade.workspace.create import create
from tubergrade.workspace.params import PARAMS
from tubergrade.workspace.workspace import Workspace

_BATCH = "synthetic"
_PHOTOS = 160
_LOT_PHOTOS = 20
_TABLE_TUBERS, _TABLE_SIZE = 80, (3200, 2400)
_BELT_TUBERS = 12


def demo(place: Path, folder: Path) -> int:
    workspace = Workspace.find(folder) if (folder / PARAMS).exists() else create(folder, "quick")
    if set(workspace.batches()) - {_BATCH}:
        raise TubergradeError(f"{folder} is a workspace with photos of its own; name a new folder for the demo")
    if not workspace.batches():
        print(f"Rendering {_PHOTOS} synthetic photos", flush=True)
        with tempfile.TemporaryDirectory() as sample:
            write_sample(Path(sample), _PHOTOS)
            pipeline.add(folder, Path(sample), _BATCH)
    pipeline.run(folder)
    print("\nThese figures are from synthetic photos, which are easier than real ones. Grading a belt, then photos:")
    write_sample(folder / "lot", _LOT_PHOTOS, seed=1)
    table = render_scene(np.random.default_rng(2), _TABLE_SIZE, _TABLE_TUBERS)
    write_image(folder / "lot" / "images" / "crowded-table.jpg", table.rgb)
    Conveyor(_BELT_TUBERS).write(folder / "lot" / "belt.mp4")
    grade.grade(folder, [str(folder / "lot" / "belt.mp4")], folder / "graded-belt", video=True)
    return grade.grade(folder, [str(folder / "lot" / "images")], folder / "graded", masks=True)
