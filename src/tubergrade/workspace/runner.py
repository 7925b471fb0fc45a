"""Run one stage, as DVC asks: build it aside, make sure that nothing changed meanwhile, then move it into place."""

import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file, hash_value, write_json
from tubergrade.core.parallel import each
from tubergrade.workspace.checks import require_checks
from tubergrade.workspace.context import StepContext
from tubergrade.workspace.durations import note_duration
from tubergrade.workspace.dvc.dvcfile import DVC_FILE
from tubergrade.workspace.outputs import MANIFEST, METRICS
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import FilterSummary, Summary
from tubergrade.workspace.workspace import Workspace


@dataclass(frozen=True)
class _State:
    """All that a stage's output depends on, as two hashes."""

    code_and_params: str
    inputs: str


def run_stage(pipeline: Pipeline, stage: Stage) -> Summary:
    workspace, start = pipeline.workspace, time.time()
    pipeline.write_code_versions()
    _require_inputs(pipeline, stage)
    before = _state(pipeline, stage)
    context = _context(pipeline, stage, before)
    settings = pipeline.settings(stage)
    try:
        summary = stage.step.run(context) if settings is None else stage.step.run(context, settings)
    finally:
        shutil.rmtree(context.scratch, ignore_errors=True)
    _require_as_declared(stage, summary, context.out)
    _write_manifest(context, summary)

    # DVC hashes the inputs after this, and would record the old result under the new ones.
    now = pipeline.reread()
    if stage not in now.graph.stages or _state(now, now.graph.stage(stage.name, stage.item)) != before:
        raise TubergradeError(f"the params or inputs of {stage} changed while it ran; run it again")
    final = workspace.folder(stage.name, stage.item)
    shutil.rmtree(final, ignore_errors=True)
    final.parent.mkdir(parents=True, exist_ok=True)
    context.out.rename(final)
    note_duration(workspace, stage, start)
    return summary


def _require_inputs(pipeline: Pipeline, stage: Stage) -> None:
    workspace = pipeline.workspace
    if not pipeline.graph.items["batch"]:
        raise TubergradeError("there are no photos yet; add some with `tubergrade add FOLDER`")
    planned = (workspace.root / DVC_FILE).read_text("utf-8")
    for source in pipeline.graph.inputs(stage):
        pools_batches = source.step.each == "batch" and stage.step.each is None
        if pools_batches and f"data/{source.name}/{source.item}/" not in planned:
            raise TubergradeError(f"{DVC_FILE} lacks {source}; `tubergrade run` brings it up to date")
        if workspace.version(source.name, source.item) is None:
            raise TubergradeError(f"{stage} needs {source}, which has not run; use `tubergrade run {stage.name}`")
    require_checks(workspace, pipeline.graph.inputs(stage))


def _require_as_declared(stage: Stage, summary: object, out: Path) -> None:
    if not isinstance(summary, Summary):
        raise TubergradeError(f"the step {stage.name} must return a Summary, as in `return Summary(photos=12)`")
    if isinstance(summary, FilterSummary) and "split" not in (step.name for step in stage.step.feeds):
        raise TubergradeError(f"{stage.name} leaves photos out, which only split can do; give it feeds=[split]")
    if stage.step.has_metrics and not (out / METRICS).exists():
        raise TubergradeError(f"{stage.name} has metrics, so it must write context.out / '{METRICS}'")
    declared = {*stage.step.checks, *stage.step.warnings}
    if declared != summary.checks.keys():
        raise TubergradeError(
            f"{stage.name} declares the checks {sorted(declared)}, and gives {sorted(summary.checks)}"
        )


def _state(pipeline: Pipeline, stage: Stage) -> _State:
    workspace, settings = pipeline.workspace, pipeline.settings(stage)
    inputs = {str(source): workspace.version(source.name, source.item) for source in pipeline.graph.inputs(stage)}
    return _State(
        code_and_params=hash_value([settings and settings.model_dump(mode="json"), pipeline.code_version(stage)]),
        inputs=hash_value(inputs or workspace.raw_state(stage.item)),
    )


def _context(pipeline: Pipeline, stage: Stage, state: _State) -> StepContext:
    workspace = pipeline.workspace
    start = pipeline.start_of(stage)
    if start and not start.exists():
        raise TubergradeError(f"{start} is missing; `dvc pull` it, or remove {stage.key}.start_from")
    return StepContext(
        root=workspace.root,
        stage=stage,
        out=_emptied(staging_of(workspace, stage)),
        scratch=_emptied(workspace.scratch / "working" / str(stage)),
        cache=_only_folder(workspace.scratch / "cache" / str(stage) / state.code_and_params),
        items=pipeline.graph.items,
        inputs=pipeline.graph.inputs(stage),
        inputs_hash=hash_value([state.code_and_params, state.inputs]),
        start=start,
        ancestors=pipeline.params.ancestors,
    )


def staging_of(workspace: Workspace, stage: Stage) -> Path:
    """Give the folder that a stage is built in. It stays there if the stage fails."""
    return workspace.scratch / "staging" / str(stage)


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _only_folder(folder: Path) -> Path:
    """Make the folder, and throw away what was kept beside it for other code or params."""
    folder.mkdir(parents=True, exist_ok=True)
    for other in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(other)
    return folder


def _write_manifest(context: StepContext, summary: Summary) -> None:
    written = []
    # With strings, since paths would take most of the time.
    for parent, _, names in os.walk(context.out):
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(context.out).parts)
        written += [prefix + name for name in names]
    unknown = [name for name in written if name not in context.hashes]
    context.hashes.update(zip(unknown, each(hash_file, [context.out / name for name in unknown]), strict=True))
    files = {name: context.hashes[name] for name in sorted(written)}
    figures = summary.model_dump(mode="json", fallback=_plain)
    write_json(context.out / MANIFEST, {"summary": figures, "files": files})


def _plain(figure: Any) -> Any:
    """A NumPy number or array, as JSON can hold it."""
    return figure.tolist() if hasattr(figure, "tolist") else str(figure)
