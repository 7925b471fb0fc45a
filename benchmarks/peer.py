"""Stock yolo11n and yolo11n-seg. Their weights are random, which does not change the time of a forward pass."""

import os
import sys
from pathlib import Path

from benchmarks.common import call

_EXPORT = """
import sys
import torch
from ultralytics import YOLO
name = sys.argv[1]
YOLO(f"{name}.yaml").save(f"{name}.pt")
network = YOLO(f"{name}.pt").model.fuse().eval()
network.model[-1].export = True
torch.onnx.export(network, (torch.zeros(1, 3, 480, 640),), f"{name}.onnx", dynamo=False)
"""


def write_yolo11n(folder: Path, name: str = "yolo11n") -> None:
    """As `NAME.pt`, and as `NAME.onnx` for 640x480."""
    os.environ["YOLO_CONFIG_DIR"] = str(folder)
    call(sys.executable, "-c", _EXPORT, name, folder=folder)
