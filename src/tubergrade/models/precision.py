"""The precision that a network trains in."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 only where the hardware has it; emulated, it is several times slower than float32."""
    on_cuda = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    on_cpu = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cuda" if on_cuda else "cpu", torch.bfloat16, enabled=on_cuda or on_cpu)
