"""Prepare any number of batches in one run. A run for each partition would cost more than a small batch does."""

from collections.abc import Iterator, Sequence

import dagster as dg

from tubergrade.pipelines.keys import key_of
from tubergrade.pipelines.results import result_of
from tubergrade.pipelines.versions import Versions, last_materialization
from tubergrade.workspace.dvc.reproducing import reproduce
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.step import Stage

_Event = dg.AssetMaterialization | dg.AssetCheckEvaluation


def batches_job(pipeline: Pipeline, stages: Sequence[Stage]) -> dg.JobDefinition:
    """Make the job that builds these stages, and records each as its asset would."""

    @dg.op(out={})
    def prepare(context: dg.OpExecutionContext) -> Iterator[_Event]:
        errors, versions = reproduce(pipeline, stages), Versions(pipeline)
        for stage in stages:
            if stage not in errors:
                yield from _events(pipeline, stage, versions, context.instance)
        if errors:
            raise dg.Failure("\n".join(dict.fromkeys(errors.values())), allow_retries=False)

    @dg.job(executor_def=dg.in_process_executor)
    def prepare_batches() -> None:
        prepare()

    return prepare_batches


def _events(pipeline: Pipeline, stage: Stage, versions: Versions, instance: dg.DagsterInstance) -> Iterator[_Event]:
    key, result = key_of(stage), result_of(pipeline.workspace, stage, versions, instance)
    # By these tags Dagster tells what is stale.
    tags = {"dagster/code_version": versions.code(stage), "dagster/data_version": str(versions.data(stage))}
    tags["dagster/data_version_is_user_provided"] = "true"
    for source in pipeline.graph.inputs(stage):
        if record := last_materialization(source, instance):
            tags[f"dagster/input_data_version/{source.name}"] = str(versions.data(source))
            tags[f"dagster/input_event_pointer/{source.name}"] = str(record.storage_id)
    yield dg.AssetMaterialization(key, metadata=result.metadata, partition=stage.item, tags=tags)
    for check in result.check_results:
        yield dg.AssetCheckEvaluation(
            key, str(check.check_name), check.passed, {}, severity=check.severity, description=check.description
        )
