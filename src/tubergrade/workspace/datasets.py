"""The samples that earlier steps wrote, as later ones read them."""

from collections.abc import Iterable
from dataclasses import replace

from tubergrade.core.errors import TubergradeError
from tubergrade.core.samples import SPLITS, Sample, read_samples
from tubergrade.workspace.outputs import Outputs, StepContext


def side_of(outputs: Outputs, side: str) -> list[Sample]:
    """The original photos."""
    return read_samples(outputs.folder("split", side), outputs.folder("raw"))


def trainer_images(context: StepContext) -> dict[str, list[Sample]]:
    return {
        side: read_samples(context.folder("augment", side), context.folder("augment", side))
        for side in ("train", "val")
    }


def require_defect_masks(outputs: Outputs) -> None:
    for side in SPLITS:
        if not (outputs.summary("split")["defects"] and any(s.mask and s.tubers for s in side_of(outputs, side))):
            raise TubergradeError(
                f"this study scores defects, and no {side} photo has a defect mask; add a batch with them"
            )


def matted(outputs: Outputs, batches: Iterable[str]) -> dict[str, Sample]:
    return {s.name: s for b in batches for s in read_samples(outputs.folder("matte", b), outputs.folder("raw", b))}


def outlined_sides(outputs: Outputs, batches: Iterable[str]) -> list[list[Sample]]:
    """The validation and the test photos, with their mattes."""
    outlined = matted(outputs, batches)
    return [[replace(s, tubers=outlined[s.name].tubers) for s in side_of(outputs, side)] for side in ("val", "test")]
