"""`dvc repro`, inside this process. Light steps run here too, so that a batch costs no start of Python."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import Any
from unittest.mock import patch

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.dvc.dvcfile import COMMAND, address
from tubergrade.workspace.dvc.recovery import OWNER, lock_copied
from tubergrade.workspace.dvc.repository import repository
from tubergrade.workspace.leftovers import remove_leftovers
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.processes import run_to_end, tools_environment
from tubergrade.workspace.stage_log import run_aloud
from tubergrade.workspace.step import Stage
from tubergrade.workspace.trouble import audit_if_stopped

ERROR_FILE = "TUBERGRADE_ERROR_FILE"  # where a stage in a process of its own leaves its error
Listener = Callable[[str], object]


def reproduce(pipeline: Pipeline, stages: Sequence[Stage], on_epoch: Listener | None = None) -> dict[Stage, str]:
    """Bring these stages up to date, in this order. One that fails stops only those that follow from it.

    Args:
        pipeline: The workspace's pipeline, with `dvc.yaml` up to date.
        stages: What to run, unless DVC finds it unchanged or in its cache.
        on_epoch: Takes each epoch's line of a training.

    Returns:
        The error of each stage that failed, or that follows a failure.
    """
    errors: dict[Stage, str] = {}
    remove_leftovers(pipeline)
    with _session(pipeline, on_epoch) as (repo, unrecorded):
        known = {declared.addressing: declared for declared in repo.index.stages}
        for source in _sources_of(repo, [known[address(stage)] for stage in stages if not stage.step.deps]):
            if source.reproduce():
                source.dump(update_pipeline=False)
        for stage in stages:
            if failed := errors.keys() & pipeline.graph.inputs(stage):
                errors[stage] = errors[min(failed, key=str)]
                continue
            try:
                if known[address(stage)].reproduce():
                    unrecorded.append(known[address(stage)])
            except (TubergradeError, OSError) as error:
                errors[stage] = str(error)
            if not stage.step.is_light:
                _record(unrecorded)
    audit_if_stopped(pipeline, stages, errors)
    return errors


@contextmanager
def _session(pipeline: Pipeline, on_epoch: Listener | None) -> Iterator[tuple[Any, list[Any]]]:
    """Yields the locked repository, and a list for the stages that `dvc.lock` has yet to get."""
    from dvc.repo import lock_repo

    root = pipeline.workspace.root
    light = {f"{COMMAND}{stage}": stage for stage in pipeline.graph.stages if stage.step.is_light}

    def run_command(shell: str | None, command: str, /, **options: Any) -> None:
        if command in light:
            run_aloud(pipeline, light[command])
        else:
            _run_apart(pipeline, command, on_epoch, executable=shell, cwd=options["cwd"], env=options["env"])

    unrecorded: list[Any] = []
    # DVC has no hook for how a command is run.
    with lock_copied(root), repository(root) as repo, lock_repo(repo), patch("dvc.stage.run._run", run_command):
        try:
            yield repo, unrecorded
        finally:
            _record(unrecorded)


def _sources_of(repo: Any, firsts: list[Any]) -> list[Any]:
    """List the batches' pointers, and any stages of the user's that make a batch."""
    from dvc.repo.reproduce import get_active_graph, plan_repro

    if not firsts:
        return []
    ours = set(firsts)
    return [stage for stage in plan_repro(get_active_graph(repo.index.graph), firsts) if stage not in ours]


def _record(stages: list[Any]) -> None:
    """Write many stages at once, since each writing reads the whole lock file."""
    for _, group in groupby(stages, lambda stage: stage.path):
        together = list(group)
        together[0].dvcfile.dump_stages(together, update_pipeline=False)
    stages.clear()


def _run_apart(
    pipeline: Pipeline, command: str, on_epoch: Listener | None, env: dict[str, str], **options: Any
) -> None:
    error_file = pipeline.workspace.scratch / "error.txt"
    error_file.unlink(missing_ok=True)
    env = env | {"PATH": tools_environment()["PATH"], ERROR_FILE: str(error_file), OWNER: str(os.getpid())}
    if run_to_end(command, partial(_pass_on, on_epoch), shell=True, env=env, **options):
        raise TubergradeError(
            (error_file.exists() and error_file.read_text("utf-8"))
            or f"{command.removeprefix(COMMAND)} failed; the error is printed above, or in Dagster's log"
        )


def _pass_on(on_epoch: Listener | None, line: str) -> None:
    print(line, end="", file=sys.stderr, flush=True)
    if on_epoch and line.startswith("  epoch "):
        on_epoch(line.strip())
