"""The jobs, and how stages are shared out between them."""

from collections.abc import Collection
from typing import Any

import dagster as dg

from tubergrade.pipelines.keys import key_of, partition_of
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.step import Stage

EVERYTHING, PREPARE, TRAIN, STUDY = "bring_all_up_to_date", "prepare_batch", "train", "run_studies"
Jobs = dict[str, Any]  # by name; Dagster keeps the class of an unresolved job private


def build_jobs(graph: Graph) -> Jobs:
    pooled = [stage for stage in graph.stages if stage.step.each != "batch"]
    studies = [stage for stage in pooled if stage.in_study]
    # The data's steps are named too, so that the job is never empty.
    for_studies = graph.upstream([*studies, graph.stage("audit")]).intersection(pooled)
    per_batch = [Stage.of(step) for step in graph.steps.values() if step.each == "batch"]
    to_promote = set(pooled).difference(studies)
    return {
        # Its first asset builds any stale batch, which the `catch_up` sensor then records.
        EVERYTHING: _job(EVERYTHING, to_promote, "Whatever is stale, from the batches to the gate"),
        PREPARE: _job(PREPARE, per_batch, "Read and matte one batch"),
        TRAIN: _job(TRAIN, to_promote, "What follows the batches, as the sensors start it"),
        STUDY: _job(STUDY, for_studies, "Every started study"),
    }


def group_into_runs(graph: Graph, stages: Collection[Stage]) -> dict[tuple[str, str | None], list[dg.AssetKey]]:
    """List the assets for each job and partition: each batch's run first, and the studies' last."""
    runs: dict[tuple[str, str | None], list[dg.AssetKey]] = {}
    for stage in sorted(stages, key=lambda due: (due.in_study, not partition_of(due), graph.stages.index(due))):
        partition, job = partition_of(stage), TRAIN
        if partition:
            job = PREPARE
        elif stage.in_study:
            job = STUDY
        runs.setdefault((job, partition), []).append(key_of(stage))
    return runs


def _job(name: str, stages: Collection[Stage], description: str) -> Any:
    keys = sorted(map(key_of, stages), key=dg.AssetKey.to_user_string)
    return dg.define_asset_job(name, dg.AssetSelection.assets(*keys), description=description)
