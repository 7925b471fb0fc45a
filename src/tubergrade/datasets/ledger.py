"""The ledger of split assignments. It only grows, so that a photo never moves to another split."""

import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_text
from tubergrade.core.samples import SPLITS, Sample

WITHHELD = "withheld"  # once trained on, then found to be tied to a held-out photo
_COLUMNS = ["seed", "pixels", "side", "photo", "grouping"]  # the last is left out until a row needs it


class _Key(NamedTuple):
    seed: int
    grouping: str
    pixels: str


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
    """Each seed and each way of grouping has assignments of its own, so trying another disturbs nothing."""

    seed: int
    grouping: str = ""
    rows: dict[_Key, tuple[str, str]] = field(default_factory=dict)  # each photo's split and name

    @classmethod
    def read(cls, path: Path, seed: int, grouping: str = "") -> Ledger:
        ledger = cls(seed, grouping)
        table = csv.reader(io.StringIO(path.read_text("utf-8-sig", "replace") if path.exists() else "", newline=""))
        for row in table:
            if not any(row) or row in (_COLUMNS, _COLUMNS[:-1]):
                continue
            if len(row) not in (4, 5) or not row[0].isdecimal() or row[2] not in (*SPLITS, WITHHELD):
                raise TubergradeError(
                    f"{path.name} line {table.line_num} is not {','.join(_COLUMNS)}; restore it from git"
                )
            ledger.rows[_Key(int(row[0]), "".join(row[4:]), row[1])] = row[2], row[3]
        return ledger

    def groupings(self) -> list[str]:
        """List the ways of grouping that have assignments under this seed."""
        return sorted({key.grouping for key in self.rows if key.seed == self.seed})

    def splits(self, samples: Sequence[Sample], grouping: str) -> list[str | None]:
        """By the pixels or, for a photo that was saved again in its place, by the name."""
        rows = self._under(grouping)
        by_pixels = {pixels: split for pixels, (split, _) in rows.items()}
        by_name = {name: split for split, name in rows.values()}
        return [by_pixels.get(sample.pixels) or by_name.get(sample.name) for sample in samples]

    def take_over(self, grouping: str) -> None:
        """Start from the assignments of another way of grouping."""
        self.rows |= {_Key(self.seed, self.grouping, pixels): row for pixels, row in self._under(grouping).items()}

    def trained_on(self, seeds: Collection[int] | None) -> SeenPhotos:
        """Give the photos that were ever in the training split under these seeds, or under any."""
        photos = [
            (key.pixels, name)
            for key, (split, name) in self.rows.items()
            if split in ("train", WITHHELD) and (seeds is None or key.seed in seeds)
        ]
        return SeenPhotos(frozenset(pixels for pixels, _ in photos), frozenset(name for _, name in photos))

    def record(self, sample: Sample, split: str) -> None:
        self.rows[_Key(self.seed, self.grouping, sample.pixels)] = split, sample.name

    def write(self, path: Path) -> None:
        rows = [[str(key.seed), key.pixels, *self.rows[key], key.grouping] for key in sorted(self.rows)]
        width = len(_COLUMNS) if any(key.grouping for key in self.rows) else len(_COLUMNS) - 1
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(row[:width] for row in [_COLUMNS, *rows])
        write_text(path, text.getvalue())

    def _under(self, grouping: str) -> dict[str, tuple[str, str]]:
        return {key.pixels: row for key, row in self.rows.items() if (key.seed, key.grouping) == (self.seed, grouping)}
