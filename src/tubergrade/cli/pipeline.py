"""The commands that build and show a workspace."""

import shlex
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace import adding, champion
from tubergrade.workspace.create import create
from tubergrade.workspace.dvc.repository import restore_models
from tubergrade.workspace.graph import PROMOTE, STEPS, STUDY, Graph, Stage
from tubergrade.workspace.mlflow.registering import catch_up, publish_all
from tubergrade.workspace.outputs import TABLE
from tubergrade.workspace.params import PARAMS, edit_params, parse_assignment
from tubergrade.workspace.staleness import stale_stages
from tubergrade.workspace.workspace import Workspace

REJECTED = 3  # as an exit status; 1 is a failure, and 2 a wrong argument


def init(place: Path, folder: Path, profile: str) -> None:
    root = create(folder, profile).root
    print(f"Made {root} with the {profile} profile. Next: tubergrade -C {shlex.quote(str(folder))} add PHOTOS")


def add(place: Path, source: Path, batch: str | None = None, encoding: str | None = None) -> None:
    workspace = Workspace.find(place)
    batch = adding.add(workspace, source, batch, encoding)
    names = workspace.params().convert
    print(f"Added data/raw/{batch}.")
    print(f"Classes: {', '.join(names.classes) or 'none yet'}. Defects: {', '.join(names.defects) or 'none'}.")


def run(place: Path, step: str = PROMOTE, changes: Sequence[str] = (), from_champion: bool = False) -> None:
    workspace = Workspace.find(place)
    with workspace.locked():
        if changes:
            edit_params(workspace.root / PARAMS, dict(map(parse_assignment, changes)))
        before = champion.history(workspace)
        if not (wanted := bring_up_to_date(workspace, step, from_champion)):
            if step == PROMOTE:
                catch_up(workspace)
            return print("Everything is up to date." if step == PROMOTE else f"{step} is up to date.")
    if Stage("compare") in wanted:
        print(f"\n{(workspace.folder('compare') / TABLE).read_text('utf-8')}")
    judged = champion.history(workspace).get("gate") != before.get("gate")
    print(champion.outcome(workspace, judged) if step == PROMOTE else f"{step} is up to date.")


def bring_up_to_date(workspace: Workspace, step: str, from_champion: bool = False) -> set[Stage]:
    """With the lock in hand. Returns the step's stages and all that they need, or nothing if none was stale."""
    if not workspace.batches():
        raise TubergradeError("there are no photos yet; add some with `tubergrade add FOLDER`")
    _, graph = workspace.sync()
    wanted = graph.upstream(_stages_named(step, graph))
    adding.take_in(workspace)
    stale = stale_stages(workspace, graph)
    if wanted.isdisjoint(stale):
        return set()
    if from_champion:
        _start_from_champion(workspace, wanted.intersection(stale))
        stale = stale_stages(workspace, graph)
    from tubergrade.pipelines.launch import materialize

    materialize(workspace, graph, wanted, stale)
    return wanted


def status(place: Path) -> None:
    workspace = Workspace.find(place)
    if workspace.busy():
        return print("A run is in progress.")
    with workspace.locked():
        _, graph = workspace.sync()
        stale = stale_stages(workspace, graph)
    width = max(len(str(stage)) for stage in graph.stages)
    for stage in graph.stages:
        print(f"{stage!s:{width}}  {f'stale: {stale[stage]}' if stage in stale else 'up to date'}")
    print(
        f"\n{champion.outcome(workspace)}"
        if workspace.batches()
        else "\nThere are no photos yet: `tubergrade add FOLDER`."
    )


def compare(place: Path) -> None:
    workspace = Workspace.find(place)
    table = workspace.folder("compare") / TABLE
    if not table.exists():
        raise TubergradeError("nothing has been compared yet; train with `tubergrade run`")
    print(table.read_text("utf-8"))
    if workspace.busy() or _is_stale(workspace, Stage("compare")):
        print("This table is stale; `tubergrade run` brings it up to date.", file=sys.stderr)


def promote(place: Path, version: int | None, force: bool) -> int:
    from tubergrade.workspace import promoting

    workspace, passed = Workspace.find(place), True
    with workspace.locked():
        before = champion.history(workspace)
        restore_models(workspace)
        if version is not None:
            champion.choose(workspace, version)
        else:
            _require_comparison(workspace)
            passed = promoting.promote(workspace, force)
        publish_all(workspace, insist=passed)
    print(champion.outcome(workspace, not passed or champion.history(workspace).get("gate") != before.get("gate")))
    return 0 if passed else REJECTED


def ui(place: Path, dagster_port: int, mlflow_port: int) -> None:
    from tubergrade.workspace.ui import serve

    serve(Workspace.find(place), dagster_port, mlflow_port)


def _stages_named(name: str, graph: Graph) -> list[Stage]:
    stages = graph.of(name) if name in STEPS else [stage for stage in graph.stages if name == str(stage)]
    if name == STUDY and not stages:
        raise TubergradeError("no study has been started; start one with `tubergrade study NAME`")
    if not stages:
        raise TubergradeError(f"no step is called '{name}'; the steps are {', '.join(STEPS)}")
    return stages


def _require_comparison(workspace: Workspace) -> None:
    """Bring `compare` up to date if nothing before it is stale, as after a change of the rules."""
    _, graph = workspace.sync()
    stale = graph.upstream([Stage("compare")]).intersection(stale_stages(workspace, graph))
    if stale == {Stage("compare")}:
        bring_up_to_date(workspace, "compare")
    elif stale:
        raise TubergradeError("the comparison is stale; `tubergrade run` brings it up to date, and promotes the best")


def _is_stale(workspace: Workspace, stage: Stage) -> bool:
    return stage in stale_stages(workspace, workspace.sync()[1])


def _start_from_champion(workspace: Workspace, stale: Collection[Stage]) -> None:
    """By its number, so that the run can be repeated, and does not go stale when the champion changes."""
    record = champion.history(workspace)
    if record["champion"] and not (champion.champion_folder(workspace) / "weights").exists():
        raise TubergradeError(
            f"version {record['champion']} kept no weights to start from; run without --from-champion"
        )
    entry = record["versions"].get(str(record["champion"]), {})
    stages = [Stage(f"train_{kind}", entry.get(kind, "")) for kind in ("detector", "segmenter")]
    changes = {f"{stage.name}.{stage.item}.start_from": record["champion"] for stage in stages if stage in stale}
    edit_params(workspace.root / PARAMS, changes)
    workspace.sync()
