"""The audit of a dataset whose preparation has stopped, which is when its owner needs one most."""

import shutil
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from tubergrade.workspace.checks import failures
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.runner import staging_of
from tubergrade.workspace.step import Stage

if TYPE_CHECKING:
    from tubergrade.core.images import Array
    from tubergrade.datasets.findings import BatchFacts


def audit_if_stopped(pipeline: Pipeline, ran: Iterable[Stage], errors: Mapping[Stage, str]) -> None:
    """Replace the audit with one of what there is, if a stage before it failed or failed a check.

    The page has no manifest, so the audit step is stale and writes its own once the fault is mended.
    """
    workspace, graph = pipeline.workspace, pipeline.graph
    audit = graph.stage("audit")
    troubles = []
    # A failed check stops whichever stage comes next, and that may be none that the audit reads.
    involved = {*ran, *(source for stage in errors for source in graph.inputs(stage))}
    for stage in sorted(graph.upstream([audit]) & involved - {audit}, key=str):
        if stage in errors:
            troubles.append(errors[stage])
        elif stage.step.checks and workspace.version(stage.name, stage.item):
            troubles += [f"{stage} {failure}" for failure in failures(workspace, stage)]
    if troubles:
        _write(pipeline, list(dict.fromkeys(troubles)))


def _write(pipeline: Pipeline, troubles: list[str]) -> None:
    from tubergrade.datasets.audit import AUDIT, write_audit
    from tubergrade.datasets.drift import drifts
    from tubergrade.datasets.groups import copies_of
    from tubergrade.datasets.ingest import read_thumbnails

    workspace = pipeline.workspace
    shutil.rmtree(workspace.folder("audit"), ignore_errors=True)
    batches = [facts for name in workspace.batches() if (facts := _facts(pipeline, name))]
    samples = [sample for batch in batches for sample in batch.samples]
    thumbnails: dict[str, Array] = {}
    for batch in batches:
        thumbnails |= read_thumbnails(workspace.folder("ingest", batch.name))
    copies = copies_of([sample for sample in samples if sample.pixels in thumbnails], thumbnails)
    labels = sorted({tuber.label for sample in samples for tuber in sample.tubers})
    classes = list(dict.fromkeys([*pipeline.params.convert.classes, *labels]))
    warnings = list(drifts(batches, {sample.name for sample in samples}))
    page = workspace.folder("audit") / AUDIT
    write_audit(page, batches, classes, copies, troubles=troubles, warnings=warnings)
    print(f"{page.relative_to(workspace.root)} shows what is wrong.", file=sys.stderr)


def _facts(pipeline: Pipeline, batch: str) -> BatchFacts | None:
    from tubergrade.datasets.convert import PROBLEMS
    from tubergrade.datasets.findings import read_batch

    workspace = pipeline.workspace
    if workspace.version("ingest", batch):
        for converted in (
            staging_of(workspace, pipeline.graph.stage("convert", batch)),
            workspace.folder("convert", batch),
        ):
            if (converted / PROBLEMS).exists():
                return read_batch(workspace.folder("raw", batch), workspace.folder("ingest", batch), converted)
    return None
