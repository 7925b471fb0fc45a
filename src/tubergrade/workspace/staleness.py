"""What a run would do. `dvc.lock` is the only authority on the stages."""

from tubergrade.workspace.champion import awaits_gate
from tubergrade.workspace.dvc.repository import Staleness, changed_models, changed_stages, dvc_status
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.step import Stage


def stale_stages(pipeline: Pipeline) -> dict[Stage, Staleness]:
    """List them in running order. One that only follows another is skipped if that one's output stays the same."""
    workspace, graph = pipeline.workspace, pipeline.graph
    status = dvc_status(workspace)
    causes = changed_stages(workspace, graph, status)
    promote = graph.stage("promote")
    if promote not in graph.downstream(causes) and awaits_gate(workspace):
        causes[promote] = Staleness(note="the best model has not been held against the champion")
    elif models := changed_models(status):
        causes[promote] = Staleness(changed=models)
    stale = graph.downstream(causes)
    follows = Staleness(note="follows a stale stage")
    return {stage: causes.get(stage, follows) for stage in graph.stages if stage in stale}
