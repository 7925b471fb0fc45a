"""A 640x640 synthetic photo of one tuber, matted from its box. Pymatting gets the same seeds."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np
from pymatting import estimate_alpha_cf

from benchmarks.common import Rows
from tubergrade import matte
from tubergrade.core.geometry import Box
from tubergrade.core.images import Array
from tubergrade.matting.seeds import from_box
from tubergrade.synthetic.scene import Scene, render_scene


def _pymatting(rgb: Array, box: Box) -> Array:
    return estimate_alpha_cf(rgb / 255, from_box(box, (0, 0, *rgb.shape[1::-1])).astype(float))


def _trial(solve: Callable[[Array, Box], Array], scene: Scene) -> tuple[float, float]:
    """Seconds, and IoU with the true outline."""
    start = perf_counter()
    alpha = solve(scene.rgb, scene.tubers[0][0])
    seconds, found, true = perf_counter() - start, alpha > 0.5, scene.mask > 0
    return seconds, (found & true).sum() / (found | true).sum()


def run(scratch: Path) -> Rows:
    solvers = {"pymatting": _pymatting, "tubergrade": matte}
    # The first, small one is for both to compile on.
    scenes = [render_scene(np.random.default_rng([98, n]), (640, 640) if n else (96, 96), 1) for n in range(21)]
    trials = [[_trial(solve, scene) for solve in solvers.values()] for scene in scenes]
    means = np.mean(trials[1:], axis=0).tolist()
    return [
        {"what": name, "ms": 1000 * seconds, "IoU": overlap, "speed": means[0][0] / seconds}
        for name, (seconds, overlap) in zip(solvers, means, strict=True)
    ]
