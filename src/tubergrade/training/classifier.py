"""Train a classifier on tubers' close-ups. Their ground is swapped, so that the class must come from the skin."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched, repeat
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.core.parallel import each
from tubergrade.core.samples import Sample
from tubergrade.models.classifier import build
from tubergrade.models.detection.settings import ClassifierRecipe
from tubergrade.models.layers import as_input
from tubergrade.models.precision import mixed_precision
from tubergrade.models.weights import start_from
from tubergrade.training.checkpoints import Progress, require_finite
from tubergrade.training.class_crops import plain_crop, varied_crop
from tubergrade.training.cpu_tuning import set_training
from tubergrade.training.devices import pick_device, prepare
from tubergrade.training.optimizers import cosine_schedule, descend, optimizer_for

_SMOOTHING = 0.05
_AGREEMENT = 0.7  # its weight in the loss


def train(
    recipe: ClassifierRecipe,
    classes: Sequence[str],
    samples: dict[str, list[Sample]],
    checkpoint: Path,
    start: Path | None,
) -> None:
    device = pick_device(recipe.device)
    torch.manual_seed(recipe.seed)
    network = prepare(build(recipe.bare() if start else recipe, len(classes)), device)
    if start:
        start_from(network, start)
    steps = math.ceil(recipe.tubers_per_epoch / recipe.batch_size)
    optimizer = optimizer_for(network, recipe)
    schedule = cosine_schedule(optimizer, recipe.epochs * steps)

    progress = Progress(checkpoint, recipe.epochs, {"network": network, "optimizer": optimizer, "schedule": schedule})
    for epoch in range(progress.done + 1, recipe.epochs + 1):
        rng = np.random.default_rng([recipe.seed, epoch])
        # A small set is repeated, so that an epoch always has the same number of steps.
        order = np.resize(rng.permutation(len(samples["train"])), steps * recipe.batch_size // 2).repeat(2)
        set_training(network, network.backbone if recipe.freezes else None)
        losses = []
        for rgb, target in _batches([samples["train"][i] for i in order], classes, recipe, rng):
            with mixed_precision(device):
                logits = network(as_input(rgb.to(device)))
            loss = _loss(logits.float(), target.to(device))
            descend(loss, schedule)
            losses.append(loss.item())
            require_finite(losses[-1], epoch)
            progress.end_step(steps)
        figures = _validate(network, _batches(samples["val"], classes, recipe, None), device)
        progress.end_epoch({"train_loss": float(np.mean(losses)), **figures}, math.exp(-figures["val_loss"]), network)


def _loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, plus the disagreement between each tuber's two crops, which follow each other in the batch."""
    first, second = logits[0::2].log_softmax(1), logits[1::2].log_softmax(1)
    disagreement = ((first.exp() - second.exp()) * (first - second)).sum(1).mean()
    return F.cross_entropy(logits, target, label_smoothing=_SMOOTHING) + _AGREEMENT * disagreement


def _batches(
    close_ups: Sequence[Sample], classes: Sequence[str], recipe: ClassifierRecipe, rng: Generator | None
) -> Iterator[tuple[Tensor, Tensor]]:
    """With `rng`, the crops are varied for training."""
    for batch in batched(close_ups, recipe.batch_size, strict=False):
        if rng:
            neighbours = [close_ups[position] for position in rng.integers(len(close_ups), size=len(batch))]
            work = zip(batch, neighbours, repeat(recipe), rng.spawn(len(batch)))
            crops = each(lambda arguments: varied_crop(*arguments), work)
        else:
            crops = each(partial(plain_crop, side=recipe.image_size), batch)
        target = torch.tensor([classes.index(close.tubers[0].label) for close in batch])
        yield torch.from_numpy(np.stack(list(crops))), target


@torch.no_grad()
def _validate(network: nn.Module, batches: Iterator[tuple[Tensor, Tensor]], device: torch.device) -> dict[str, float]:
    network.eval()
    losses, hits = [], []
    for rgb, target in batches:
        with mixed_precision(device):
            logits = network(as_input(rgb.to(device))).float().cpu()
        losses += F.cross_entropy(logits, target, reduction="none").tolist()
        hits += (logits.argmax(1) == target).tolist()
    return {"val_loss": float(np.mean(losses)), "val_accuracy": float(np.mean(hits))}
