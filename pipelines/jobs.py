"""The jobs, and how stages are shared out between them."""

from collections.abc import Collection

import dagster as dg

from tubergrade.assets.keys import key_of, partition_of
from tubergrade.assets.stages import FROM_SHELL, STUDIES
from tubergrade.workspace.graph import BATCH, STEPS, Graph, Stage

_PER_BATCH = dg.AssetSelection.assets(*(name for name, step in STEPS.items() if step.each == BATCH))
PREPARE = dg.define_asset_job("prepare_batch", _PER_BATCH, description="Read and matte one batch")
_POOLED = dg.AssetSelection.all() - _PER_BATCH
TRAIN = dg.define_asset_job(
    "train", _POOLED - dg.AssetSelection.groups(STUDIES), description="What is stale, to promote"
)
STUDY = dg.define_asset_job(
    "run_studies", _POOLED - dg.AssetSelection.groups("models"), description="Every started study"
)
ACTIVE = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


def group_into_runs(graph: Graph, stages: Collection[Stage]) -> dict[tuple[str, str | None], list[dg.AssetKey]]:
    """The assets for each job and partition: each batch's run first, and the studies' last."""
    runs: dict[tuple[str, str | None], list[dg.AssetKey]] = {}
    for stage in sorted(stages, key=lambda own: (own.in_study, graph.stages.index(own))):
        job = PREPARE if partition_of(stage) else STUDY if stage.in_study else TRAIN
        runs.setdefault((job.name, partition_of(stage)), []).append(key_of(stage))
    return runs


def close_killed_runs(instance: dg.DagsterInstance) -> None:
    """Call it with the workspace's lock free or in hand. A run that never ends would block Dagster's queue."""
    for run in instance.get_runs(dg.RunsFilter(statuses=ACTIVE, tags=FROM_SHELL)):
        instance.report_run_failed(run, "Its process was killed")
