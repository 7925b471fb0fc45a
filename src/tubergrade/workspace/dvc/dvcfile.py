"""`dvc.yaml`, made from the graph of steps. What a user has added to it stays."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from tubergrade.core.files import write_text
from tubergrade.core.names import STUDIED
from tubergrade.core.yaml_files import read_yaml, read_yaml_to_edit, yaml_text
from tubergrade.workspace.code import CODE
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.outputs import CURVE, MANIFEST, METRICS, Outputs
from tubergrade.workspace.step import VARIANTS, Stage, Step

DVC_FILE, STUDIES_FILE = "dvc.yaml", "studies/dvc.yaml"
COMMAND = "tubergrade step "
_HEADING = f"# tubergrade writes the stages that run `{COMMAND.strip()}`, and leaves all others as they are. Commit it."
ParamsKeys = Callable[[Stage], list[str]]
Document = dict[str, Any]


def write_dvc_files(root: Path, graph: Graph, keys: ParamsKeys) -> None:
    """Write the pipeline, and apart from it the studies, so that a plain `dvc repro` runs none of them."""
    _merge_into(root / DVC_FILE, describe(graph, keys), graph)
    studies = {_name(stage): {"wdir": "..", **_body(stage, graph, keys)} for stage in graph.stages if stage.in_study}
    _merge_into(root / STUDIES_FILE, {"stages": studies}, graph)


def describe(graph: Graph, keys: ParamsKeys) -> Document:
    stages, metrics, plots = {}, [], []
    for name, step in graph.steps.items():
        if step.in_dvc and step.each != "study":
            stages[name] = _stages(step, graph, keys)
        if step.has_metrics:
            metrics += [f"{_folder(stage)}/{METRICS}" for stage in graph.of(name)]
        for column in step.curves:
            lines = {f"{_folder(stage)}/{CURVE}": column for stage in graph.of(name)}
            plots.append({f"{name}/{column}": {"x": "epoch", "y": lines}})
    return {"stages": stages, "metrics": metrics, "plots": plots}


def address(stage: Stage) -> str:
    """Give the name that DVC calls a stage by."""
    return f"{STUDIES_FILE}:{_name(stage)}" if stage.in_study else str(stage)


def _merge_into(path: Path, ours: Document, graph: Graph) -> None:
    before = read_yaml(path) if path.exists() and path.stat().st_size else {}
    if _merged(deepcopy(before), ours, graph) == before:
        return
    # Read again with its comments, which takes several times as long.
    document = _merged(read_yaml_to_edit(path) if before else {}, ours, graph)
    if not document:
        return path.unlink(missing_ok=True)
    lines = [line for line in yaml_text(document).splitlines() if not line.startswith("# Written by tubergrade")]
    write_text(path, "\n".join(dict.fromkeys([_HEADING, lines[0]])) + "\n" + "".join(f"{line}\n" for line in lines[1:]))


def _merged(document: Document, ours: Document, graph: Graph) -> Document:
    """Replace tubergrade's entries in a document, and keep the user's."""
    ours_begin = tuple(f"{top}{name}/" for name in graph.steps for top in ("data/", ""))
    for section, entries in ours.items():
        present = document.get(section) or {}
        if isinstance(entries, dict):
            document[section] = _updated(present, entries)
        else:
            document[section] = entries + [entry for entry in present if not _is_our_entry(entry, ours_begin)]
        if not document[section]:
            del document[section]
    return document


def _updated(present: Document, ours: Document) -> Document:
    """Change only the stages that differ, since a user's comment hangs on the entry above it."""
    for name, stage in list(present.items()):
        if name not in ours and _is_ours(stage):
            del present[name]
    for name, stage in ours.items():
        if present.get(name) != stage:
            present[name] = stage
    return present


def _is_ours(stage: Any) -> bool:
    return isinstance(stage, dict) and str(stage.get("do", stage).get("cmd")).startswith(COMMAND)


def _is_our_entry(entry: Any, ours_begin: tuple[str, ...]) -> bool:
    """A metrics file in a step's output, or a plot that is named after a step."""
    if isinstance(entry, dict):
        return any(name.startswith(ours_begin) and not name.startswith("data/") for name in entry)
    return str(entry).startswith(ours_begin) and str(entry).endswith(f"/{METRICS}")


def _name(stage: Stage) -> str:
    return f"{stage.name}-{stage.item.replace(STUDIED, '-')}"


def _stages(step: Step, graph: Graph, keys: ParamsKeys) -> Document:
    if step.each is None:
        return _body(Stage.of(step), graph, keys)
    if step.each == "batch":
        return {"foreach": list(graph.items["batch"]), "do": _body(Stage.of(step, "${item}"), graph, keys)}
    # Variants come from params.yaml itself, so that `dvc exp run` can add one.
    return {"foreach": f"${{{VARIANTS[step.each]}}}", "do": _body(Stage.of(step, "${key}"), graph, keys)}


def _body(stage: Stage, graph: Graph, keys: ParamsKeys) -> Document:
    step = stage.step
    # What reads all variants depends on their folder, so that `dvc exp run` can add one.
    pooled = {
        source.name: VARIANTS[source.each] for source in graph.needs(step) if source.each in VARIANTS and not step.each
    }
    deps = [f"{_folder(source)}/{MANIFEST}" for source in graph.inputs(stage) if source.name not in pooled]
    deps += [f"data/{name}" for name in pooled]
    if not step.deps:
        deps.append(f"data/raw/{stage.item}")
    outs: list[object] = [{_folder(stage): {"persist": True}} if step.reuses_output else _folder(stage)]
    outs += [{name: {"cache": False, "persist": True}} for name in step.keeps]
    return {
        # DVC would take a `${` in it for a variable.
        "desc": step.description.partition("\n")[0].replace("${", r"\${"),
        "cmd": f"{COMMAND}{stage}",
        "deps": deps,
        "params": [*keys(stage), *dict.fromkeys(pooled.values()), {CODE: [stage.key]}],
        "outs": outs,
    }


def _folder(stage: Stage) -> str:
    return Outputs(Path()).folder(stage.name, stage.item).as_posix()
