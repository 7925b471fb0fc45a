"""Runs whose process was killed. Dagster would wait for them for ever, and start no other."""

import time

import dagster as dg
import psutil

from tubergrade.pipelines.assets import FROM_SHELL
from tubergrade.workspace.workspace import Workspace

_UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
_KILLED = {"tubergrade/killed": "true"}
_SECONDS_TO_START = 300


def is_idle(workspace: Workspace, instance: dg.DagsterInstance) -> bool:
    """Say whether nothing runs or waits to run, in Dagster or in a shell."""
    if workspace.busy():
        return False
    close_killed_runs(instance)
    return not instance.get_runs_count(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED, *_UNDER_WAY]))


def close_killed_runs(instance: dg.DagsterInstance) -> None:
    """Mark them as failed. Call it with the workspace's lock free or in hand."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNDER_WAY)):
        if not _is_alive(instance, record):
            instance.add_run_tags(record.dagster_run.run_id, _KILLED)
            instance.report_run_failed(record.dagster_run, "Its process was killed")


def count_killed_runs(instance: dg.DagsterInstance) -> int:
    return instance.get_runs_count(dg.RunsFilter(tags=_KILLED))


def _is_alive(instance: dg.DagsterInstance, record: dg.RunRecord) -> bool:
    run = record.dagster_run
    if FROM_SHELL.keys() <= run.tags.keys():
        return False
    starts = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.RUN_START)
    if not starts:
        return time.time() - record.update_timestamp.timestamp() < _SECONDS_TO_START
    try:
        process = psutil.Process(starts[0].get_dagster_event().pid)
        # A process that is younger than the run has only inherited its number.
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < starts[0].timestamp + 1
    except psutil.NoSuchProcess:
        return False
