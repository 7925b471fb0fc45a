"""A workspace's assets, jobs, sensors and schedule."""

import dagster as dg

from tubergrade.assets.stages import build_assets
from tubergrade.pipelines.jobs import PREPARE, STUDY, TRAIN
from tubergrade.pipelines.sensors import catch_up_sensor, new_data_sensor
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.workspace import Workspace

_NIGHTLY = dg.ScheduleDefinition("nightly", job=TRAIN, cron_schedule="0 2 * * *", description="Whatever is stale")


def build_definitions(workspace: Workspace, graph: Graph) -> dg.Definitions:
    return dg.Definitions(
        build_assets(workspace, graph),
        jobs=[PREPARE, TRAIN, STUDY],
        sensors=[new_data_sensor(workspace), catch_up_sensor(workspace, graph)],
        schedules=[_NIGHTLY],
        executor=dg.in_process_executor,  # one stage at a time: each uses every core
    )
