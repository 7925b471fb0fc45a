"""The programs that users run."""

import json
import subprocess

from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.processes import tools_environment
from tubergrade.workspace.runner import run_stage

# Random weights, since tests download none; enough training to find the synthetic tubers, but hardly to class them.
TINY = [
    "promote.min_first_map=0.01",
    "scenes.count=0",
    "augment.copies=[flip, brightness]",
    "train_detector={small: {model: timm-yolo, backbone: mobilenetv4_conv_small_050, pretrained: false,"
    " image_size: 128, min_tuber_size: 0, epochs: 30, batch_size: 8, lr: 0.004}}",
    "train_segmenter={small: {model: timm-unet, backbone: mobilenetv4_conv_small_050, pretrained: false,"
    " image_size: 64, epochs: 8, batch_size: 8, lr: 0.01}}",
]


def call(folder, *command, fails=False):
    """What it printed. `fails` may be the exit status to expect."""
    options = {"env": tools_environment(), "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run(list(map(str, command)), cwd=folder, timeout=1800, **options)
    assert (bool(result.returncode) if fails is True else result.returncode) == fails, result.stdout
    return result.stdout


def tubergrade(folder, *arguments, fails=False):
    printed = call(folder, "tubergrade", *arguments, fails=fails)
    assert "Traceback" not in printed
    return printed


def run_here(workspace, name):
    """Run one stage in this process, and give its summary."""
    pipeline = Pipeline(workspace)
    return run_stage(pipeline, *pipeline.graph.named(name))


def stages_run(printed):
    """Each stage prints its name on a line of its own."""
    return {line for line in printed.splitlines() if line and " " not in line}


def records(out):
    return [json.loads(line) for line in (out / "tubers.jsonl").read_text().splitlines()]


def summary(out):
    return json.loads((out / "lot.json").read_text())
