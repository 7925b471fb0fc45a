"""What a run would do. `dvc.lock` is the only authority on the stages."""

from tubergrade.workspace.champion import awaits_gate
from tubergrade.workspace.dvc.repository import changes
from tubergrade.workspace.graph import PROMOTE, Graph, Stage
from tubergrade.workspace.workspace import Workspace


def stale_stages(workspace: Workspace, graph: Graph) -> dict[Stage, str]:
    """In running order, with the reason. One that only follows another is skipped if that one's output is the same."""
    reasons = changes(workspace, graph)
    if Stage("compare") not in graph.downstream(reasons) and awaits_gate(workspace):
        reasons[Stage(PROMOTE)] = "the best model has not been held against the champion"
    stale = graph.downstream(reasons)
    return {stage: reasons.get(stage, "follows a stale stage") for stage in graph.stages if stage in stale}
