"""The commands that build and show a workspace."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from tubergrade.errors import TubergradeError
from tubergrade.workflow import adding, champion
from tubergrade.workflow.create import create
from tubergrade.workflow.graph import PROMOTE, STEPS, Graph, Stage
from tubergrade.workflow.outputs import TABLE
from tubergrade.workflow.params import PARAMS, edit_params, parse_assignment
from tubergrade.workflow.registering import catch_up_registry, register_champion
from tubergrade.workflow.staleness import stale_stages
from tubergrade.workflow.workspace import Workspace


def init(place: Path, folder: Path, profile: str) -> None:
    root = create(folder, profile).root
    print(f"Made {root} with the {profile} profile. Next: tubergrade -C {shlex.quote(str(folder))} add PHOTOS")


def add(place: Path, source: Path, batch: str | None = None, encoding: str | None = None) -> None:
    workspace = Workspace.find(place)
    batch = adding.add(workspace, source, batch, encoding)
    names = workspace.params().convert
    print(f"Added data/raw/{batch}.")
    print(f"Classes: {', '.join(names.classes) or 'none yet'}. Defects: {', '.join(names.defects) or 'none'}.")


def run(place: Path, step: str = PROMOTE, changes: Sequence[str] = ()) -> None:
    workspace = Workspace.find(place)
    with workspace.locked():
        if changes:
            edit_params(workspace.root / PARAMS, dict(map(parse_assignment, changes)))
        if not workspace.batches():
            raise TubergradeError("there are no photos yet; add some with `tubergrade add FOLDER`")
        _, graph = workspace.sync()
        wanted = graph.upstream(_stages_named(step, graph))
        adding.take_in(workspace)
        stale = stale_stages(workspace, graph)
        if wanted.isdisjoint(stale):
            if step == PROMOTE:
                catch_up_registry(workspace)
            return print("Everything is up to date." if step == PROMOTE else f"{step} is up to date.")
        from tubergrade.pipelines.launch import materialize

        materialize(workspace, graph, wanted, stale)
    if Stage("compare") in wanted:
        print(f"\n{(workspace.folder('compare') / TABLE).read_text('utf-8')}")
    print(_champion(workspace) if step == PROMOTE else f"{step} is up to date.")


def status(place: Path) -> None:
    workspace = Workspace.find(place)
    if workspace.busy():
        return print("A run is in progress.")
    _, graph = workspace.sync()
    stale = stale_stages(workspace, graph)
    width = max(len(str(stage)) for stage in graph.stages)
    for stage in graph.stages:
        print(f"{stage!s:{width}}  {f'stale: {stale[stage]}' if stage in stale else 'up to date'}")
    print(f"\n{_champion(workspace)}" if workspace.batches() else "\nThere are no photos yet: `tubergrade add FOLDER`.")


def compare(place: Path) -> None:
    workspace = Workspace.find(place)
    table = workspace.folder("compare") / TABLE
    if not table.exists():
        raise TubergradeError("nothing has been compared yet; train with `tubergrade run`")
    print(table.read_text("utf-8"))
    if workspace.busy() or _is_stale(workspace, Stage("compare")):
        print("This table is stale; `tubergrade run` brings it up to date.", file=sys.stderr)


def promote(place: Path, version: int | None) -> None:
    workspace = Workspace.find(place)
    with workspace.locked():
        if version is None and _is_stale(workspace, Stage("compare")):
            raise TubergradeError(
                "the comparison is stale; `tubergrade run` brings it up to date, and promotes the best"
            )
        champion.promote(workspace, version)
        register_champion(workspace)
    print(_champion(workspace))


def ui(place: Path, dagster_port: int, mlflow_port: int) -> None:
    from tubergrade.workflow.ui import serve

    serve(Workspace.find(place), dagster_port, mlflow_port)


def _stages_named(name: str, graph: Graph) -> list[Stage]:
    stages = [stage for stage in graph.stages if name in (stage.name, str(stage))]
    if not stages:
        raise TubergradeError(f"no step is called '{name}'; the steps are {', '.join(STEPS)}")
    return stages


def _is_stale(workspace: Workspace, stage: Stage) -> bool:
    return stage in stale_stages(workspace, workspace.sync()[1])


def _champion(workspace: Workspace) -> str:
    record = champion.history(workspace)
    if record["champion"] is None:
        return "No model has been promoted."
    entry = record["versions"][str(record["champion"])]
    return f"`grade` uses version {record['champion']}: detector {entry['detector']}, segmenter {entry['segmenter']}."
