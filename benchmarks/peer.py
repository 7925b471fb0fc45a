"""Stock yolo11n. Its weights are random, which does not change the time of a forward pass."""

import os
import sys
from pathlib import Path

from benchmarks.common import call

_EXPORT = """
import torch
from ultralytics import YOLO
YOLO("yolo11n.yaml").save("yolo11n.pt")
network = YOLO("yolo11n.pt").model.fuse().eval()
network.model[-1].export = True
torch.onnx.export(network, (torch.zeros(1, 3, 480, 640),), "yolo11n.onnx", dynamo=False)
"""


def write_yolo11n(folder: Path) -> None:
    """As `yolo11n.pt`, and as `yolo11n.onnx` for 640x480."""
    os.environ["YOLO_CONFIG_DIR"] = str(folder)
    call(sys.executable, "-c", _EXPORT, folder=folder)
