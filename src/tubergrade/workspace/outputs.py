"""Where steps' outputs lie, and what a running step is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tubergrade.core.files import hash_file, read_json
from tubergrade.core.names import STUDIED

MANIFEST, METRICS, CURVE, TABLE = "manifest.json", "metrics.json", "curve.csv", "table.md"
PREVIEW, MISTAKES = "preview.jpg", "worst_mistakes.jpg"
LEDGER, WEIGHTS, MODEL_CARD = "splits.csv", "weights.safetensors", "model_card.md"
CHAMPION, TRAINED_ON = "champion.json", "trained_on.json"
Summary = dict[str, Any]


def check(passed: bool, description: str) -> dict[str, Any]:
    """An entry for a summary's "checks"."""
    return {"passed": bool(passed), "description": description}


@dataclass(frozen=True)
class Outputs:
    root: Path

    def folder(self, step: str, item: str = "") -> Path:
        # A study's trainings lie apart, since `compare` depends on the whole folder of variants.
        return self.root / "data" / ("studied" if STUDIED in item else "") / step / item

    def summary(self, step: str, item: str = "") -> Summary:
        return read_json(self.folder(step, item) / MANIFEST)["summary"]

    def version(self, step: str, item: str = "") -> str | None:
        """The hash of the output's content, or None if there is none yet."""
        manifest = self.folder(step, item) / MANIFEST
        return hash_file(manifest) if manifest.exists() else None


@dataclass(frozen=True)
class StepContext(Outputs):
    item: str  # the batch or the variant
    out: Path  # an empty folder, which becomes the output
    batches: list[str]
    detectors: list[str]
    segmenters: list[str]
    cache: Path  # private scratch, which lasts as long as the stage's code and params stay the same
    inputs: str  # a hash of all that it reads
    start: Path | None = None  # the weights that a training starts from
    ancestors: Sequence[int] = ()  # the versions that any variant starts from
    hashes: dict[str, str] = field(default_factory=dict)  # by path in `out`, where the step knows them already
