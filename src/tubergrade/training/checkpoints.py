"""A training's curve and best weights, saved after each epoch so that it can go on from there."""

import math
import os
import random
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from tubergrade.core.errors import TubergradeError

Curve = list[dict[str, float]]  # one row an epoch
_LONGEST_SILENCE = 30  # seconds


class Progress:
    def __init__(self, checkpoint: Path, epochs: int, parts: Mapping[str, Any]) -> None:
        """`parts` have a `state_dict`. If the checkpoint is there, they are set back to it."""
        self._file, self._epochs, self._parts = checkpoint, epochs, parts
        self._state: dict[str, Any] = _read(checkpoint) if checkpoint.exists() else {"curve": [], "merit": -1}
        self._steps, self._last_report = 0, time.monotonic()
        if self.done:
            print(f"  going on after epoch {self.done}", file=sys.stderr)
            for name, part in parts.items():
                part.load_state_dict(self._state["parts"][name])
            python_state, numpy_state, torch_state = self._state["random"]
            random.setstate(python_state)
            np.random.set_state(numpy_state)
            torch.set_rng_state(torch_state)

    @property
    def done(self) -> int:
        return len(self._state["curve"])

    def end_step(self, steps_an_epoch: int) -> None:
        """Give a sign of life now and then, in whole lines that suit a log."""
        self._steps += 1
        if time.monotonic() - self._last_report >= _LONGEST_SILENCE:
            self._report(f"    step {self._steps}/{steps_an_epoch} of epoch {self.done + 1}")

    def end_epoch(self, figures: dict[str, float], merit: float, network: nn.Module) -> None:
        state = self._state
        state["curve"].append({"epoch": self.done + 1, **figures})
        if merit >= state["merit"]:
            state["best"] = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
            state["merit"], state["parameters"] = merit, sum(tensor.numel() for tensor in network.parameters())
        state["parts"] = {name: part.state_dict() for name, part in self._parts.items()}
        state["random"] = random.getstate(), np.random.get_state(), torch.get_rng_state()
        with (partial := self._file.with_suffix(f".{os.getpid()}")).open("wb") as file:
            torch.save(state, file)
        partial.replace(self._file)
        shown = "  ".join(f"{name} {value:.4g}" for name, value in figures.items())
        self._report(f"  epoch {self.done}/{self._epochs}  {shown}")
        self._steps = 0

    def _report(self, line: str) -> None:
        print(line, file=sys.stderr)
        self._last_report = time.monotonic()


def finish(checkpoint: Path, weights: Path) -> tuple[Curve, int]:
    """Save the weights of the epoch that was best on validation. Returns the curve and the number of parameters."""
    state = _read(checkpoint)
    weights.write_bytes(save(state["best"]))
    return state["curve"], state["parameters"]


def require_finite(loss: float, epoch: int) -> None:
    if not math.isfinite(loss):
        raise TubergradeError(f"the loss became {loss} in epoch {epoch}; lower this variant's `lr` in params.yaml")


def _read(checkpoint: Path) -> dict[str, Any]:
    return torch.load(checkpoint, "cpu", weights_only=False)
