"""The whole grade of a decoded 1384x1032 frame, beside yolo11n's bare OpenVINO forward pass at 640x480."""

from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean

import numpy as np
import openvino as ov

from benchmarks.common import Rows, call, frame, model, side_by_side
from benchmarks.peer import write_yolo11n
from tubergrade import Grader
from tubergrade.images import write_image

_PHOTOS = 600


def run(scratch: Path) -> Rows:
    grader = Grader.load(folder := model(scratch))
    write_yolo11n(scratch)
    peer = ov.Core().compile_model(scratch / "yolo11n.onnx", "CPU", {"PERFORMANCE_HINT": "LATENCY"})
    precision = peer.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    blank = np.zeros((1, 3, 480, 640), np.float32)
    work = {f"yolo11n, {precision}": partial(peer.create_infer_request().infer, [blank], share_inputs=True)}
    found: dict[str, float] = {}
    for count in (1, 5, 20):
        name, frames = f"tubergrade, a frame of {count}", [frame(count, seed) for seed in range(5)]
        # A frame in which nothing is found would be quick for the wrong reason.
        frames = [rgb for rgb in frames if grader.grade(rgb)]
        found[name] = mean(len(grader.grade(rgb)) for rgb in frames)
        work[name] = map(grader.grade, cycle(frames)).__next__
    times = side_by_side(work, rounds=10, repeats=20)
    rows: Rows = [
        {"what": name, "tubers found": found.get(name, ""), "ms": 1000 * own, "speed": next(iter(times.values())) / own}
        for name, own in times.items()
    ]

    frames = [frame(1, seed) for seed in range(20)]
    for number in range(_PHOTOS):
        write_image(scratch / "photos" / f"{number}.jpg", frames[number % len(frames)])
    command = partial(call, "tubergrade", "grade", "photos", "--out", "out", "--model", folder, folder=scratch)
    seconds = side_by_side({"": command}, rounds=3)[""]
    return [*rows, {"what": f"tubergrade grade, {_PHOTOS} JPEG files of 1", "photos a second": _PHOTOS / seconds}]
