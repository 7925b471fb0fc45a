"""What was built for a batch that has since been dropped."""

import shutil

from tubergrade.workspace.outputs import MANIFEST
from tubergrade.workspace.pipeline import Pipeline


def remove_leftovers(pipeline: Pipeline) -> None:
    """Delete each dropped batch's outputs and caches. DVC's cache keeps its copies until `dvc gc`."""
    workspace, graph = pipeline.workspace, pipeline.graph
    per_batch = [name for name, step in graph.steps.items() if step.each == "batch"]
    built = {path.parent.name for name in per_batch for path in workspace.folder(name).glob(f"*/{MANIFEST}")}
    for dropped in built.difference(graph.items["batch"]):
        for name in per_batch:
            cache = workspace.scratch / "cache" / str(graph.stage(name, dropped))
            for folder in (cache, workspace.folder(name, dropped)):
                shutil.rmtree(folder, ignore_errors=True)
