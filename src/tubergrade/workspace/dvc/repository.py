"""What tubergrade asks of git and DVC: what is stale, and to track or restore a folder."""

import logging
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.dvcfile import address
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.step import Stage
from tubergrade.workspace.workspace import Workspace

AUTHOR = ("-c", "user.name=tubergrade", "-c", "user.email=tubergrade@localhost", "-c", "commit.gpgsign=false")


@dataclass(frozen=True)
class Staleness:
    """Why a stage is to be run."""

    built: bool = True
    changed: Sequence[str] = ()  # paths, and files of params with their keys
    note: str = ""

    def __str__(self) -> str:
        if not self.built:
            return "not built"
        return self.note or f"changed: {', '.join(self.changed)}"


@contextmanager
def repository(root: Path) -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.WARNING)  # the rest is advice for its own command line
    try:
        # DVC names stages and files relative to the working folder.
        with chdir(root), _parsing_once(), Repo(str(root), _wait_for_lock=True) as repo:
            repo.scm_context.quiet = True
            yield repo
    except DvcException as error:
        raise TubergradeError(f"DVC: {error}") from error


@contextmanager
def _parsing_once() -> Iterator[None]:
    """DVC parses the params anew several times for each stage, which takes longer than a small batch's work."""
    from dvc.utils.serialize import load_path

    parsed: dict[tuple[str, bytes], Any] = {}

    def load(path: str, fs: Any, **options: Any) -> Any:
        key = path, fs.read_bytes(path)
        if key not in parsed:
            parsed[key] = load_path(path, fs, **options)
        return deepcopy(parsed[key])

    with patch("dvc.dependency.param.load_path", load):
        yield


def dvc_status(workspace: Workspace) -> dict[str, Any]:
    with repository(workspace.root) as repo:
        return repo.status()


def changed_stages(workspace: Workspace, graph: Graph, status: dict[str, Any]) -> dict[Stage, Staleness]:
    """Pick the stages that `dvc status` calls changed, each with what changed."""
    found = {}
    for stage in graph.stages:
        if address(stage) in status:
            built = workspace.folder(stage.name, stage.item).exists()
            found[stage] = Staleness(built, _changes_in(status[address(stage)]))
    return found


def restore_models(workspace: Workspace) -> None:
    """Bring back what was deleted from a version's folder, or edited there."""
    if pointers := [f"models/{path.name}" for path in workspace.root.glob("models/*.dvc")]:
        with repository(workspace.root) as repo:
            if changed := changed_models(repo.status(pointers)):
                repo.checkout(changed, force=True)


def changed_models(status: dict[str, Any]) -> list[str]:
    """List the versions whose files were changed, and that DVC's cache can bring back."""
    return [name for name, how in status.items() if name.startswith("models/") and "not in cache" not in str(how)]


def _changes_in(entries: list[Any]) -> list[str]:
    changed = []
    for entry in entries:
        if not isinstance(entry, dict):
            changed.append("its command")
            continue
        for paths in entry.values():
            changed += [f"{path} ({', '.join(how)})" if isinstance(how, dict) else path for path, how in paths.items()]
    return changed


def initialize(root: Path) -> None:
    """Make the folder a DVC repository, unless it is one, and turn DVC's calls home off."""
    from dvc.repo import Repo

    if not (root / ".dvc").exists():
        logging.getLogger("dvc.repo.init").disabled = True  # its advice to commit
        Repo.init(str(root)).close()
    with repository(root) as repo, repo.config.edit() as config:
        config["core"] |= {"analytics": False, "check_update": False}


def track(workspace: Workspace, folder: Path) -> None:
    with repository(workspace.root) as repo:
        repo.add(str(folder.relative_to(workspace.root)))


def git(root: Path, *arguments: str) -> str:
    result = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
    if result.returncode:
        raise TubergradeError(f"git failed in {root}: {result.stderr.strip()}")
    return result.stdout.strip()


def author_of(root: Path) -> tuple[str, ...]:
    """Give git's options for a commit, which name tubergrade where no person is configured."""
    return () if git(root, "config", "--default=", "user.email") else AUTHOR


def commit_of(root: Path) -> tuple[str, bool]:
    """The commit, if there is one, and whether anything has changed since."""
    with suppress(TubergradeError):
        return git(root, "rev-parse", "--verify", "HEAD"), bool(git(root, "status", "--porcelain"))
    return "", True
