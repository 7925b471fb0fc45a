"""A workspace's assets, jobs and sensor."""

from collections.abc import Iterable, Iterator

import dagster as dg

from tubergrade.assets.keys import key_of, partition_of, sync_partitions
from tubergrade.assets.stages import RECORD_ONLY, build_assets
from tubergrade.assets.versions import Versions
from tubergrade.files import hash_file, hash_value
from tubergrade.workflow.graph import BATCH, STEPS, Graph, Stage
from tubergrade.workflow.staleness import stale_stages
from tubergrade.workflow.workspace import Workspace

_PER_BATCH = dg.AssetSelection.assets(*(name for name, step in STEPS.items() if step.each == BATCH))
PREPARE = dg.define_asset_job("prepare_batch", _PER_BATCH, description="Read and matte one batch")
TRAIN = dg.define_asset_job("train", dg.AssetSelection.all() - _PER_BATCH, description="Whatever is stale, to promote")
_ACTIVE = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


def build_definitions(workspace: Workspace, graph: Graph) -> dg.Definitions:
    @dg.sensor(jobs=[PREPARE, TRAIN], minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
    def catch_up(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        """Records what was built outside Dagster, as by `dvc repro`. It never starts a stale stage."""
        lock = workspace.root / "dvc.lock"
        if not lock.exists() or context.instance.get_runs_count(dg.RunsFilter(statuses=_ACTIVE)):
            return
        now = workspace.graph(workspace.params())
        sync_partitions(context.instance, now)
        # Only those that these definitions have an asset for.
        known = {key_of(stage) for stage in graph.stages} | {dg.AssetKey(name) for name in STEPS}
        behind = {stage for stage in Versions(workspace, now).behind(context.instance) if key_of(stage) in known}
        situation = hash_value([hash_file(lock), sorted(map(str, behind))])
        if behind and situation != context.cursor and not workspace.busy():
            runs = group_into_runs(now, behind - set(stale_stages(workspace, now)))
            context.update_cursor(situation)
            # The batches go first, and the rest on a later tick.
            for partition, keys in [run for run in runs.items() if run[0]] or runs.items():
                job = PREPARE if partition else TRAIN
                yield dg.RunRequest(
                    job_name=job.name, asset_selection=keys, partition_key=partition, tags={RECORD_ONLY: "true"}
                )

    # One stage at a time: each uses every core.
    assets = build_assets(workspace, graph)
    return dg.Definitions(assets, jobs=[PREPARE, TRAIN], sensors=[catch_up], executor=dg.in_process_executor)


def group_into_runs(graph: Graph, stages: Iterable[Stage]) -> dict[str | None, list[dg.AssetKey]]:
    """The assets for each batch's run, and then under None those for the run over all batches."""
    runs: dict[str | None, list[dg.AssetKey]] = {}
    for stage in sorted(stages, key=graph.stages.index):
        runs.setdefault(partition_of(stage), []).append(key_of(stage))
    return runs
