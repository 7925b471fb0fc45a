"""Find each tuber's defects, and measure how much of its surface they cover."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tubergrade.core import offline

if TYPE_CHECKING:
    from tubergrade.grading.grader import Grader
    from tubergrade.matting.pyramid import matte

__version__ = "0.4.0"
__all__ = ["Grader", "matte"]

offline.switch_off_telemetry()

_HOMES = {"Grader": "tubergrade.grading.grader", "matte": "tubergrade.matting.pyramid"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command pays only for the libraries that it needs.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
