"""What a stage prints about itself."""

import sys
import time
from numbers import Integral, Real

from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.runner import run_stage
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import Summary

_SHOWN = 6  # figures


def run_aloud(pipeline: Pipeline, stage: Stage) -> None:
    """Run a stage, with its name before, and its first figures and its warnings after."""
    print(stage, file=sys.stderr)
    start = time.monotonic()
    summary = run_stage(pipeline, stage)
    print(f"  {_in_brief(summary)} ({time.monotonic() - start:.0f} s)", file=sys.stderr)
    for warning in stage.step.warnings:
        if not summary.checks[warning].passed:
            print(f"  warning: {summary.checks[warning].description}", file=sys.stderr)


def _in_brief(summary: Summary) -> str:
    figures = []
    for key, value in summary:
        if isinstance(value, Integral) and not key.startswith("val_"):
            figures.append(f"{key} {value}")
        elif isinstance(value, Real) and not key.startswith("val_"):
            figures.append(f"{key} {float(value):.4g}")
        elif key == "left_out":
            figures.append(f"{key} {len(value)}")
    return ", ".join(figures[:_SHOWN])
