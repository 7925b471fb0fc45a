"""Detectors on the public potatoes at equal training times. Each gets the epochs that fit, judged from its first."""

from pathlib import Path
from time import perf_counter

from benchmarks.common import Rows, call, named
from tubergrade.plots import figure
from tubergrade.workflow.params import PARAMS, edit_params
from tubergrade.workflow.workspace import Workspace

# It starts from random weights, since its COCO weights are a download from GitHub.
_PEER = {"model": "ultralytics:yolo11n", "pretrained": False, "image_size": 320, "min_tuber_size": 0}
_PLOT = Path("docs", "accuracy-speed.png")


def run(scratch: Path) -> Rows:
    call("tubergrade", "init", scratch)
    call("tubergrade", "-C", scratch, "add", named("TUBERGRADE_DATA", "the folder of public sets") / "potatoes")
    call("tubergrade", "-C", scratch, "run", "audit")
    workspace = Workspace(scratch)
    line = workspace.params().train_detector["small"].model_dump()
    rows = []
    for name, recipe in (("line", line), ("yolo11n", _PEER)):
        epoch = train(workspace, f"{name}-1", recipe | {"epochs": 1})["minutes"]
        rows.append(train(workspace, f"{name}-8min", recipe | {"epochs": max(1, int(8 / epoch))}))
        # The profile is as it ships, which is inside 30 minutes.
        longest = ("line", line) if name == "line" else (f"{name}-30min", recipe | {"epochs": int(30 / epoch)})
        rows.append(train(workspace, *longest))
    plot(rows)
    return rows


def train(workspace: Workspace, name: str, recipe: dict) -> dict:
    edit_params(workspace.root / PARAMS, {f"train_detector.{name}": recipe})
    start = perf_counter()
    call("tubergrade", "-C", workspace.root, "run", f"train_detector@{name}")
    minutes = (perf_counter() - start) / 60
    call("tubergrade", "-C", workspace.root, "run", f"evaluate_detector@{name}")
    scores = workspace.summary("evaluate_detector", name)
    figures = {key: scores[key] for key in ("test_mAP50", "test_graded_mAP50", "ms_per_photo")}
    return {"variant": name, "epochs": recipe["epochs"], "minutes": minutes, **figures}


def plot(rows: list[dict]) -> None:
    with figure(_PLOT, 6.4, 3.8) as canvas:
        axes = canvas.subplots()
        for row in rows:
            place = row["ms_per_photo"], row["test_mAP50"]
            axes.scatter(*place, color="C0" if row["variant"].startswith("line") else "C1")
            axes.annotate(f"  {row['variant'].split('-')[0]}, {row['minutes']:.0f} min", place, va="center")
        limits = {"xlim": (0, 1.4 * max(row["ms_per_photo"] for row in rows)), "ylim": (0, 0.7)}
        axes.set(xlabel="ms for one photo, on two cores", ylabel="test mAP50", title="Detectors on potatoes", **limits)
