"""Dagster's assets, made from the steps' declarations. An asset asks DVC to do the work, and shows the result."""

import json
from collections.abc import Iterator, Mapping, Sequence

import dagster as dg

from tubergrade.core.errors import TubergradeError
from tubergrade.pipelines.keys import BATCHES, key_of
from tubergrade.pipelines.metadata import metadata_of
from tubergrade.pipelines.versions import STATE, Versions
from tubergrade.workspace.adding import take_in
from tubergrade.workspace.champion import candidate_version, outcome
from tubergrade.workspace.dvc.repository import has_changed, reproduce
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.staleness import stale_stages
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import Summary
from tubergrade.workspace.workspace import Workspace

RECORD_ONLY = "tubergrade/record_only"  # a run with this tag builds nothing
FROM_SHELL = {"tubergrade/from_shell": "true"}  # such a run holds the workspace's lock for as long as it lives
STUDIES = "studies"  # a group of assets
_GATE = "passed_the_gate"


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
        checks.append(dg.AssetCheckSpec(_GATE, asset=key, description="Whether the latest candidate was promoted"))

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
                yield _materialize(workspace, wanted, context.instance, context.run.tags)
        except (TubergradeError, OSError) as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    return asset


def _materialize(
    workspace: Workspace, stage: Stage, instance: dg.DagsterInstance, tags: Mapping[str, str]
) -> dg.MaterializeResult[None]:
    pipeline = Pipeline.synced(workspace)
    if stage not in pipeline.graph.stages:
        raise TubergradeError(f"{stage} is no longer in this workspace; reload Dagster's definitions")
    if _build(pipeline, stage, tags):
        pipeline = Pipeline(workspace)
    if not stage.step.in_dvc:
        stage.step.run(workspace)
    versions = Versions(pipeline)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(str(versions.data(stage))),
        metadata={**metadata_of(workspace, stage), STATE: json.dumps(versions.to_record(stage, instance))},
        check_results=list(_check_results(workspace, stage)),
    )


def _build(pipeline: Pipeline, stage: Stage, tags: Mapping[str, str]) -> bool:
    """Have DVC bring the stage up to date, or its inputs if it is none of DVC's. Returns whether any was stale."""
    workspace = pipeline.workspace
    targets = [stage] if stage.step.in_dvc else pipeline.graph.inputs(stage)
    # A shell's run has just made sure of the stages before this one, and asking again would list every photo.
    from_shell = FROM_SHELL.keys() <= tags.keys()
    if from_shell:
        due = [target for target in targets if has_changed(workspace, target)]
    else:
        stale = stale_stages(pipeline)
        if RECORD_ONLY in tags and stage in stale:
            raise TubergradeError(f"{stage} became stale before it was recorded; materialize it")
        due = [target for target in targets if target in stale]
    for target in due:
        take_in(workspace)
        reproduce(workspace, target, alone=from_shell)
    return bool(due)


def _check_results(workspace: Workspace, stage: Stage) -> Iterator[dg.AssetCheckResult]:
    step = stage.step
    if not step.in_dvc:
        yield _gate_result(workspace)
    for name in (*step.checks, *step.warnings):
        result = workspace.read(Summary, stage.name, stage.item).checks[name]
        severity = dg.AssetCheckSeverity.ERROR if name in step.checks else dg.AssetCheckSeverity.WARN
        yield dg.AssetCheckResult(
            check_name=name, severity=severity, passed=result.passed, description=result.description
        )


def _gate_result(workspace: Workspace) -> dg.AssetCheckResult:
    """A rejection is a warning: the run did its work, and the champion stays."""
    passed = candidate_version(workspace) is not None
    return dg.AssetCheckResult(
        check_name=_GATE, severity=dg.AssetCheckSeverity.WARN, passed=passed, description=outcome(workspace)
    )
