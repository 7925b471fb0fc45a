"""Dagster's assets, made from the steps' declarations. An asset asks DVC to do the work, and shows the result."""

from collections.abc import Iterator, Sequence

import dagster as dg

from tubergrade.core.errors import TubergradeError
from tubergrade.pipelines.keys import BATCHES, key_of
from tubergrade.pipelines.results import GATE, result_of
from tubergrade.pipelines.versions import Versions
from tubergrade.workspace.adding import take_in
from tubergrade.workspace.dvc.reproducing import reproduce
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.staleness import stale_stages
from tubergrade.workspace.step import Stage
from tubergrade.workspace.workspace import Workspace

RECORD_ONLY = "tubergrade/record_only"  # a run with this tag builds nothing
FROM_SHELL = {"tubergrade/from_shell": "true"}  # such a run holds the workspace's lock for as long as it lives
STUDIES = "studies"  # a group of assets


def build_assets(pipeline: Pipeline) -> Sequence[dg.AssetsDefinition]:
    """Make one asset for each step, or for each of its variants. A batch is a partition."""
    graph, versions = pipeline.graph, Versions(pipeline)
    stages = [Stage.of(step) for step in graph.steps.values() if step.each == "batch"]
    stages += [stage for stage in graph.stages if stage.step.each != "batch"]
    return [_asset(pipeline, stage, versions.code(stage)) for stage in stages]


def _asset(pipeline: Pipeline, stage: Stage, code_version: str) -> dg.AssetsDefinition:
    workspace, graph = pipeline.workspace, pipeline.graph
    step, key = stage.step, key_of(stage)
    # These are its inputs even while there is no batch.
    partitioned = [Stage.of(source) for source in graph.needs(step) if source.each == "batch"]
    checks = [dg.AssetCheckSpec(name, asset=key, blocking=True) for name in step.checks]
    checks += [dg.AssetCheckSpec(name, asset=key) for name in step.warnings]
    if not step.in_dvc:
        checks.append(dg.AssetCheckSpec(GATE, asset=key, description="Whether the latest candidate was promoted"))

    @dg.asset(
        key=key,
        description=step.description,
        deps={key_of(source) for source in [*partitioned, *graph.inputs(stage)]},
        group_name=STUDIES if stage.in_study else step.group,
        partitions_def=BATCHES if step.each == "batch" else None,
        code_version=code_version,
        check_specs=checks,
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        wanted = Stage.of(step, context.partition_key) if step.each == "batch" else stage
        try:
            with workspace.locked():
                yield _materialize(workspace, wanted, context)
        except (TubergradeError, OSError) as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    return asset


def _materialize(workspace: Workspace, stage: Stage, context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    tags = context.run.tags
    pipeline = Pipeline.synced(workspace)
    if stage not in pipeline.graph.stages:
        raise TubergradeError(f"{stage} is no longer in this workspace; reload Dagster's definitions")
    # A shell's run has just made sure of the stages before this one, and asking again would list every photo.
    due = [stage] if FROM_SHELL.keys() <= tags.keys() else _stale_up_to(pipeline, stage)
    if RECORD_ONLY in tags and stage in due:
        raise TubergradeError(f"{stage} became stale before it was recorded; materialize it")
    if due := [one for one in due if one.step.in_dvc]:
        if take_in(workspace):
            pipeline = Pipeline.synced(workspace)
        if errors := reproduce(pipeline, due, on_epoch=context.log.info):
            raise TubergradeError("\n".join(dict.fromkeys(errors.values())))
    if not stage.step.in_dvc:
        stage.step.run(workspace)
    return result_of(workspace, stage, Versions(pipeline), context.instance)


def _stale_up_to(pipeline: Pipeline, stage: Stage) -> list[Stage]:
    needed = pipeline.graph.upstream([stage])
    return [stale for stale in stale_stages(pipeline) if stale in needed]
