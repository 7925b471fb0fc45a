"""The commands that build and show a workspace."""

import shlex
import sys
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace import adding
from tubergrade.workspace.champion import History, champion_folder, choose, outcome
from tubergrade.workspace.checks import failures, require_checks
from tubergrade.workspace.create import create, repository_around
from tubergrade.workspace.dvc.repository import restore_models
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.mlflow.publishing import publish
from tubergrade.workspace.mlflow.registering import is_behind, publish_champion
from tubergrade.workspace.outputs import TABLE
from tubergrade.workspace.params import PARAMS, edit_params, parse_assignment
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.staleness import stale_stages
from tubergrade.workspace.step import VARIANTS, Stage
from tubergrade.workspace.workspace import Workspace

REJECTED = 3  # as an exit status; 1 is a failure, and 2 a wrong argument


def init(place: Path, folder: Path, profile: str) -> None:
    outer = repository_around(folder)
    root = create(folder, profile).root
    if outer:
        print(f"Note: this is a git repository of its own, inside {outer}. Ignore it there, or make it a submodule.")
    print(f"Made {root} with the {profile} profile. Next: tubergrade -C {shlex.quote(str(folder))} add PHOTOS")


def add(place: Path, source: Path, batch: str | None = None, encoding: str | None = None) -> None:
    workspace = Workspace.find(place)
    batch = adding.add(workspace, source, batch, encoding)
    names = workspace.params().convert
    print(f"Added data/raw/{batch}.")
    print(f"Classes: {', '.join(names.classes) or 'none yet'}. Defects: {', '.join(names.defects) or 'none'}.")


def run(place: Path, step: str | None = None, changes: Sequence[str] = (), from_champion: bool = False) -> None:
    """Bring a step up to date, or by default all but the studies."""
    workspace = Workspace.find(place)
    with workspace.locked():
        if changes:
            edit_params(workspace.root / PARAMS, dict(map(parse_assignment, changes)))
        verdict_before = History.read(workspace).gate
        pipeline = Pipeline.synced(workspace)
        graph = pipeline.graph
        wanted = graph.upstream(_stages_named(step, graph))
        promotes = graph.stage("promote") in wanted
        if not bring_up_to_date(pipeline, wanted, from_champion):
            if promotes and is_behind(workspace):
                publish(workspace, graph.stage("promote"))
            return print("Everything is up to date." if promotes else f"{step} is up to date.")
    if graph.stage("compare") in wanted:
        print(f"\n{(workspace.folder('compare') / TABLE).read_text('utf-8')}")
    if promotes:
        print(outcome(workspace, with_verdict=History.read(workspace).gate != verdict_before))
    else:
        print(f"{step} is up to date.")


def bring_up_to_date(pipeline: Pipeline, stages: Collection[Stage], from_champion: bool = False) -> bool:
    """Build these stages and all that they need, with the lock in hand. Returns whether any was stale."""
    workspace, wanted = pipeline.workspace, pipeline.graph.upstream(stages)
    if misnamed := workspace.misnamed_batches():
        raise TubergradeError(f"{' '.join(misnamed)} Rename it, or move it away")
    if not workspace.batches():
        raise TubergradeError("there are no photos yet; add some with `tubergrade add FOLDER`")
    if adding.take_in(workspace):
        pipeline = Pipeline.synced(workspace)
    stale = stale_stages(pipeline)
    if wanted.isdisjoint(stale):
        require_checks(workspace, sorted(wanted, key=str))
        return False
    if from_champion:
        _start_from_champion(pipeline, wanted.intersection(stale))
        pipeline = Pipeline.synced(workspace)
        stale = stale_stages(pipeline)
    from tubergrade.pipelines.launch import materialize

    materialize(pipeline, wanted, stale)
    require_checks(workspace, sorted(wanted, key=str))
    return True


def status(place: Path) -> None:
    workspace = Workspace.find(place)
    if workspace.busy():
        return print("A run is in progress.")
    with workspace.locked():
        pipeline = Pipeline.synced(workspace)
        stale = stale_stages(pipeline)
    width = max(len(str(stage)) for stage in pipeline.graph.stages)
    for stage in pipeline.graph.stages:
        state = f"stale: {stale[stage]}" if stage in stale else next(failures(workspace, stage), "up to date")
        print(f"{stage!s:{width}}  {state}")
    print("", *workspace.misnamed_batches(), sep="\n")
    print(outcome(workspace) if workspace.batches() else "There are no photos yet: `tubergrade add FOLDER`.")


def compare(place: Path) -> None:
    workspace = Workspace.find(place)
    table = workspace.folder("compare") / TABLE
    if not table.exists():
        raise TubergradeError("nothing has been compared yet; train with `tubergrade run`")
    print(table.read_text("utf-8"))
    if workspace.busy() or _stale_up_to_compare(Pipeline.synced(workspace)):
        print("This table is stale; `tubergrade run` brings it up to date.", file=sys.stderr)


def promote(place: Path, version: int | None, force: bool) -> int:
    from tubergrade.workspace.promoting import promote_candidate

    workspace, passed = Workspace.find(place), True
    with workspace.locked():
        verdict_before = History.read(workspace).gate
        pipeline = Pipeline.synced(workspace)
        restore_models(workspace)
        if version is None:
            _require_comparison(pipeline)
            passed = promote_candidate(workspace, force)
        else:
            choose(workspace, version)
        publish(workspace, pipeline.graph.stage("promote"), partial(publish_champion, insist=passed))
    print(outcome(workspace, with_verdict=not passed or History.read(workspace).gate != verdict_before))
    return 0 if passed else REJECTED


def ui(place: Path, dagster_port: int, mlflow_port: int) -> None:
    from tubergrade.workspace.ui import serve

    serve(Workspace.find(place), dagster_port, mlflow_port)


def _stages_named(name: str | None, graph: Graph) -> list[Stage]:
    if name is None:
        return [stage for stage in graph.stages if not stage.in_study]
    stages = graph.named(name)
    if not stages and name not in graph.steps:
        raise TubergradeError(f"no step is called '{name}'; the steps are {', '.join(graph.steps)}")
    if not stages and graph.steps[name].each == "study":
        raise TubergradeError("no study has been started; start one with `tubergrade study NAME`")
    return stages


def _stale_up_to_compare(pipeline: Pipeline) -> set[Stage]:
    return pipeline.graph.upstream(pipeline.graph.of("compare")).intersection(stale_stages(pipeline))


def _require_comparison(pipeline: Pipeline) -> None:
    """Bring `compare` up to date if nothing before it is stale, as after a change of the rules."""
    stale = _stale_up_to_compare(pipeline)
    if stale == set(pipeline.graph.of("compare")):
        bring_up_to_date(pipeline, stale)
    elif stale:
        raise TubergradeError("the comparison is stale; `tubergrade run` brings it up to date, and promotes the best")


def _start_from_champion(pipeline: Pipeline, stale: Collection[Stage]) -> None:
    """Name the champion by its number, so that the run can be repeated and a later promotion makes nothing stale."""
    workspace = pipeline.workspace
    history = History.read(workspace)
    if history.current is None:
        return
    if not (champion_folder(workspace) / "weights").exists():
        raise TubergradeError(f"version {history.champion} kept no weights to start from; run without --from-champion")
    trainings = [pipeline.graph.stage(step, getattr(history.current, kind)) for kind, step in VARIANTS.items()]
    changes = {f"{stage.key}.start_from": history.champion for stage in trainings if stage in stale}
    edit_params(workspace.root / PARAMS, changes)
