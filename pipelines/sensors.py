"""What starts runs with nobody watching."""

import json
import time
from collections.abc import Iterator

import dagster as dg

from tubergrade.core.files import hash_file, hash_value
from tubergrade.pipelines.assets import RECORD_ONLY
from tubergrade.pipelines.jobs import ACTIVE, PREPARE, TRAIN, Jobs, close_killed_runs, group_into_runs
from tubergrade.pipelines.keys import key_of, sync_partitions
from tubergrade.pipelines.versions import Versions
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.staleness import stale_stages
from tubergrade.workspace.workspace import Workspace

SETTLE_SECONDS = 60
_RUNNING = dg.DefaultSensorStatus.RUNNING


def new_data_sensor(workspace: Workspace, jobs: Jobs) -> dg.SensorDefinition:
    @dg.sensor(jobs=[jobs[PREPARE], jobs[TRAIN]], minimum_interval_seconds=15, default_status=_RUNNING)
    def new_data(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Runs what is stale once a new or changed batch's files have stopped changing."""
        seen, files = json.loads(context.cursor or "{}"), workspace.raw_state()
        if seen.get("files") != files:
            context.update_cursor(json.dumps(seen | {"files": files, "since": time.time(), "next": PREPARE}))
            return dg.SkipReason("Waiting for the files to stop changing")
        if not seen["next"] or time.time() - seen["since"] < SETTLE_SECONDS or not _idle(workspace, context.instance):
            return dg.SkipReason("Nothing to start now")
        if seen["next"] == TRAIN:
            context.update_cursor(json.dumps(seen | {"next": None, "untrained": False}))
            return [dg.RunRequest(job_name=TRAIN)]
        with workspace.locked():
            pipeline = Pipeline.synced(workspace)
            changed = _changed_batches(pipeline)
        sync_partitions(context.instance, pipeline.graph)
        # A batch that was prepared before the files changed again is still to be trained on.
        untrained = bool(changed or seen.get("untrained"))
        context.update_cursor(json.dumps(seen | {"next": TRAIN if untrained else None, "untrained": untrained}))
        return [dg.RunRequest(job_name=PREPARE, partition_key=batch) for batch in changed]

    return new_data


def catch_up_sensor(loaded: Pipeline, jobs: Jobs) -> dg.SensorDefinition:
    workspace = loaded.workspace
    # Only those that these definitions have an asset for.
    known = {key_of(stage) for stage in loaded.graph.stages} | set(map(dg.AssetKey, loaded.graph.steps))

    @dg.sensor(jobs=list(jobs.values()), minimum_interval_seconds=15, default_status=_RUNNING)
    def catch_up(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        """Records what was built outside Dagster, as by `dvc repro`. It never starts a stale stage."""
        locks = [*workspace.root.glob("dvc.lock"), *workspace.root.glob("studies/dvc.lock")]
        if not locks or not _idle(workspace, context.instance):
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


def _changed_batches(pipeline: Pipeline) -> list[str]:
    """List the batches that are new or whose files have changed, and not those that are stale for their code."""
    batches = set()
    for stage, staleness in stale_stages(pipeline).items():
        if not stage.step.deps and (not staleness.built or f"data/raw/{stage.item}" in staleness.changed):
            batches.add(stage.item)
    return sorted(batches)


def _idle(workspace: Workspace, instance: dg.DagsterInstance) -> bool:
    if workspace.busy():
        return False
    close_killed_runs(instance)
    return not instance.get_runs_count(dg.RunsFilter(statuses=ACTIVE))
