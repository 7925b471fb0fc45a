"""What tubergrade asks of git and DVC: what is stale, to track a folder, and to bring one stage up to date."""

import logging
import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.dvcfile import address
from tubergrade.workspace.dvc.recovery import OWNER, lock_copied
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.step import Stage
from tubergrade.workspace.workspace import Workspace

# Set for a stage that an asset runs: where the stage leaves its error.
ERROR_FILE = "TUBERGRADE_ERROR_FILE"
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

    try:
        # DVC names stages and files relative to the working folder.
        with chdir(root), Repo(str(root)) as repo:
            repo.scm_context.quiet = True
            yield repo
    except DvcException as error:
        raise TubergradeError(f"DVC: {error}") from error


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


def has_changed(workspace: Workspace, stage: Stage) -> bool:
    """Say whether this stage itself has changed, whatever the stages before it have."""
    with repository(workspace.root) as repo:
        return bool(repo.status([address(stage)]))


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


def tools_environment() -> dict[str, str]:
    """With this installation's programs first, so that it need not be activated."""
    return {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])}


def reproduce(workspace: Workspace, stage: Stage, alone: bool) -> None:
    """Run `dvc repro` for the stage and, unless `alone`, for whatever it needs."""
    error_file = workspace.scratch / "error.txt"
    error_file.unlink(missing_ok=True)
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", "repro", address(stage)]
    # The first stage needs the batch's pointer brought up to date.
    command += ["--single-item"] if alone and stage.step.deps else []
    environment = tools_environment() | {ERROR_FILE: str(error_file), OWNER: str(os.getpid())}
    # Steps report on stderr; stdout has only DVC's advice on git.
    with lock_copied(workspace.root):
        if run_to_end(command, cwd=workspace.root, env=environment, stdout=subprocess.DEVNULL):
            raise TubergradeError(
                (error_file.exists() and error_file.read_text("utf-8"))
                or f"{stage} failed; the error is printed above, or in Dagster's log"
            )


def run_to_end(command: list[str], **options: Any) -> int:
    with subprocess.Popen(command, **options) as process:
        try:
            # With a timeout it polls, and so notices a Ctrl-C that another thread took.
            while process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
            return process.returncode
        finally:
            stop(process)


def stop(process: subprocess.Popen[Any]) -> None:
    """End a process and all that it started: ending DVC alone would leave its stage running."""
    if process.poll() is None:
        family = [*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)]
        for signal in (psutil.Process.terminate, psutil.Process.kill):
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    signal(member)
            _, family = psutil.wait_procs(family, timeout=5)
