"""The samples that earlier steps wrote, as later ones read them."""

from collections.abc import Iterable
from dataclasses import replace

from tubergrade.core.errors import TubergradeError
from tubergrade.core.samples import SPLITS, Sample, read_samples
from tubergrade.workspace.outputs import Outputs


def side_of(outputs: Outputs, side: str) -> list[Sample]:
    """Read the original photos of `train`, `val` or `test`."""
    return read_samples(outputs.folder("split", side), outputs.folder("raw"))


def trainer_images(outputs: Outputs) -> dict[str, list[Sample]]:
    folders = {side: outputs.folder("augment", side) for side in ("train", "val")}
    return {side: read_samples(folder, folder) for side, folder in folders.items()}


def require_defect_masks(outputs: Outputs) -> None:
    for side in SPLITS:
        masked = any(sample.mask and sample.tubers for sample in side_of(outputs, side))
        if not (masked and outputs.summary("split")["defects"]):
            raise TubergradeError(
                f"this study scores defects, and no {side} photo has a defect mask; add a batch with them"
            )


def matted(outputs: Outputs, batches: Iterable[str]) -> dict[str, Sample]:
    """Read the samples with their outlines, by name."""
    samples = []
    for batch in batches:
        samples += read_samples(outputs.folder("matte", batch), outputs.folder("raw", batch))
    return {sample.name: sample for sample in samples}


def outlined_sides(outputs: Outputs, batches: Iterable[str]) -> list[list[Sample]]:
    """Read the validation and the test photos, with their outlines."""
    outlined = matted(outputs, batches)
    sides = []
    for side in ("val", "test"):
        sides.append([replace(sample, tubers=outlined[sample.name].tubers) for sample in side_of(outputs, side)])
    return sides
