"""Exported networks, run by OpenVINO."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array

_COMPILING = threading.Lock()


class Network:
    """An ONNX file that takes one uint8 RGB image. Any number of threads may call it.

    With `concurrent`, each call gets one core, which is quickest for several photos at once; else it gets them all.
    Unless `exact`, it runs in 16-bit floats on a CPU that has them.
    """

    def __init__(self, path: Path, concurrent: bool = False, exact: bool = True) -> None:
        self._core = ov.Core()
        try:
            self._model = self._core.read_model(path.read_bytes())
        except OSError, RuntimeError:
            raise TubergradeError(f"{path} is missing or damaged; export or copy the model again") from None
        self._options = {"PERFORMANCE_HINT": "THROUGHPUT" if concurrent else "LATENCY"}
        self._options |= {"INFERENCE_PRECISION_HINT": "f32"} if exact else {}
        self._compiled: dict[tuple[int, ...], Any] = {}
        self._requests = threading.local()

    def __call__(self, rgb: Array) -> Array:
        requests = vars(self._requests)
        if (key := str(rgb.shape)) not in requests:
            requests[key] = self._compiled_for(rgb.shape).create_infer_request()
        return requests[key].infer([np.require(rgb[None], requirements=["C", "W"])], share_inputs=True)[0]

    def _compiled_for(self, shape: tuple[int, ...]) -> Any:
        """A fixed shape runs faster than an open one, and a camera has only one."""
        with _COMPILING:
            if shape not in self._compiled:
                self._model.reshape([1, *shape])
                self._compiled[shape] = self._core.compile_model(self._model, "CPU", self._options)
                # OpenVINO's bindings deadlock if two threads make a process's first call together.
                self._compiled[shape].create_infer_request().infer([np.zeros((1, *shape), np.uint8)], share_inputs=True)
            return self._compiled[shape]
