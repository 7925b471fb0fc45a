"""The photos that each version was trained on, by itself or through the versions that it started from."""

from collections.abc import Iterable
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import read_json, write_json
from tubergrade.datasets.ledger import Ledger, SeenPhotos
from tubergrade.workspace.datasets import read_split
from tubergrade.workspace.outputs import CHAMPION, LEDGER, TRAINED_ON, Outputs


def seen_by(outputs: Outputs, versions: Iterable[int]) -> SeenPhotos:
    seen = SeenPhotos()
    for version in versions:
        folder = outputs.root / "models" / str(version)
        if not folder.is_dir():
            raise TubergradeError(f"{folder} is missing; `dvc pull` it, or remove each start_from that names it")
        if (folder / TRAINED_ON).exists():
            record = read_json(folder / TRAINED_ON)
            seen |= SeenPhotos(frozenset(record["pixels"]), frozenset(record["names"]))
        else:
            seen |= _from_ledger(outputs, version)
    return seen


def record_training(outputs: Outputs, ancestors: Iterable[int], folder: Path) -> None:
    """Write what a model that was trained on today's split has seen into its folder."""
    seen = SeenPhotos.of(read_split(outputs, "train")) | seen_by(outputs, ancestors)
    write_json(folder / TRAINED_ON, {"pixels": sorted(seen.pixels), "names": sorted(seen.names)})


def require_unseen(outputs: Outputs, version: int) -> None:
    """Refuse to start from a version whose photos the split holds out, as after a `dvc repro` with a new start_from."""
    seen = seen_by(outputs, [version])
    if any(sample in seen for split in ("val", "test") for sample in read_split(outputs, split)):
        raise TubergradeError(f"version {version} was trained on held-out photos; `tubergrade run` splits them anew")


def _from_ledger(outputs: Outputs, version: int) -> SeenPhotos:
    """A version of format 1 or 2 has no record, and may have started from any earlier one."""
    entries = read_json(outputs.root / CHAMPION)["versions"]
    seeds = {entry.get("seed") for number, entry in entries.items() if int(number) <= version}
    return Ledger.read(outputs.root / LEDGER, seed=0).trained_on(None if None in seeds else seeds)
