"""From starting the program to its result for one photo."""

from functools import partial
from pathlib import Path

from benchmarks.common import Rows, call, frame, model, side_by_side
from benchmarks.peer import write_yolo11n
from tubergrade.core.images import write_image


def run(scratch: Path) -> Rows:
    write_yolo11n(scratch)
    write_image(scratch / "a.jpg", frame(1))
    commands = {
        "yolo predict": ("yolo", "predict", "model=yolo11n.pt", "source=a.jpg", "save=False"),
        "tubergrade grade": ("tubergrade", "grade", "a.jpg", "--out", "out", "--model", model(scratch)),
    }
    times = side_by_side(
        {name: partial(call, *command, folder=scratch) for name, command in commands.items()}, rounds=5
    )
    return [
        {"what": name, "seconds": seconds, "speed": times["yolo predict"] / seconds} for name, seconds in times.items()
    ]
