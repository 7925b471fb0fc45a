"""A workspace's assets, jobs, sensors and schedule."""

import dagster as dg

from tubergrade.pipelines.assets import build_assets
from tubergrade.pipelines.jobs import TRAIN, build_jobs
from tubergrade.pipelines.sensors import catch_up_sensor, new_data_sensor
from tubergrade.workspace.pipeline import Pipeline


def build_definitions(pipeline: Pipeline) -> dg.Definitions:
    jobs = build_jobs(pipeline.graph)
    nightly = dg.ScheduleDefinition(
        "nightly", job=jobs[TRAIN], cron_schedule="0 2 * * *", description="Whatever is stale"
    )
    return dg.Definitions(
        build_assets(pipeline),
        jobs=jobs.values(),
        sensors=[new_data_sensor(pipeline.workspace, jobs), catch_up_sensor(pipeline, jobs)],
        schedules=[nightly],
        executor=dg.in_process_executor,  # one stage at a time: each uses every core
    )
