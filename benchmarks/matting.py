"""A 640x640 synthetic photo of one tuber, matted from its box. Pymatting gets the same seeds."""

from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from pymatting import estimate_alpha_cf

from benchmarks.common import Rows, side_by_side
from tubergrade import matte
from tubergrade.geometry import Box
from tubergrade.images import Array
from tubergrade.matting.seeds import from_box
from tubergrade.synthetic.scene import render_scene


def _pymatting(rgb: Array, box: Box) -> Array:
    return estimate_alpha_cf(rgb / 255, from_box(box, (0, 0, *rgb.shape[1::-1])).astype(float))


def run(scratch: Path) -> Rows:
    solvers = {"pymatting": _pymatting, "tubergrade": matte}
    times: dict[str, list[float]] = {name: [] for name in solvers}
    overlaps: dict[str, list[float]] = {name: [] for name in solvers}
    for seed in range(9):
        # The first, small one is for both to compile on.
        scene = render_scene(np.random.default_rng([98, seed]), (640, 640) if seed else (96, 96), 1)
        for name, solve in solvers.items():
            alphas: list[Array] = []
            work = partial(solve, scene.rgb, scene.tubers[0][0])
            seconds = side_by_side({"": lambda: alphas.append(work())}, 1)[""]  # noqa: B023
            found, true = alphas[0] > 0.5, scene.mask > 0
            times[name] += [seconds] * bool(seed)
            overlaps[name] += [(found & true).sum() / (found | true).sum()] * bool(seed)
    speeds = {name: mean(times["pymatting"]) / mean(own) for name, own in times.items()}
    return [{"what": n, "ms": 1000 * mean(times[n]), "IoU": mean(overlaps[n]), "speed": speeds[n]} for n in solvers]
