"""Where the steps' outputs lie."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tubergrade.core.files import hash_file, read_json
from tubergrade.core.names import STUDIED
from tubergrade.workspace.summaries import Summary

MANIFEST, METRICS, CURVE, TABLE = "manifest.json", "metrics.json", "curve.csv", "table.md"
PREVIEW, MISTAKES = "preview.jpg", "worst_mistakes.jpg"
LEDGER, WEIGHTS, MODEL_CARD = "splits.csv", "weights.safetensors", "model_card.md"
CLASSIFIER_PREFIX = "classifier_"  # of the weights and the curve that lie beside a detector's own
CHAMPION, TRAINED_ON = "champion.json", "trained_on.json"


@dataclass(frozen=True)
class Outputs:
    root: Path

    def folder(self, step: str, item: str = "") -> Path:
        """Give the folder of a step's output, for one batch or variant if it has several."""
        # A study's trainings lie apart, since `compare` depends on the whole folder of variants.
        top = "data/studied" if STUDIED in item else "data"
        return self.root / top / step / item

    def summary(self, step: str, item: str = "") -> dict[str, Any]:
        """Read any step's summary as plain values."""
        return read_json(self.folder(step, item) / MANIFEST)["summary"]

    def read[AnySummary: Summary](self, kind: type[AnySummary], step: str, item: str = "") -> AnySummary:
        """Read a step's summary as the record that the step returned."""
        return kind.model_validate(self.summary(step, item))

    def intact_files(self, step: str, suffix: str) -> dict[Path, str]:
        """Give those of an output's files that still have the hash in its manifest, with that hash."""
        folder = self.folder(step)
        try:
            listed = read_json(folder / MANIFEST)["files"]
        except FileNotFoundError, ValueError:
            return {}
        hashes = {folder / name: known for name, known in listed.items() if name.endswith(suffix)}
        return {path: known for path, known in hashes.items() if path.is_file() and hash_file(path) == known}

    def curve(self, step: str, item: str) -> dict[str, list[float]]:
        """Read a training's figures, each with its value after every epoch."""
        with (self.folder(step, item) / CURVE).open(encoding="utf-8") as file:
            return {name: list(map(float, values)) for name, *values in zip(*csv.reader(file), strict=True)}

    def version(self, step: str, item: str = "") -> str | None:
        """Give the hash of the output's content, or None if there is none yet."""
        manifest = self.folder(step, item) / MANIFEST
        return hash_file(manifest) if manifest.exists() else None
