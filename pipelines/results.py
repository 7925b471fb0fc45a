"""What Dagster records of a stage that is up to date."""

import json
from collections.abc import Iterator

import dagster as dg

from tubergrade.pipelines.metadata import metadata_of
from tubergrade.pipelines.versions import STATE, Versions
from tubergrade.workspace.champion import candidate_version, outcome
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import Summary
from tubergrade.workspace.workspace import Workspace

GATE = "passed_the_gate"


def result_of(
    workspace: Workspace, stage: Stage, versions: Versions, instance: dg.DagsterInstance
) -> dg.MaterializeResult[None]:
    """Gather its output's hash, its figures and its checks."""
    return dg.MaterializeResult(
        data_version=dg.DataVersion(str(versions.data(stage))),
        metadata={**metadata_of(workspace, stage), STATE: json.dumps(versions.to_record(stage, instance))},
        check_results=list(_check_results(workspace, stage)),
    )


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
        check_name=GATE, severity=dg.AssetCheckSeverity.WARN, passed=passed, description=outcome(workspace)
    )
