"""What tubergrade asks of DVC: what is stale, to track a folder, and to bring one stage up to date."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from tubergrade.errors import TubergradeError
from tubergrade.workflow.graph import Graph, Stage
from tubergrade.workflow.workspace import Workspace

# Set for a stage that an asset runs: where the stage leaves its error.
ERROR_FILE = "TUBERGRADE_ERROR_FILE"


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


def changes(workspace: Workspace, graph: Graph) -> dict[Stage, str]:
    """The stages that `dvc status` calls changed, and what changed."""
    with repository(workspace.root) as repo:
        status = repo.status()
    return {stage: _reason(workspace, stage, status[str(stage)]) for stage in graph.stages if str(stage) in status}


def _reason(workspace: Workspace, stage: Stage, entries: list[Any]) -> str:
    if not workspace.folder(stage.name, stage.item).exists():
        return "not built"
    changed = []
    for entry in entries:
        for paths in entry.values() if isinstance(entry, dict) else [{"its command": ""}]:
            changed += [f"{path} ({', '.join(how)})" if isinstance(how, dict) else path for path, how in paths.items()]
    return f"changed: {', '.join(changed)}"


def track(workspace: Workspace, folder: Path) -> None:
    with repository(workspace.root) as repo:
        repo.add(str(folder.relative_to(workspace.root)))


def tools_environment() -> dict[str, str]:
    """With this installation's programs first, so that it need not be activated."""
    return {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])}


def reproduce(workspace: Workspace, stage: Stage) -> None:
    """Run `dvc repro` for the stage, and for whatever it needs."""
    error_file = workspace.scratch / "error.txt"
    error_file.unlink(missing_ok=True)
    command = [sys.executable, "-m", "dvc", "--wait-for-lock", "repro", str(stage)]
    environment = tools_environment() | {ERROR_FILE: str(error_file)}
    # Steps report on stderr; stdout has only DVC's advice on git.
    if run_to_end(command, cwd=workspace.root, env=environment, stdout=subprocess.DEVNULL):
        raise TubergradeError(error_file.read_text("utf-8") if error_file.exists() else f"{stage} failed; see its log")


def run_to_end(command: list[str], **options: Any) -> int:
    with subprocess.Popen(command, **options) as process:
        try:
            return process.wait()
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
