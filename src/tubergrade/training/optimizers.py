"""The optimizer and the schedule of tubergrade's own training loops."""

import math

import torch
from torch import nn
from torch.optim.lr_scheduler import LambdaLR

from tubergrade.models.recipe import Recipe

_WARM_UP = 0.03  # of all steps


def optimizer_for(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if recipe.optimizer == "SGD":
        return torch.optim.SGD(groups, recipe.lr, recipe.momentum, fused=True)
    return torch.optim.AdamW(groups, recipe.lr, (recipe.momentum, 0.999), fused=True)


def cosine_schedule(optimizer: torch.optim.Optimizer, steps: int) -> LambdaLR:
    """Warm up, and then lower the rate to zero along a cosine."""

    def rate(step: int) -> float:
        done = step / steps
        return min(1, (done + 1 / steps) / _WARM_UP) * (1 + math.cos(math.pi * done)) / 2

    return LambdaLR(optimizer, rate)


def descend(loss: torch.Tensor, schedule: LambdaLR) -> None:
    """Take one step of the optimizer, and of its schedule."""
    schedule.optimizer.zero_grad()
    loss.backward()
    schedule.optimizer.step()
    schedule.step()
