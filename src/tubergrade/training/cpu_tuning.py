"""What makes training faster on a CPU, where a few layers take most of the time."""

import ctypes
import platform

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_PROBE = 64  # pixels
_EARLY_STRIDE = 4
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h


def keep_freed_memory() -> None:
    """Glibc hands each large tensor back to the system, and the next step pays to map it again."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 1 << 30)


class _Float32Conv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


class _SkippingConv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x[..., :: self.stride[0], :: self.stride[1]], self.weight, self.bias)


def avoid_bad_kernels(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.stride[0] > 1:
            # A strided depthwise convolution's gradient takes a hundred times as long in bfloat16 as in float32.
            if layer.groups > 1:
                layer.__class__ = _Float32Conv2d
            # That of a strided 1x1 on the photo's three channels corrupts the process's memory.
            elif layer.kernel_size == (1, 1) and layer.in_channels == 3:
                layer.__class__ = _SkippingConv2d


def set_training(network: nn.Module, frozen_backbone: nn.Module | None) -> None:
    """Put the network in training mode, but for its backbone's first stages and wide depthwise kernels."""
    frozen = [] if frozen_backbone is None else _early_layers(frozen_backbone) + _wide_depthwise(frozen_backbone)
    network.train()
    for layer in frozen:
        layer.requires_grad_(False).eval()


def _wide_depthwise(backbone: nn.Module) -> list[nn.Module]:
    convolutions = (layer for layer in backbone.modules() if isinstance(layer, nn.Conv2d))
    return [layer for layer in convolutions if layer.groups > 1 and layer.kernel_size[0] > 3]


@torch.no_grad()
def _early_layers(backbone: nn.Module) -> list[nn.Module]:
    """Those that see edges and colours, found by the size of what they put out."""
    widths: dict[nn.Module, int] = {}
    layers = [layer for layer in backbone.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    hooks = [
        layer.register_forward_hook(lambda module, _, out: widths.update({module: out.shape[-1]})) for layer in layers
    ]
    backbone.eval()(next(backbone.parameters()).new_zeros(1, 3, _PROBE, _PROBE))
    for hook in hooks:
        hook.remove()
    return [layer for layer, width in widths.items() if width * _EARLY_STRIDE >= _PROBE]
