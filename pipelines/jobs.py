"""The two jobs, and how stages are shared out between them."""

from collections.abc import Iterable

import dagster as dg

from tubergrade.assets.keys import key_of, partition_of
from tubergrade.workflow.graph import BATCH, STEPS, Graph, Stage

_PER_BATCH = dg.AssetSelection.assets(*(name for name, step in STEPS.items() if step.each == BATCH))
PREPARE = dg.define_asset_job("prepare_batch", _PER_BATCH, description="Read and matte one batch")
TRAIN = dg.define_asset_job("train", dg.AssetSelection.all() - _PER_BATCH, description="Whatever is stale, to promote")
FROM_SHELL = {"tubergrade/from_shell": "true"}  # such a run holds the workspace's lock for as long as it lives
ACTIVE = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


def group_into_runs(graph: Graph, stages: Iterable[Stage]) -> dict[str | None, list[dg.AssetKey]]:
    """The assets for each batch's run, and then under None those for the run over all batches."""
    runs: dict[str | None, list[dg.AssetKey]] = {}
    for stage in sorted(stages, key=graph.stages.index):
        runs.setdefault(partition_of(stage), []).append(key_of(stage))
    return runs


def close_killed_runs(instance: dg.DagsterInstance) -> None:
    """Call it with the workspace's lock free or in hand. A run that never ends would block Dagster's queue."""
    for run in instance.get_runs(dg.RunsFilter(statuses=ACTIVE, tags=FROM_SHELL)):
        instance.report_run_failed(run, "Its process was killed")
