"""An ONNX network in 8-bit integers, which a CPU runs two to three times as fast."""

import logging
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import nncf
import onnx

from tubergrade.core.images import Array

nncf.set_log_level(logging.ERROR)
# NNCF imports it, and it warns that there is no CUDA.
logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)


def quantize(path: Path, calibration: Sequence[Array], kept_float: str) -> None:
    """In place. `kept_float` is a pattern for the names of the nodes that need their precision."""
    # Its progress bars have no switch.
    with redirect_stdout(StringIO()):
        quantized = nncf.quantize(
            onnx.load(path),
            nncf.Dataset([{"rgb": rgb[None]} for rgb in calibration]),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(calibration),
            ignored_scope=nncf.Scope(patterns=[kept_float]),
            # Else a CPU without VNNI overflows, and finds other tubers than the one that validated the model.
            advanced_parameters=nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE),
        )
    onnx.save(quantized, path)
