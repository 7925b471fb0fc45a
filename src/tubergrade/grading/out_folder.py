"""The folder that a lot's files go to. It holds one run's files, and loses none that cannot be made again."""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock, Timeout

from tubergrade.core.errors import TubergradeError

TUBERS, RECORDS, LOT, REPORT = "tubers.csv", "tubers.jsonl", "lot.json", "report.html"
ANNOTATED, MASKS, PICTURES = "annotated.mp4", "masks", "report_pictures"
LABELS, TO_REVIEW = "labels", "to_review.csv"
_LOCK = ".tubergrade.lock"
_ELSEWHERE = "choose another --out"


@contextmanager
def claimed(out: Path, optional: Collection[str] = (), live: bool = False) -> Iterator[None]:
    """Hold the folder for one run, and clear an earlier run's files from it. Predicted labels are left as they are.

    Args:
        out: The folder.
        optional: Which of `MASKS` and `ANNOTATED` the run will write.
        live: Whether the run reads a camera or a stream.
    """
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / _LOCK).acquire(timeout=0)
    except Timeout:
        raise TubergradeError(f"another `grade` is writing to {out}; {_ELSEWHERE}") from None
    with held:
        earlier = _earlier_files(out, optional, live)
        for name in earlier:
            if (out / name).is_dir():
                shutil.rmtree(out / name)
            else:
                (out / name).unlink(missing_ok=True)
        yield


def written_by_grade(sources: Collection[str]) -> tuple[str, ...]:
    """Give the beginnings of those paths that hold an earlier run's pictures, which are no part of a lot."""
    beginnings = []
    for path in map(PurePosixPath, sources):
        if path.name == RECORDS:
            beginnings += [f"{path.parent / MASKS}/", f"{path.parent / PICTURES}/", f"{path.parent / ANNOTATED}"]
        elif path.name == TO_REVIEW:
            beginnings.append(f"{path.parent / LABELS}/")
    return tuple(beginnings)


def _earlier_files(out: Path, optional: Collection[str], live: bool) -> list[str]:
    """List what an earlier run left, or refuse the folder if this run would cost it anything else."""
    has_records = (out / RECORDS).exists()
    summary = _earlier_summary(out)
    if has_records and (live or _was_live(out, summary)):
        raise TubergradeError(f"{out} holds an earlier run's records, which cannot be made again; {_ELSEWHERE}")
    earlier = [TUBERS, LOT, REPORT, PICTURES, ANNOTATED] if has_records or "verdict" in summary else []
    if "renamed_masks" in summary:
        if changed := _changed_since(out / MASKS, out / LOT):
            raise TubergradeError(f"{changed} was changed after the last `grade` wrote to {out}; {_ELSEWHERE}")
        earlier.append(MASKS)
    for name in {TUBERS, LOT, REPORT, PICTURES, *optional} - {*earlier}:
        if (out / name).is_file() or any((out / name).glob("*")):
            raise TubergradeError(f"{out / name} was not written by the last `grade`; {_ELSEWHERE}")
    return earlier


def _earlier_summary(out: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((out / LOT).read_bytes()))
    return {}


def _was_live(out: Path, summary: dict[str, Any]) -> bool:
    # A shift that was killed has records with times, and no summary.
    with (out / RECORDS).open("rb") as records:
        return b'"time": ' in records.readline() or bool(summary.get("line", {}).get("live"))


def _changed_since(folder: Path, marker: Path) -> Path | None:
    written = marker.stat().st_ctime_ns
    return next((path for path in folder.rglob("*") if path.stat().st_ctime_ns > written), None)
