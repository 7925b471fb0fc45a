"""A workspace: its params, its batches and its lock."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_value
from tubergrade.workspace.dvc.recovery import dvc_at_work, repair
from tubergrade.workspace.outputs import Outputs
from tubergrade.workspace.params import PARAMS, Params, read_params

_BATCH_NAME = re.compile(r"\w[\w.-]*(?<!\.dvc)")
_LONGEST_NAME = 200  # bytes: longer file names are made from it, and most disks allow 255


@dataclass(frozen=True)
class Workspace(Outputs):
    @classmethod
    def find(cls, start: Path) -> Workspace:
        """The one that this folder is in."""
        folder = start.resolve()
        for root in (folder, *folder.parents) if folder.is_dir() else ():
            if (root / PARAMS).is_file() and (root / ".dvc").is_dir():
                return cls(root)
        raise TubergradeError(
            f"{folder} is not in a workspace; make one with `tubergrade init DIR`, or name one with -C"
        )

    @property
    def scratch(self) -> Path:
        """For what git and DVC never see."""
        (folder := self.root / ".tubergrade").mkdir(exist_ok=True)
        return folder

    @property
    def dagster_home(self) -> Path:
        return self.scratch / "dagster"

    def params(self) -> Params:
        return read_params(self.root / PARAMS)

    def batches(self) -> list[str]:
        """The folders under data/raw, and those that DVC has yet to pull. A misnamed folder is no batch."""
        return [name for name in self._raw_names() if not fault_of_batch_name(name)]

    def misnamed_batches(self) -> list[str]:
        """Say of each folder under data/raw that is no batch why not."""
        faults = {name: fault_of_batch_name(name) for name in self._raw_names()}
        return [f"data/raw/{name} is left out: {fault}." for name, fault in faults.items() if fault]

    def _raw_names(self) -> list[str]:
        entries = [path for path in self.folder("raw").glob("[!.]*") if path.is_dir() or path.suffix == ".dvc"]
        return sorted({path.name if path.is_dir() else path.stem for path in entries})

    def raw_state(self, batch: str = "") -> str:
        """Changes whenever a batch's file does, without reading any. DVC's pointers beside the batches do not count."""
        top, state = str(self.folder("raw")), []
        # With strings, since paths would take most of the time.
        for folder, _, names in os.walk(self.folder("raw", batch)):
            for name in names if folder != top else ():
                stat = os.lstat(path := f"{folder}/{name}")
                state.append((path.removeprefix(top), stat.st_size, stat.st_mtime_ns))
        return hash_value(sorted(state))

    @cached_property
    def _lock(self) -> FileLock:
        return FileLock(self.scratch / "lock", is_singleton=True)

    def busy(self) -> bool:
        try:
            with self._lock.acquire(timeout=0):
                return dvc_at_work(self.root)
        except Timeout:
            return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time: a second waits. A killed process's lock ends with it."""
        if self.busy():
            print("Waiting for another run in this workspace to end", file=sys.stderr)
        with self._lock:
            if self._lock.lock_counter == 1:
                repair(self.root)
            yield


def fault_of_batch_name(name: str) -> str | None:
    if not _BATCH_NAME.fullmatch(name):
        return f"'{name}' cannot name a batch; use letters, digits, dots, - and _"
    if len(name.encode()) > _LONGEST_NAME:
        return f"a batch's name may have at most {_LONGEST_NAME} bytes; choose a shorter one"
    return None
