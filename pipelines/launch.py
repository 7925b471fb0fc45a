"""Materialize stages from the command line, as runs that Dagster's UI shows like its own."""

import signal
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dagster as dg

from tubergrade.core.errors import TubergradeError
from tubergrade.pipelines.assets import FROM_SHELL
from tubergrade.pipelines.batches import batches_job
from tubergrade.pipelines.build import build_definitions
from tubergrade.pipelines.jobs import group_into_runs
from tubergrade.pipelines.keys import sync_partitions
from tubergrade.pipelines.liveness import close_killed_runs
from tubergrade.pipelines.versions import Versions
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.step import Stage
from tubergrade.workspace.workspace import Workspace

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def instance_of(workspace: Workspace) -> dg.DagsterInstance:
    home = workspace.dagster_home
    # Its databases are made aside, since Dagster cannot open those that it was killed in making.
    if not (home / "history").exists():
        with tempfile.TemporaryDirectory(dir=workspace.scratch) as scratch:
            dg.DagsterInstance.from_config(scratch).dispose()
            for name in ("schedules", "history"):
                with suppress(OSError):
                    Path(scratch, name).rename(home / name)
    return dg.DagsterInstance.from_config(str(home))


def materialize(pipeline: Pipeline, wanted: Collection[Stage], stale: Collection[Stage]) -> None:
    """Run the wanted stages that are stale, or that Dagster's record is behind on. All batches' errors come at once."""
    definitions, graph = build_definitions(pipeline), pipeline.graph
    with instance_of(pipeline.workspace) as instance, _interrupted_alone():
        close_killed_runs(instance)
        sync_partitions(instance, graph)
        due = graph.downstream({*stale, *Versions(pipeline).behind(instance)}).intersection(wanted)
        per_batch = [stage for stage in graph.stages if stage in due and stage.step.each == "batch"]
        run: dict[str, Any] = {"run_config": _QUIET, "instance": instance, "raise_on_error": False, "tags": FROM_SHELL}
        if per_batch:
            _require_success(batches_job(pipeline, per_batch).execute_in_process(**run))
        for (name, _), keys in group_into_runs(graph, due.difference(per_batch)).items():
            _require_success(definitions.resolve_job_def(name).execute_in_process(asset_selection=keys, **run))


@contextmanager
def _interrupted_alone() -> Iterator[None]:
    """Ctrl-C spares the processes that start here, since Dagster's log helpers would answer it with tracebacks."""
    if sys.platform == "win32":
        yield
        return
    # They inherit this thread's mask, so another thread takes the signal.
    threading.Thread(target=(over := threading.Event()).wait, daemon=True).start()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        over.set()


def _require_success(result: dg.ExecuteInProcessResult) -> None:
    errors = []
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.error and failure.error.cls_name == "DagsterExecutionInterruptedError":
            raise KeyboardInterrupt
        if failure.user_failure_data:
            errors.append(str(failure.user_failure_data.description))
        elif failure.error and failure.error.cls_name != "DagsterAssetCheckFailedError":
            errors.append(failure.error.to_string())
    if errors := errors or _failed_checks(result):
        raise TubergradeError("\n".join(dict.fromkeys(errors)))
    if not result.success:
        raise TubergradeError("the run was interrupted; run again to go on from there")


def _failed_checks(result: dg.ExecuteInProcessResult) -> list[str]:
    return [
        f"{check.asset_key.to_user_string()} failed its {check.check_name} check: {check.description}"
        for check in result.get_asset_check_evaluations()
        if not check.passed and check.severity is dg.AssetCheckSeverity.ERROR
    ]
