"""The trained variants that a study compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tubergrade.core.files import hash_value
from tubergrade.studies.estimates import Estimate, Scorer, estimates
from tubergrade.studies.report import Row

_JUDGED_FROM = 10  # per cent


@dataclass(frozen=True)
class TrainedVariant:
    variant: str
    pretrained: bool
    parameters: int
    exports: list[Path]  # one for each seed

    @property
    def facts(self) -> Row:
        return {"variant": self.variant, "start": "pretrained" if self.pretrained else "random"}

    @property
    def certainty(self) -> str:
        """How sure a difference is whose interval leaves out zero."""
        return "yes" if len(self.exports) > 1 else "for this seed"

    @property
    def size(self) -> Row:
        megabytes = next(self.exports[0].glob("*.onnx")).stat().st_size / 1e6
        return {"M parameters": round(self.parameters / 1e6, 1), "MB": round(megabytes, 1)}

    def estimates(self, seeds: Sequence[Scorer], groups: Sequence[str]) -> dict[str, Estimate]:
        """Each variant draws its seeds by itself: one's first seed has nothing in common with another's."""
        return estimates(seeds, groups, np.random.default_rng(int(hash_value(self.variant), 16)))


def untrained(rows: Sequence[Row], column: str) -> list[str]:
    """A note, if there are any."""
    names = [
        str(row["variant"]) for row in rows if isinstance(score := row[column], Estimate) and score.value < _JUDGED_FROM
    ]
    return [f"Too little trained to judge, with {column} under {_JUDGED_FROM}: {', '.join(names)}."] if names else []
