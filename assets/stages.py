"""One asset for each step, or for each of its variants. An asset asks DVC to do the work, and shows the result."""

import json
from collections.abc import Iterator, Mapping, Sequence

import dagster as dg

from tubergrade.assets.keys import BATCHES, key_of
from tubergrade.assets.metadata import metadata_of
from tubergrade.assets.versions import STATE, Versions
from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.adding import take_in
from tubergrade.workspace.champion import awaits_gate
from tubergrade.workspace.dvc.repository import has_changed, reproduce, restore_models
from tubergrade.workspace.graph import BATCH, PROMOTE, STEPS, Graph, Stage
from tubergrade.workspace.staleness import stale_stages
from tubergrade.workspace.workspace import Workspace

RECORD_ONLY = "tubergrade/record_only"  # a run with this tag builds nothing
FROM_SHELL = {"tubergrade/from_shell": "true"}  # such a run holds the workspace's lock for as long as it lives
STUDIES = "studies"  # a group of assets


def build_assets(workspace: Workspace, graph: Graph) -> Sequence[dg.AssetsDefinition]:
    versions = Versions(workspace, graph)
    stages = [Stage(name) for name, step in STEPS.items() if step.each == BATCH]
    stages += [stage for stage in graph.stages if stage.step.each != BATCH]
    return [_asset(workspace, graph, stage, versions.code(stage)) for stage in stages]


def _asset(workspace: Workspace, graph: Graph, stage: Stage, code_version: str) -> dg.AssetsDefinition:
    step, key = stage.step, key_of(stage)
    per_batch = [Stage(name) for name in step.inputs if STEPS[name].each == BATCH]
    is_data = step.each == BATCH or step.name in ("split", "augment", "audit")

    @dg.asset(
        key=key,
        description=step.about,
        deps={key_of(source) for source in [*per_batch, *graph.inputs(stage)]},
        group_name=STUDIES if stage.in_study else "data" if is_data else "models",
        partitions_def=BATCHES if step.each == BATCH else None,
        code_version=code_version,
        check_specs=[dg.AssetCheckSpec(name, asset=key, blocking=blocking) for name, blocking in step.checks.items()],
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        own = Stage(step.name, context.partition_key) if step.each == BATCH else stage
        try:
            with workspace.locked():
                yield _materialize(workspace, own, context.instance, context.run.tags)
        except (TubergradeError, OSError) as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    return asset


def _materialize(
    workspace: Workspace, stage: Stage, instance: dg.DagsterInstance, tags: Mapping[str, str]
) -> dg.MaterializeResult[None]:
    _, graph = workspace.sync()
    if stage not in graph.stages:
        raise TubergradeError(f"{stage} is no longer in this workspace; reload Dagster's definitions")
    staged = Stage("compare") if stage.name == PROMOTE else stage
    # A shell's run has just made sure of the stages before this one, and asking again would list every photo.
    if from_shell := FROM_SHELL.keys() <= tags.keys():
        due = has_changed(workspace, staged)
    else:
        stale = stale_stages(workspace, graph)
        if RECORD_ONLY in tags and stage in stale:
            raise TubergradeError(f"{stage} became stale before it was recorded; materialize it")
        due = staged in stale
    if due:
        take_in(workspace)
        reproduce(workspace, staged, alone=from_shell)
    if stage.name == PROMOTE:
        restore_models(workspace)
        if awaits_gate(workspace):
            from tubergrade.workspace.promoting import promote

            promote(workspace)

    versions = Versions(workspace, graph)
    checks = workspace.summary(stage.name, stage.item)["checks"] if stage.step.checks else {}
    severity = {True: dg.AssetCheckSeverity.ERROR, False: dg.AssetCheckSeverity.WARN}
    return dg.MaterializeResult(
        data_version=dg.DataVersion(str(versions.data(stage))),
        metadata={**metadata_of(workspace, stage), STATE: json.dumps(versions.to_record(stage, instance))},
        check_results=[
            dg.AssetCheckResult(check_name=name, severity=severity[stage.step.checks[name]], **result)
            for name, result in checks.items()
        ],
    )
