"""Stages as Dagster names them: a variant is part of the key, and a batch is a partition."""

import dagster as dg

from tubergrade.core.names import STUDIED
from tubergrade.workspace.graph import BATCH, Graph, Stage

BATCHES = dg.DynamicPartitionsDefinition(name="batch")


def key_of(stage: Stage) -> dg.AssetKey:
    if STUDIED in stage.item:
        return dg.AssetKey(["studied", stage.name, stage.item.replace(STUDIED, "-")])
    return dg.AssetKey([stage.name, stage.item] if stage.item and stage.step.each != BATCH else stage.name)


def partition_of(stage: Stage) -> str | None:
    return stage.item if stage.step.each == BATCH else None


def sync_partitions(instance: dg.DagsterInstance, graph: Graph) -> None:
    name = str(BATCHES.name)
    instance.add_dynamic_partitions(name, graph.items[BATCH])
    for removed in set(instance.get_dynamic_partitions(name)) - set(graph.items[BATCH]):
        instance.delete_dynamic_partition(name, removed)
