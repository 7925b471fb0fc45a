"""Train a segmenter on tubers' crops. Masks teach it defects; mattes teach it outlines where there are only boxes."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tubergrade.core.errors import TubergradeError
from tubergrade.core.parallel import each
from tubergrade.core.samples import BACKGROUND, FIRST_DEFECT, SOUND, Sample, Tuber
from tubergrade.models.layers import as_input
from tubergrade.models.precision import mixed_precision
from tubergrade.models.segmentation.models import build, planes
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.models.weights import start_from
from tubergrade.training.checkpoints import Progress, require_finite
from tubergrade.training.cpu_tuning import set_training
from tubergrade.training.crops import SURFACE, make_crop, tubers_of
from tubergrade.training.devices import pick_device, prepare
from tubergrade.training.optimizers import cosine_schedule, descend, optimizer_for

_MERITS = ("val_outline_IoU", "val_defect_IoU", "val_right_kind")
_CHECKED = 256  # validation tubers that choose the checkpoint


def train(
    recipe: SegmenterRecipe,
    defects: Sequence[str],
    samples: dict[str, list[Sample]],
    checkpoint: Path,
    start: Path | None,
) -> None:
    device = pick_device(recipe.device)
    torch.manual_seed(recipe.seed)
    network = prepare(build(recipe, len(defects)), device)
    if start:
        start_from(network, start)
    tubers, held_out = tubers_of(samples["train"]), tubers_of(samples["val"])
    if not tubers or not held_out:
        raise TubergradeError("the training or the validation photos show no tuber with an outline; add more photos")
    checked = _draw(held_out, _CHECKED, np.random.default_rng(recipe.seed))
    per_epoch = min(len(tubers), recipe.tubers_per_epoch or len(tubers))
    # A last batch of one could not be normalised after global pooling.
    per_epoch -= per_epoch > 1 and per_epoch % recipe.batch_size == 1
    optimizer = optimizer_for(network, recipe)
    steps = math.ceil(per_epoch / recipe.batch_size)
    schedule = cosine_schedule(optimizer, recipe.epochs * steps)

    progress = Progress(checkpoint, recipe.epochs, {"network": network, "optimizer": optimizer, "schedule": schedule})
    for epoch in range(progress.done + 1, recipe.epochs + 1):
        rng = np.random.default_rng([recipe.seed, epoch])
        set_training(network, network.get_submodule("encoder") if recipe.freezes else None)
        losses = []
        for rgb, target in _batches(_draw(tubers, per_epoch, rng), recipe, device, rng):
            with mixed_precision(device):
                scores = network(rgb)
            loss = _loss(_enlarged(scores, target), target)
            descend(loss, schedule)
            losses.append(loss.item())
            require_finite(losses[-1], epoch)
            progress.end_step(steps)
        figures = _validate(network, _batches(checked, recipe, device, None))
        merit = sum(figures.get(name, 0) for name in _MERITS)
        progress.end_epoch({"train_loss": float(np.mean(losses)), **figures}, merit, network)


def _draw(tubers: list[tuple[Sample, Tuber]], count: int, rng: np.random.Generator) -> list[tuple[Sample, Tuber]]:
    """In random order. Where few tubers have masks among many that have none, the few get up to half the places."""
    masked = np.array([sample.mask_for(tuber) is not None for sample, tuber in tubers])
    weights = np.where(masked, max(1, (~masked).sum() / max(masked.sum(), 1)), 1)
    return [
        tubers[i]
        for i in rng.permutation(rng.choice(len(tubers), min(count, len(tubers)), False, weights / weights.sum()))
    ]


def _batches(
    tubers: list[tuple[Sample, Tuber]], recipe: SegmenterRecipe, device: torch.device, rng: np.random.Generator | None
) -> Iterator[tuple[Tensor, Tensor]]:
    rngs = rng.spawn(len(tubers)) if rng else [None] * len(tubers)
    work = list(zip(tubers, rngs, strict=True))
    for start in range(0, len(work), recipe.batch_size):
        batch = work[start : start + recipe.batch_size]
        crops = each(lambda item: make_crop(*item[0], recipe.image_size, item[1], recipe.swap_ground), batch)
        rgb, target = (torch.from_numpy(np.stack(arrays)).to(device) for arrays in zip(*crops, strict=True))
        yield as_input(rgb), target


def _enlarged(scores: Tensor, target: Tensor) -> Tensor:
    return F.interpolate(scores.float().contiguous(), target.shape[1:], mode="bilinear")


def _loss(scores: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy, plus a soft Dice loss on defects so that their few pixels are not outvoted."""
    logs = scores.log_softmax(1)
    marked = target != SURFACE
    right = logs.gather(1, (target * marked).long()[:, None])[:, 0]
    if not marked.all():
        right = right.where(marked, logs[:, SOUND:].logsumexp(1))
    found, true = logs[:, FIRST_DEFECT:].exp().sum(1) * marked, (target >= FIRST_DEFECT) & marked
    dice = (2 * (found * true).sum() + 1) / (found.sum() + true.sum() + 1)
    return 1 - dice - right.mean() + _kind_loss(scores, target, true)


def _kind_loss(scores: Tensor, target: Tensor, defect: Tensor) -> Tensor | float:
    """Among the kinds alone, each counting the same however few its pixels; else all become the commonest."""
    kinds = scores.shape[1] - FIRST_DEFECT
    if kinds < 2 or not defect.any():
        return 0
    true = target[defect].long() - FIRST_DEFECT
    weights = 1 / true.bincount(minlength=kinds).clamp(min=1)
    return F.cross_entropy(scores.movedim(1, -1)[defect][:, FIRST_DEFECT:], true, weights) / 2


@torch.no_grad()
def _validate(network: nn.Module, batches: Iterator[tuple[Tensor, Tensor]]) -> dict[str, float]:
    network.eval()
    losses, outline, defect, kind = [], np.zeros(2), np.zeros(2), np.zeros(2)
    for rgb, target in batches:
        with mixed_precision(rgb.device):
            scores = network(rgb)
        scores = _enlarged(scores, target)
        losses.append(_loss(scores, target).item())
        found = planes(scores)
        outline += _shared_and_joint(found[:, 0] > 0, target != BACKGROUND)
        if found.shape[1] > 1:
            marked = target != SURFACE
            true = (target >= FIRST_DEFECT) & marked
            defect += _shared_and_joint((found[:, :2] > 0).all(1) & marked, true)
            kind += _shared_and_joint((found[:, 2] == target) & true, true)
    defects = {"val_defect_IoU": defect[0] / max(defect[1], 1)} if found.shape[1] > 1 else {}
    if scores.shape[1] > FIRST_DEFECT + 1:
        defects["val_right_kind"] = kind[0] / max(kind[1], 1)
    return {"val_loss": float(np.mean(losses)), "val_outline_IoU": outline[0] / outline[1], **defects}


def _shared_and_joint(found: Tensor, true: Tensor) -> tuple[int, int]:
    return int((found & true).count_nonzero()), int((found | true).count_nonzero())
