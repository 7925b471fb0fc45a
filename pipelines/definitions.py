"""What Dagster loads: the definitions of the workspace that it is started in."""

from pathlib import Path

import dagster as dg

from tubergrade.pipelines.build import build_definitions
from tubergrade.pipelines.keys import sync_partitions
from tubergrade.pipelines.launch import instance_of
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.workspace import Workspace


@dg.definitions
def definitions() -> dg.Definitions:
    workspace = Workspace.find(Path.cwd())
    pipeline = Pipeline.synced(workspace)
    with instance_of(workspace) as instance:
        sync_partitions(instance, pipeline.graph)
    return build_definitions(pipeline)
