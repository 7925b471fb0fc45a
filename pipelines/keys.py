"""Stages as Dagster names them: a variant is part of the key, and a batch is a partition."""

import dagster as dg

from tubergrade.core.names import STUDIED
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.step import Stage

BATCHES = dg.DynamicPartitionsDefinition(name="batch")


def key_of(stage: Stage) -> dg.AssetKey:
    """The graph shows only a key's last part, so that has the step's name too."""
    if stage.is_studied:
        return dg.AssetKey(["studied", f"{stage.name}_{stage.item.replace(STUDIED, '-')}"])
    if stage.item and stage.step.each != "batch":
        return dg.AssetKey(f"{stage.name}_{stage.item}")
    return dg.AssetKey(stage.name)


def partition_of(stage: Stage) -> str | None:
    return stage.item if stage.step.each == "batch" else None


def sync_partitions(instance: dg.DagsterInstance, graph: Graph) -> None:
    name = str(BATCHES.name)
    instance.add_dynamic_partitions(name, graph.items["batch"])
    for removed in set(instance.get_dynamic_partitions(name)) - set(graph.items["batch"]):
        instance.delete_dynamic_partition(name, removed)
