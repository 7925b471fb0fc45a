"""The samples that earlier steps wrote, as later ones read them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.samples import SPLITS, Sample, read_samples, write_samples
from tubergrade.datasets.packs import unpack_samples
from tubergrade.workspace.outputs import Outputs


def read_split(outputs: Outputs, split: str) -> list[Sample]:
    """Read the original photos of `train`, `val` or `test`."""
    return read_samples(outputs.folder("split", split), outputs.folder("raw"))


def augmented_images(outputs: Outputs, split: str, into: Path, limit: int | None = None) -> list[Sample]:
    """Unpack the trainers' images of `train` or `val` into a folder."""
    folder = outputs.folder("augment", split)
    return unpack_samples(folder, folder, into, limit)


def trainer_images(outputs: Outputs, into: Path) -> dict[str, list[Sample]]:
    return {split: augmented_images(outputs, split, into) for split in ("train", "val")}


def require_defect_masks(outputs: Outputs) -> None:
    for split in SPLITS:
        masked = any(sample.mask and sample.tubers for sample in read_split(outputs, split))
        if not (masked and outputs.summary("split")["defects"]):
            raise TubergradeError(
                f"this study scores defects, and no {split} photo has a defect mask; add a batch with them"
            )


def matted(outputs: Outputs, batches: Iterable[str]) -> dict[str, Sample]:
    """Read the samples with their outlines, by name."""
    samples = []
    for batch in batches:
        samples += read_samples(outputs.folder("matte", batch), outputs.folder("raw", batch))
    return {sample.name: sample for sample in samples}


def outlined_splits(outputs: Outputs, batches: Iterable[str], splits: Iterable[str]) -> list[list[Sample]]:
    """Read the original photos of each of these splits, with their outlines."""
    outlined, photos = matted(outputs, batches), []
    for split in splits:
        photos.append([replace(sample, tubers=outlined[sample.name].tubers) for sample in read_split(outputs, split)])
    return photos


def outlined_held_out(outputs: Outputs, batches: Iterable[str]) -> list[list[Sample]]:
    """Read the validation and the test photos, with their outlines."""
    return outlined_splits(outputs, batches, ("val", "test"))


def list_pictures(folder: Path, network: str, **splits: Iterable[Sample]) -> None:
    """Write which of the scenes step's pictures one network trains on, and which it is checked on."""
    for split, samples in splits.items():
        (folder / network / split).mkdir(parents=True)
        write_samples(folder / network / split, samples)


def read_pictures(folder: Path, network: str, into: Path) -> dict[str, list[Sample]]:
    """Unpack the scenes step's pictures for one network into a folder."""
    if not (folder / network).exists():
        raise TubergradeError("a detector with a classifier trains on scenes; set scenes.count, as to 2000")
    return {split: unpack_samples(folder / network / split, folder, into) for split in ("train", "val")}
