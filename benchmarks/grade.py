"""The whole grade of a decoded 1384x1032 frame, beside yolo11n's and yolo11n-seg's bare OpenVINO passes at 640x480."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean

import numpy as np
import openvino as ov

from benchmarks.common import Rows, call, frame, model, side_by_side
from benchmarks.peer import write_yolo11n
from tubergrade import Grader
from tubergrade.core.images import Array, write_image

_PHOTOS = 600
_PEERS = ("yolo11n", "yolo11n-seg")


def beside_peer(grader: Grader, frames: Mapping[str, Sequence[Array]], scratch: Path) -> Rows:
    blank, work = np.zeros((1, 3, 480, 640), np.float32), {}
    for name in _PEERS:
        write_yolo11n(scratch, name)
        peer = ov.Core().compile_model(scratch / f"{name}.onnx", "CPU", {"PERFORMANCE_HINT": "LATENCY"})
        precision = peer.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        work[f"{name}, {precision}"] = partial(peer.create_infer_request().infer, [blank], share_inputs=True)
    found: dict[str, float] = {}
    for name, photos in frames.items():
        # A frame in which nothing is found would be quick for the wrong reason.
        photos = [rgb for rgb in photos if grader.grade(rgb)]
        found[name] = mean(len(grader.grade(rgb)) for rgb in photos)
        work[name] = map(grader.grade, cycle(photos)).__next__
    times = side_by_side(work, rounds=10, repeats=20)
    return [
        {
            "what": name,
            "tubers found": found.get(name, ""),
            "ms": 1000 * seconds,
            **{f"speed against {peer}": best / seconds for peer, best in zip(_PEERS, times.values(), strict=False)},
        }
        for name, seconds in times.items()
    ]


def run(scratch: Path) -> Rows:
    scenes = {f"tubergrade, a frame of {count}": [frame(count, seed) for seed in range(5)] for count in (1, 5, 20)}
    rows = beside_peer(Grader.load(folder := model(scratch)), scenes, scratch)
    frames = [frame(1, seed) for seed in range(20)]
    for number in range(_PHOTOS):
        write_image(scratch / "photos" / f"{number}.jpg", frames[number % len(frames)])
    command = partial(call, "tubergrade", "grade", "photos", "--out", "out", "--model", folder, folder=scratch)
    seconds = side_by_side({"": command}, rounds=3)[""]
    return [*rows, {"what": f"tubergrade grade, {_PHOTOS} JPEG files of 1", "photos a second": _PHOTOS / seconds}]
