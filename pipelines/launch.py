"""Materialize stages from the command line, as runs that Dagster's UI shows like its own."""

import signal
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg

from tubergrade.core.errors import TubergradeError
from tubergrade.pipelines.assets import FROM_SHELL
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
        errors: list[str] = []
        for (name, partition), keys in group_into_runs(graph, due).items():
            if partition or not errors:
                job = definitions.resolve_job_def(name)
                result = job.execute_in_process(
                    _QUIET, instance, partition, raise_on_error=False, asset_selection=keys, tags=FROM_SHELL
                )
                errors += _errors(result)
    if errors:
        raise TubergradeError("\n".join(dict.fromkeys(errors)))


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


def _errors(result: dg.ExecuteInProcessResult) -> list[str]:
    failed = [
        c for c in result.get_asset_check_evaluations() if not c.passed and c.severity is dg.AssetCheckSeverity.ERROR
    ]
    errors = [f"{c.asset_key.to_user_string()} failed its {c.check_name} check: {c.description}" for c in failed]
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.error and failure.error.cls_name == "DagsterExecutionInterruptedError":
            raise KeyboardInterrupt
        if failure.user_failure_data:
            errors.append(str(failure.user_failure_data.description))
        elif failure.error and failure.error.cls_name != "DagsterAssetCheckFailedError":
            errors.append(failure.error.to_string())
    return errors or ([] if result.success else ["the run was interrupted; run again to go on from there"])
