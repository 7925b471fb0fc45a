"""The precision and the memory format that a network trains in."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 only where the hardware has it; emulated, it is several times slower than float32."""
    on_cuda = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    on_cpu = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cuda" if on_cuda else "cpu", torch.bfloat16, enabled=on_cuda or on_cpu)


def memory_format(device: torch.device) -> torch.memory_format:
    """Channels-last is faster, but gives wrong numbers on Apple's MPS."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last
