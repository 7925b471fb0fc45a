"""Run one stage, as DVC asks: build it aside, make sure that nothing changed meanwhile, then move it into place."""

import os
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file, hash_value, write_json
from tubergrade.core.parallel import each
from tubergrade.workspace.dvc.dvcfile import DVC_FILE
from tubergrade.workspace.graph import DETECTOR, PROMOTE, SEGMENTER, Graph, Stage
from tubergrade.workspace.lineage import require_unseen
from tubergrade.workspace.outputs import MANIFEST, StepContext, Summary
from tubergrade.workspace.workspace import Workspace


def run_stage(workspace: Workspace, stage: Stage) -> Summary:
    planned = (workspace.root / DVC_FILE).read_bytes()
    params = workspace.params()
    graph = workspace.graph(params)
    if stage not in graph.stages or stage.name == PROMOTE:
        raise TubergradeError(f"{stage} is no stage of this workspace; `tubergrade run` brings dvc.yaml up to date")
    workspace.sync_code(params, graph)
    _require_inputs(workspace, graph, stage, planned)
    before = _state(workspace, stage)

    out = workspace.scratch / "staging" / str(stage)
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    start = workspace.start_of(stage, params)
    if start and not start.exists():
        raise TubergradeError(f"{start} is missing; `dvc pull` it, or remove {stage.name}.{stage.item}.start_from")
    if start:
        require_unseen(workspace, workspace.settings(stage, params).start_from)
    items = workspace.batches(), graph.items[DETECTOR], graph.items[SEGMENTER]
    cache, ancestors = _cache(workspace, stage, before[0]), workspace.ancestors(params)
    context = StepContext(workspace.root, stage.item, out, *items, cache, hash_value(before), start, ancestors)
    settings = [workspace.settings(stage, params)] if stage.step.has_params or stage.step.reads_rules else []
    summary = import_module(f"tubergrade.workspace.steps.{stage.name}").run(context, *settings)
    written = sorted(name for parent, _, names in os.walk(out) for name in _within(Path(parent), out, names))
    unknown = [name for name in written if name not in context.hashes]
    context.hashes.update(zip(unknown, each(hash_file, [out / name for name in unknown]), strict=True))
    files = {name: context.hashes[name] for name in written}
    write_json(out / MANIFEST, {"summary": summary, "files": files})

    # DVC hashes the inputs after this, and would record the old result under the new ones.
    if _state(workspace, stage) != before:
        raise TubergradeError(f"the params or inputs of {stage} changed while it ran; run it again")
    final = workspace.folder(stage.name, stage.item)
    shutil.rmtree(final, ignore_errors=True)
    final.parent.mkdir(parents=True, exist_ok=True)
    out.rename(final)
    return summary


def _within(folder: Path, top: Path, names: list[str]) -> list[str]:
    prefix = "".join(f"{part}/" for part in folder.relative_to(top).parts)
    return [prefix + name for name in names]


def _require_inputs(workspace: Workspace, graph: Graph, stage: Stage, planned: bytes) -> None:
    if not workspace.batches():
        raise TubergradeError("there are no photos yet; add some with `tubergrade add FOLDER`")
    for source in graph.inputs(stage):
        if source.name == "convert" and not stage.item and f"data/convert/{source.item}/".encode() not in planned:
            raise TubergradeError(f"{DVC_FILE} lacks the batch '{source.item}'; `tubergrade run` brings it up to date")
        if workspace.version(source.name, source.item) is None:
            raise TubergradeError(f"{stage} needs {source}, which has not run; use `tubergrade run {stage.name}`")
        for name in filter(source.step.checks.get, source.step.checks):
            result = workspace.summary(source.name, source.item)["checks"][name]
            if not result["passed"]:
                raise TubergradeError(f"{source} failed its {name} check: {result['description']}")


def _state(workspace: Workspace, stage: Stage) -> list[Any]:
    params = workspace.params()
    graph = workspace.graph(params)
    if stage not in graph.stages:
        return []
    inputs = {str(source): workspace.version(source.name, source.item) for source in graph.inputs(stage)}
    settings = workspace.settings(stage, params)
    own = hash_value([settings and settings.model_dump(), workspace.code_version(stage, params)])
    return [own, inputs or workspace.raw_state(stage.item)]


def _cache(workspace: Workspace, stage: Stage, version: str) -> Path:
    """What was kept for other code or params is thrown away."""
    (folder := workspace.scratch / "cache" / str(stage) / version).mkdir(parents=True, exist_ok=True)
    for other in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(other)
    return folder
