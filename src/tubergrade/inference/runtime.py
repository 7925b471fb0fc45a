"""Exported networks, run by OpenVINO."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
import openvino as ov

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array
from tubergrade.core.parallel import each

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
        self._idle: dict[tuple[int, ...], SimpleQueue[Any]] = defaultdict(SimpleQueue)

    def __call__(self, rgb: Array) -> Array:
        idle = self._idle[rgb.shape]
        try:
            request = idle.get_nowait()
        except Empty:
            request = self._compiled_for(rgb.shape).create_infer_request()
        answer = request.infer([np.require(rgb[None], requirements=["C", "W"])], share_inputs=True)[0]
        idle.put(request)
        return answer

    def _compiled_for(self, shape: tuple[int, ...]) -> Any:
        """A fixed shape runs faster than an open one, and a camera has only one."""
        with _COMPILING:
            if shape not in self._compiled:
                self._model.reshape([1, *shape])
                self._compiled[shape] = self._core.compile_model(self._model, "CPU", self._options)
                # OpenVINO's bindings deadlock if two threads make a process's first call together.
                self._compiled[shape].create_infer_request().infer([np.zeros((1, *shape), np.uint8)], share_inputs=True)
            return self._compiled[shape]


def for_each_tuber[Tuber, Result](
    work: Callable[[Tuber], Result], tubers: Sequence[Tuber], concurrent: bool
) -> list[Result]:
    """Spread a photo's tubers over the cores, unless each core has a photo of its own.

    A crop is too small to be shared between cores, so the networks that see crops are always given one.
    """
    if concurrent or len(tubers) < 2:
        return list(map(work, tubers))
    return list(each(work, tubers))
