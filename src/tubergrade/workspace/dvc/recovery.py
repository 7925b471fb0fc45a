"""What a killed run or a full disk leaves behind. DVC rewrites its own files in place, so they can be cut short."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from ruamel.yaml import YAML, YAMLError

from tubergrade.core.files import write_text

OWNER = "TUBERGRADE_OWNER"  # the process that asked DVC for a stage
_CLAIMS = ".dvc/tmp/rwlock"
_COPIES = {"dvc.lock": ".tubergrade/dvc.lock.before", "studies/dvc.lock": ".tubergrade/studies.lock.before"}


@contextmanager
def lock_copied(root: Path) -> Iterator[None]:
    """The copies stay unless DVC ends well."""
    copies = {root / lock: root / copy for lock, copy in _COPIES.items() if (root / lock).with_suffix(".yaml").exists()}
    for lock, copy in copies.items():
        write_text(copy, lock.read_text("utf-8") if lock.exists() else "schema: '2.0'\n")
    yield
    for copy in copies.values():
        copy.unlink()


def dvc_at_work(root: Path) -> bool:
    """Whether a DVC that is still alive has claimed a stage. DVC itself takes an unreaped process for a live one."""
    return any(pid != os.getpid() and _is_dvc(pid) for pid in map(int, re.findall(rb'"pid": (\d+)', _claims(root))))


def _is_dvc(pid: int) -> bool:
    with suppress(psutil.Error):
        return "dvc" in " ".join(psutil.Process(pid).cmdline()[:3])
    return False


def _claims(root: Path) -> bytes:
    return (root / _CLAIMS).read_bytes() if (root / _CLAIMS).exists() else b"{}"


def repair(root: Path) -> None:
    """Only with the workspace's lock in hand. A killed run's DVC may need a moment to end."""
    while dvc_at_work(root):
        time.sleep(0.2)
    if not re.fullmatch(rb'\{("\w+": \{\}(, )?)*\}', _claims(root)):
        (root / _CLAIMS).unlink()
    for lock, copy in ((root / lock, root / copy) for lock, copy in _COPIES.items()):
        if copy.exists() and lock.parent.exists() and not _is_valid(lock):
            copy.replace(lock)
        copy.unlink(missing_ok=True)
    # A pointer's last line is its path. Without a pointer, the folder is tracked again.
    for pointer in (*root.glob("data/raw/*.dvc"), *root.glob("models/*.dvc")):
        if (
            pointer.with_suffix("").is_dir()
            and pointer.stem.encode() not in pointer.read_bytes().partition(b"path:")[2]
        ):
            pointer.unlink()


def _is_valid(lock: Path) -> bool:
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from voluptuous import Invalid

    try:
        return bool(COMPILED_LOCKFILE_SCHEMA(YAML(typ="safe").load(lock)))
    except OSError, YAMLError, Invalid:
        return False


def end_with_owner() -> None:
    """A stage outlives a killed DVC or a killed run, and would then race the next one."""
    mine = psutil.Process().parents()
    owner = next((n for n, process in enumerate(mine) if str(process.pid) == os.environ.get(OWNER)), None)
    if OWNER in os.environ and owner is None:
        os._exit(1)
    dvc = next((n for n, process in enumerate(mine[:2]) if _is_dvc(process.pid)), -1)
    watched = mine[: 1 + (dvc if owner is None else owner)]

    def watch() -> None:
        while psutil.Process().parents()[: len(watched)] == watched:
            time.sleep(0.5)
        for child in psutil.Process().children(recursive=True):
            child.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
