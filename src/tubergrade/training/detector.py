"""Ultralytics' trainer, fed with samples. It reads no label file, and writes nothing beside the images."""

import math
import random
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tubergrade.models.detection.ultralytics_adapter  # noqa: F401  # tames Ultralytics before it is imported

# isort: split

import cv2
import numpy as np
import torch
from ultralytics.data import YOLODataset
from ultralytics.data.build import InfiniteDataLoader
from ultralytics.models.yolo.detect import DetectionTrainer

from tubergrade.core.images import Array, fit, read_rgb
from tubergrade.core.parallel import cores, each
from tubergrade.core.samples import Sample, spread
from tubergrade.models.detection.anchors import AnchorHead, fit_anchors
from tubergrade.models.detection.settings import DetectorRecipe
from tubergrade.models.detection.ultralytics_adapter.models import DetectorNetwork
from tubergrade.models.weights import start_from
from tubergrade.training.checkpoints import Progress, require_finite
from tubergrade.training.cpu_tuning import set_training
from tubergrade.training.devices import pick_device, prepare

_LEAST_CHECKED = 100  # validation images, where epochs are cut short


def train(
    recipe: DetectorRecipe,
    classes: Sequence[str],
    samples: dict[str, list[Sample]],
    checkpoint: Path,
    start: Path | None,
) -> None:
    device = pick_device(recipe.device)
    torch.manual_seed(recipe.seed)
    detector = prepare(DetectorNetwork(recipe, len(classes)), device)
    if isinstance(detector.head, AnchorHead):
        detector.head.anchors.copy_(torch.from_numpy(fit_anchors(samples["train"], recipe)))
    if recipe.images_per_epoch:
        # Else choosing the checkpoint could take longer than the epoch.
        samples = samples | {"val": list(spread(samples["val"], max(_LEAST_CHECKED, recipe.images_per_epoch // 8)))}
    if start:
        start_from(detector, start)
    with tempfile.TemporaryDirectory() as scratch:
        trainer = _Trainer(detector, classes, samples, checkpoint, _arguments(recipe, device, scratch))
        torch.set_num_threads(cores())
        with suppress(_AlreadyTrained):
            trainer.train()


class _AlreadyTrained(Exception):
    """Ultralytics trains one epoch however many are left."""


def _arguments(recipe: DetectorRecipe, device: torch.device, scratch: str) -> dict[str, Any]:
    return {
        "model": "detector.yaml",
        "project": scratch,
        "device": "0" if device.type == "cuda" else device.type,
        "amp": False,  # the model does this itself, on CPUs too
        "cache": "ram",
        "plots": False,
        "verbose": False,
        "seed": recipe.seed,
        "epochs": recipe.epochs,
        "patience": 0,
        "imgsz": recipe.image_size,
        "batch": recipe.batch_size,
        "nbs": recipe.batch_size,  # a step for each batch, with no accumulation
        "optimizer": recipe.optimizer,
        "lr0": recipe.lr,
        "cos_lr": True,
        "momentum": recipe.momentum,
        "weight_decay": recipe.weight_decay,
        "warmup_epochs": 0.03 * recipe.epochs,
        "warmup_bias_lr": 0.0,
        "mosaic": recipe.mosaic,
        "close_mosaic": round(0.1 * recipe.epochs),
        "scale": recipe.zoom,
        "cls": recipe.class_loss,
        "flipud": 0.5,  # a tuber has no top
        # Ultralytics' own grey copies and strong colour jitter would hide a green tuber.
        "augmentations": [],
        "hsv_h": 0.01,
        "hsv_s": 0.25,
        "hsv_v": 0.4,
    }


class _Samples(YOLODataset):
    def __init__(self, samples: list[Sample], classes: Sequence[str], **options: Any) -> None:
        self._samples, self._classes = samples, classes
        super().__init__(img_path="", **options)
        assert len(self) == len(samples), "Ultralytics dropped images"

    def get_img_files(self, _: str) -> list[str]:
        return [str(sample.image) for sample in self._samples]

    def cache_images(self) -> None:
        """Shrunk as the grader shrinks them; Ultralytics' own resizing aliases."""

        def load(label: dict[str, Any]) -> Array:
            rgb = read_rgb(Path(label["im_file"]))
            return cv2.cvtColor(fit(rgb, self.imgsz), cv2.COLOR_RGB2BGR)

        self.ims = list(each(load, self.labels, "load"))
        self.im_hw = self.im_hw0 = [image.shape[:2] for image in self.ims]

    def get_labels(self) -> list[dict[str, Any]]:
        return [
            {
                "im_file": str(sample.image),
                "shape": sample.size[::-1],
                "cls": np.array([self._classes.index(t.label) for t in sample.tubers], np.float32).reshape(-1, 1),
                "bboxes": (sample.boxes / (sample.size * 2)).astype(np.float32),
                "segments": [],
                "bbox_format": "xyxy",
                "normalized": True,
            }
            for sample in self._samples
        ]


class _Shortened(InfiniteDataLoader):
    steps: int

    def __len__(self) -> int:
        return self.steps


class _Trainer(DetectionTrainer):
    def __init__(
        self,
        detector: DetectorNetwork,
        classes: Sequence[str],
        samples: dict[str, list[Sample]],
        checkpoint: Path,
        arguments: dict[str, Any],
    ) -> None:
        self._classes, self._samples, self._checkpoint = classes, samples, checkpoint
        super().__init__(overrides=arguments)
        self.model = detector

    def resume_training(self, _: object) -> None:
        parts = {"model": self.model, "average": self.ema.ema, "optimizer": self.optimizer}
        # Before the random state is set back, since a loader draws from it as it starts.
        batches = self.train_loader.iterator = self.train_loader._get_iterator()
        self._progress = Progress(self._checkpoint, self.epochs, parts)
        self.start_epoch = self._progress.done
        if self.start_epoch == self.epochs:
            raise _AlreadyTrained
        self.ema.updates = self.start_epoch * len(self.train_loader)
        for _ in range(self.ema.updates):
            batches._next_index()

    def get_dataset(self) -> dict[str, Any]:
        names = dict(enumerate(self._classes))
        return {"train": "train", "val": "val", "names": names, "nc": len(names), "channels": 3}

    def build_dataset(self, img_path: str, mode: str = "train", batch: int | None = None) -> YOLODataset:
        fixed = {"imgsz": self.args.imgsz, "hyp": self.args, "cache": self.args.cache, "data": self.data, "pad": 0.0}
        options = {"batch_size": batch, "augment": mode == "train", "rect": mode == "val", **fixed}
        return _Samples(self._samples[mode], self._classes, **options)

    def get_dataloader(self, dataset_path: str, batch_size: int, rank: int, mode: str) -> InfiniteDataLoader:
        loader = super().get_dataloader(dataset_path, batch_size, rank, mode)
        if mode == "train" and (images := self.model.recipe.images_per_epoch):
            loader.steps, loader.__class__ = min(len(loader), math.ceil(images / batch_size)), _Shortened
        return loader

    def build_optimizer(self, *arguments: Any, **options: Any) -> torch.optim.Optimizer:
        optimizer = super().build_optimizer(*arguments, **options)
        recipe, backbone = self.model.recipe, self.model.pretrained_backbone
        pretrained = set() if backbone is None else set(backbone.parameters())
        optimizer.param_groups = [
            group | {"params": parameters, "lr": group["lr"] * share, "fused": True}
            for group in optimizer.param_groups
            for in_backbone, share in ((False, 1), (True, recipe.backbone_lr_share))
            if (parameters := [parameter for parameter in group["params"] if (parameter in pretrained) == in_backbone])
        ]
        return optimizer

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        # With Ultralytics' two flips, this gives all eight ways that a tuber can lie.
        if random.random() < 0.5:
            batch |= {"img": batch["img"].mT, "bboxes": batch["bboxes"][:, [1, 0, 3, 2]]}
        return super().preprocess_batch(batch)

    def optimizer_step(self) -> None:
        super().optimizer_step()
        self._progress.end_step(len(self.train_loader))

    def _model_train(self) -> None:
        # Average about the last fifth of the steps; Ultralytics' ramp averages next to none of a short run.
        self.ema.decay = lambda steps: min(0.9999, steps / (steps + 5))
        set_training(self.model, self.model.pretrained_backbone if self.model.recipe.freezes else None)

    def _handle_nan_recovery(self, epoch: int) -> bool:
        require_finite(float(sum(self.tloss.values())), epoch + 1)
        return False

    def save_metrics(self, metrics: dict[str, float]) -> None:
        def total(split: str) -> float:
            return sum(float(value) for name, value in metrics.items() if name.startswith(f"{split}/"))

        figures = {
            "train_loss": total("train"),
            "train_box_loss": float(metrics["train/box_loss"]),
            "val_loss": total("val"),
            "val_mAP50": float(metrics["metrics/mAP50(B)"]),
            "val_mAP50-95": float(metrics["metrics/mAP50-95(B)"]),
        }
        self._progress.end_epoch(figures, figures["val_mAP50"] + figures["val_mAP50-95"], self.ema.ema)

    def save_model(self) -> bool:
        return False

    def final_eval(self) -> None:
        """The evaluate step does this, on the exported model."""
