"""Find each tuber's defects, and measure how much of its surface they cover."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tubergrade.core import offline

if TYPE_CHECKING:
    from tubergrade.core.errors import TubergradeError
    from tubergrade.core.images import read_rgb
    from tubergrade.core.settings import Settings
    from tubergrade.grading.grader import Grader
    from tubergrade.matting.pyramid import matte
    from tubergrade.models.registry import register_detector, register_segmenter
    from tubergrade.workspace.context import StepContext
    from tubergrade.workspace.step import step
    from tubergrade.workspace.summaries import Check, FilterSummary, Summary

__version__ = "0.4.0"
__all__ = [
    "Check",
    "FilterSummary",
    "Grader",
    "Settings",
    "StepContext",
    "Summary",
    "TubergradeError",
    "matte",
    "read_rgb",
    "register_detector",
    "register_segmenter",
    "step",
]

offline.switch_off_telemetry()

_HOMES = {
    "Check": "workspace.summaries",
    "FilterSummary": "workspace.summaries",
    "Grader": "grading.grader",
    "Settings": "core.settings",
    "StepContext": "workspace.context",
    "Summary": "workspace.summaries",
    "TubergradeError": "core.errors",
    "matte": "matting.pyramid",
    "read_rgb": "core.images",
    "register_detector": "models.registry",
    "register_segmenter": "models.registry",
    "step": "workspace.step",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command pays only for the libraries that it needs.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
