"""Share a workspace through its DVC and git remotes, without undoing anyone's work."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.repository import author_of, git, repository
from tubergrade.workspace.workspace import Workspace

_PUSHES = 3


def has_remote(workspace: Workspace) -> bool:
    with repository(workspace.root) as repo:
        return bool(repo.config["core"].get("remote"))


def pull_data(workspace: Workspace) -> None:
    """Keep what was corrected in a batch here. What was never pushed is left out, and is then built again."""
    # A pull that was cut short leaves a batch that looks as if photos had been deleted.
    unfinished = workspace.scratch / "pulling"
    with _remote(workspace, "pull") as repo:
        if not unfinished.exists():
            for batch in workspace.batches():
                if _was_corrected(repo, workspace.folder("raw", batch)):
                    repo.add(f"data/raw/{batch}")
        # DVC would take the page that a stopped run left for somebody's unsaved work.
        if workspace.version("audit") is None:
            shutil.rmtree(workspace.folder("audit"), ignore_errors=True)
        repo.fetch()
        unfinished.touch()
        repo.checkout(allow_missing=True)
        unfinished.unlink()


def push_data(workspace: Workspace) -> None:
    with _remote(workspace, "push") as repo:
        repo.push()


def push_commit(root: Path) -> None:
    """Push on top of whatever others have pushed meanwhile or, if that conflicts, to a branch of its own."""
    for _ in range(_PUSHES):
        with suppress(TubergradeError):
            git(root, "push", "origin", "HEAD")
            return
        git(root, "fetch", "origin", git(root, "branch", "--show-current"))
        try:
            git(root, *author_of(root), "rebase", "--autostash", "FETCH_HEAD")
        except TubergradeError:
            git(root, "rebase", "--abort")
            break
    branch = f"retrained-{git(root, 'rev-parse', '--short', 'HEAD')}"
    git(root, "push", "origin", f"HEAD:refs/heads/{branch}")
    raise TubergradeError(f"the result conflicts with a newer commit, or was refused; merge the branch {branch}")


@contextmanager
def _remote(workspace: Workspace, way: str) -> Iterator[Any]:
    with repository(workspace.root) as repo:
        try:
            yield repo
        # Each kind of remote has errors of its own.
        except Exception as error:
            cause = str(error).replace("Use `--force` to force.", "Move them, or drop them with `dvc pull --force`.")
            remote = repo.config["core"]["remote"]
            raise TubergradeError(f"DVC cannot {way} with the remote '{remote}': {cause}") from error


def _was_corrected(repo: Any, folder: Path) -> bool:
    """Say whether a batch differs from its pointer because it was edited, and not because git moved the pointer."""
    pointer = folder.with_name(f"{folder.name}.dvc")
    if not (folder.is_dir() and pointer.exists()):
        return False
    changes = repo.status([str(pointer)])
    if not changes or "not in cache" in str(changes):
        return False
    return _last_change(folder) > pointer.stat().st_mtime_ns


def _last_change(folder: Path) -> int:
    """Folders count, since they show a deletion. It is the time of the change, which a copy cannot set back."""
    return max(path.lstat().st_ctime_ns for path in (folder, *folder.rglob("*")))
