"""What Dagster loads: the definitions of the workspace that it is started in."""

from pathlib import Path

import dagster as dg

from tubergrade.assets.keys import sync_partitions
from tubergrade.pipelines.build import build_definitions
from tubergrade.pipelines.launch import instance_of
from tubergrade.workspace.workspace import Workspace


@dg.definitions
def definitions() -> dg.Definitions:
    workspace = Workspace.find(Path.cwd())
    _, graph = workspace.sync()
    with instance_of(workspace) as instance:
        sync_partitions(instance, graph)
    return build_definitions(workspace, graph)
