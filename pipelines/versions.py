"""The versions by which Dagster shows what is stale, and whether its record is behind the workspace."""

import json
from functools import cached_property

import dagster as dg

from tubergrade.core.files import hash_value
from tubergrade.pipelines.keys import key_of, partition_of
from tubergrade.workspace.champion import History
from tubergrade.workspace.mlflow.address import embedded_port
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.step import Stage

STATE = "versions"  # in a materialization's metadata


class Versions:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._workspace, self._graph = pipeline, pipeline.workspace, pipeline.graph

    @cached_property
    def _raw(self) -> str:
        return self._workspace.raw_state()

    def code(self, stage: Stage) -> str:
        """Hash all that DVC watches but the upstream outputs: the code, the params, and any raw files."""
        if not stage.step.in_dvc:
            return hash_value(self._pipeline.params.promote.model_dump())[:16]
        settings = self._pipeline.settings(stage)
        parts = [self._pipeline.code_version(stage), settings and settings.model_dump(mode="json")]
        if not stage.step.deps:
            parts.append(self._raw)
        return hash_value(parts)[:16]

    def data(self, stage: Stage) -> str | None:
        if not stage.step.in_dvc:
            return str(History.read(self._workspace).champion)
        return self._workspace.version(stage.name, stage.item)

    def to_record(self, stage: Stage, instance: dg.DagsterInstance) -> dict[str, str | None]:
        """With the inputs as Dagster last saw them, since that is what it compares them with later."""
        return self._state(stage, [recorded(source, instance).get("data") for source in self._graph.inputs(stage)])

    def behind(self, instance: dg.DagsterInstance) -> set[Stage]:
        """The stages whose last materialization is not what the workspace holds, as after `dvc repro` in a shell."""
        now = {
            stage: self._state(stage, list(map(self.data, self._graph.inputs(stage)))) for stage in self._graph.stages
        }
        return {stage for stage, state in now.items() if recorded(stage, instance) != state}

    def _state(self, stage: Stage, inputs: list[str | None]) -> dict[str, str | None]:
        state = {"code": self.code(stage), "data": self.data(stage), "inputs": hash_value(inputs)[:16]}
        if stage.step.publish:
            state["port"] = embedded_port(self._workspace.root)  # so that its link is recorded anew
        return state


def last_materialization(stage: Stage, instance: dg.DagsterInstance) -> dg.EventLogRecord | None:
    partition = partition_of(stage)
    wanted = dg.AssetRecordsFilter(key_of(stage), asset_partitions=[partition] if partition else None)
    return next(iter(instance.fetch_materializations(wanted, limit=1).records), None)


def recorded(stage: Stage, instance: dg.DagsterInstance) -> dict[str, str | None]:
    record = last_materialization(stage, instance)
    if record and record.asset_materialization and STATE in record.asset_materialization.metadata:
        return json.loads(str(record.asset_materialization.metadata[STATE].value))
    return {}
