"""The ledger of split assignments. It only grows, so that a photo never moves to another split."""

import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_text
from tubergrade.core.samples import SPLITS, Sample

WITHHELD = "withheld"  # once trained on, then found to be tied to a held-out photo
_COLUMNS = ["seed", "pixels", "side", "photo"]


@dataclass(frozen=True)
class SeenPhotos:
    """Photos that a model was trained on, known by their pixels or, if they were saved again, by their names."""

    pixels: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> SeenPhotos:
        return cls(frozenset(sample.pixels for sample in samples), frozenset(sample.name for sample in samples))

    def __contains__(self, sample: object) -> bool:
        return isinstance(sample, Sample) and (sample.pixels in self.pixels or sample.name in self.names)

    def __or__(self, other: SeenPhotos) -> SeenPhotos:
        return SeenPhotos(self.pixels | other.pixels, self.names | other.names)


@dataclass
class Ledger:
    """Each seed has assignments of its own, so trying another seed disturbs nothing."""

    seed: int
    rows: dict[tuple[int, str], tuple[str, str]] = field(default_factory=dict)  # (seed, pixels): (split, photo)

    @classmethod
    def read(cls, path: Path, seed: int) -> Ledger:
        ledger = cls(seed)
        table = csv.reader(io.StringIO(path.read_text("utf-8-sig", "replace") if path.exists() else "", newline=""))
        for row in table:
            if not any(row) or row == _COLUMNS:
                continue
            if len(row) != len(_COLUMNS) or not row[0].isdecimal() or row[2] not in (*SPLITS, WITHHELD):
                raise TubergradeError(
                    f"{path.name} line {table.line_num} is not {','.join(_COLUMNS)}; restore it from git"
                )
            ledger.rows[int(row[0]), row[1]] = row[2], row[3]
        return ledger

    def splits(self, samples: list[Sample]) -> list[str | None]:
        """By the pixels or, for a photo that was saved again in its place, by the name."""
        by_pixels = {pixels: split for (seed, pixels), (split, _) in self.rows.items() if seed == self.seed}
        by_name = {name: split for (seed, _), (split, name) in self.rows.items() if seed == self.seed}
        return [by_pixels.get(sample.pixels) or by_name.get(sample.name) for sample in samples]

    def trained_on(self, seeds: Collection[int] | None) -> SeenPhotos:
        """Give the photos that were ever in the training split under these seeds, or under any."""
        photos = [
            (pixels, name)
            for (seed, pixels), (split, name) in self.rows.items()
            if split in ("train", WITHHELD) and (seeds is None or seed in seeds)
        ]
        return SeenPhotos(frozenset(pixels for pixels, _ in photos), frozenset(name for _, name in photos))

    def record(self, sample: Sample, split: str) -> None:
        self.rows[self.seed, sample.pixels] = split, sample.name

    def write(self, path: Path) -> None:
        text = io.StringIO()
        rows = sorted((seed, pixels, split, name) for (seed, pixels), (split, name) in self.rows.items())
        csv.writer(text, lineterminator="\n").writerows([_COLUMNS, *rows])
        write_text(path, text.getvalue())
