"""Ultralytics' blocks, for networks that are composed here."""

from torch import nn
from ultralytics.nn.modules import SPPF, RepConv


def rep_conv(source: int, width: int, stride: int = 1) -> nn.Module:
    """RepVGG's block: three branches in training, and one convolution after `merge_branches`."""
    return RepConv(source, width, s=stride, act=nn.ReLU(), bn=True)


def pyramid_pool(width: int) -> nn.Module:
    block = SPPF(width, width)
    block.cv1.act = block.cv2.act = nn.ReLU()
    return block


def merge_branches(network: nn.Module) -> None:
    for block in [module for module in network.modules() if isinstance(module, RepConv)]:
        block.fuse_convs()
        block.forward = block.forward_fuse
