"""The line detector on the public potatoes, beside yolo11n with the epochs that fill 8 and 30 minutes."""

import math
from pathlib import Path
from time import perf_counter

from benchmarks.common import Rows, call, named
from tubergrade.reporting.plots import figure
from tubergrade.workspace.params import PARAMS, edit_params
from tubergrade.workspace.workspace import Workspace

# It starts from random weights, since its COCO weights are a download from GitHub.
_PEER = {"model": "ultralytics:yolo11n", "pretrained": False, "image_size": 320, "min_tuber_size": 0}
_FIGURES = ("test_mAP50", "test_mAP50-95", "test_graded_mAP50", "ms_per_photo")
_PLOT = Path("docs", "accuracy-speed.png")


def run(scratch: Path) -> Rows:
    call("tubergrade", "init", scratch)
    call("tubergrade", "-C", scratch, "add", named("TUBERGRADE_DATA", "the folder of public sets") / "potatoes")
    call("tubergrade", "-C", scratch, "run", "audit")
    workspace = Workspace(scratch)
    rows = [train(workspace, "small", workspace.params().train_detector["small"].model_dump())]
    trial = train(workspace, "trial", _PEER | {"epochs": 1})
    latest = train(workspace, "trial", _PEER | {"epochs": 2})
    for minutes in (8, 30):
        pace = (latest["minutes"] - trial["minutes"]) / (latest["epochs"] - 1)
        epochs = 1 + math.ceil((minutes - trial["minutes"]) / pace)
        rows.append(latest := train(workspace, f"yolo11n-{minutes}", _PEER | {"epochs": epochs}))
    rows = [row | score(workspace, row["variant"]) for row in rows]
    plot(rows)
    return rows


def train(workspace: Workspace, name: str, recipe: dict) -> dict:
    edit_params(workspace.root / PARAMS, {f"train_detector.{name}": recipe})
    start = perf_counter()
    call("tubergrade", "-C", workspace.root, "run", f"train_detector@{name}")
    return {"variant": name, "epochs": recipe["epochs"], "minutes": (perf_counter() - start) / 60}


def score(workspace: Workspace, name: str) -> dict:
    call("tubergrade", "-C", workspace.root, "run", f"evaluate_detector@{name}")
    scores = workspace.summary("evaluate_detector", name)
    precision = workspace.summary("export_detector", name)["precision"]
    return {"precision": precision, **{key: scores[key] for key in _FIGURES}}


def plot(rows: list[dict]) -> None:
    with figure(_PLOT, 6.4, 3.8) as canvas:
        axes = canvas.subplots()
        for row in rows:
            ours, place = row["variant"] == "small", (row["ms_per_photo"], row["test_mAP50"])
            axes.scatter(*place, color="C0" if ours else "C1")
            axes.annotate(f"  {'line' if ours else 'yolo11n'}, {row['minutes']:.0f} min", place, va="center")
        limits = {"xlim": (0, 1.5 * max(row["ms_per_photo"] for row in rows)), "ylim": (0, 0.8)}
        axes.set(xlabel="ms for one photo, on two cores", ylabel="test mAP50", title="Detectors on potatoes", **limits)
