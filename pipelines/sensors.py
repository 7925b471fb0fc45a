"""What starts runs with nobody watching."""

import time
from collections.abc import Iterator, Mapping

import dagster as dg
from pydantic import BaseModel

from tubergrade.core.files import hash_file, hash_value
from tubergrade.pipelines.assets import RECORD_ONLY
from tubergrade.pipelines.jobs import PREPARE, TRAIN, Jobs, group_into_runs
from tubergrade.pipelines.keys import key_of, sync_partitions
from tubergrade.pipelines.liveness import count_killed_runs, is_idle
from tubergrade.pipelines.versions import Versions
from tubergrade.workspace.checks import failures
from tubergrade.workspace.dvc.repository import Staleness
from tubergrade.workspace.params import PARAMS
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.staleness import stale_stages
from tubergrade.workspace.step import Stage
from tubergrade.workspace.workspace import Workspace

SETTLE_SECONDS = 60
_RUNNING = dg.DefaultSensorStatus.RUNNING


class _Watch(BaseModel):
    """The cursor of the `new_data` sensor."""

    state: str = ""  # of all that can bring new data, or mend a failure
    since: float = 0
    next: str | None = None  # the job
    untrained: bool = False  # whether new data has yet to reach `compare`
    comparison: str | None = None  # its version when that data came


def new_data_sensor(workspace: Workspace, jobs: Jobs) -> dg.SensorDefinition:
    @dg.sensor(jobs=[jobs[PREPARE], jobs[TRAIN]], minimum_interval_seconds=15, default_status=_RUNNING)
    def new_data(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Runs what is stale once a batch's files have stopped changing, and again after a kill or a mended failure."""
        watch = _Watch.model_validate_json(context.cursor or "{}")
        answer = _advance(watch, workspace, context.instance)
        context.update_cursor(watch.model_dump_json())
        return answer or dg.SkipReason(" ".join(workspace.misnamed_batches()) or "Nothing to start now")

    return new_data


def _advance(watch: _Watch, workspace: Workspace, instance: dg.DagsterInstance) -> list[dg.RunRequest] | dg.SkipReason:
    """Move the watch on by one tick, and give the runs to start."""
    idle = is_idle(workspace, instance)
    state = hash_value([workspace.raw_state(), hash_file(workspace.root / PARAMS), count_killed_runs(instance)])
    if state != watch.state:
        watch.state, watch.since, watch.next = state, time.time(), PREPARE
        return dg.SkipReason("Waiting for the files to stop changing")
    if not (watch.next and idle) or time.time() - watch.since < SETTLE_SECONDS:
        return []
    with workspace.locked():
        pipeline = Pipeline.synced(workspace)
        stale = stale_stages(pipeline)
    sync_partitions(instance, pipeline.graph)
    unready = _unready_batches(pipeline, stale)
    if watch.next == TRAIN:
        watch.next = None
        if unready:
            return dg.SkipReason(f"Nothing is trained until these batches are mended: {', '.join(unready)}")
        return [dg.RunRequest(job_name=TRAIN)]

    comparison = workspace.version("compare")
    still_untrained = watch.untrained and watch.comparison == comparison
    watch.untrained, watch.comparison = still_untrained or _has_new_data(stale), comparison
    if not watch.untrained:
        watch.next = None
        return []
    watch.next = TRAIN
    return [dg.RunRequest(job_name=PREPARE, partition_key=batch) for batch in unready]


def catch_up_sensor(loaded: Pipeline, jobs: Jobs) -> dg.SensorDefinition:
    workspace = loaded.workspace
    # Only those that these definitions have an asset for.
    known = {key_of(stage) for stage in loaded.graph.stages} | set(map(dg.AssetKey, loaded.graph.steps))

    @dg.sensor(jobs=list(jobs.values()), minimum_interval_seconds=15, default_status=_RUNNING)
    def catch_up(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        """Records what was built outside Dagster, as by `dvc repro`. It never starts a stale stage."""
        locks = [*workspace.root.glob("dvc.lock"), *workspace.root.glob("studies/dvc.lock")]
        if not locks or not is_idle(workspace, context.instance):
            return
        now = Pipeline(workspace)
        sync_partitions(context.instance, now.graph)
        behind = {stage for stage in Versions(now).behind(context.instance) if key_of(stage) in known}
        situation = hash_value([list(map(hash_file, locks)), sorted(map(str, behind))])
        if behind and situation != context.cursor:
            runs = group_into_runs(now.graph, behind - set(stale_stages(now)))
            context.update_cursor(situation)
            # The first job's runs go now, and the rest on later ticks.
            for (job, partition), keys in runs.items():
                if job == next(iter(runs))[0]:
                    tags = {RECORD_ONLY: "true"}
                    yield dg.RunRequest(job_name=job, asset_selection=keys, partition_key=partition, tags=tags)

    return catch_up


def _has_new_data(stale: Mapping[Stage, Staleness]) -> bool:
    """Say whether a batch is new or its files have changed. Being stale for its code or params does not count."""
    firsts = {stage: staleness for stage, staleness in stale.items() if not stage.step.deps}
    return any(not why.built or f"data/raw/{stage.item}" in why.changed for stage, why in firsts.items())


def _unready_batches(pipeline: Pipeline, stale: Mapping[Stage, Staleness]) -> list[str]:
    """List the batches with a stage that is stale, or that failed a check."""
    per_batch = [stage for stage in pipeline.graph.stages if stage.step.each == "batch"]
    return sorted({stage.item for stage in per_batch if stage in stale or any(failures(pipeline.workspace, stage))})
