"""`dvc.yaml`, made from the table of steps."""

import json
from pathlib import Path
from typing import Any

from tubergrade.core.names import STUDIED
from tubergrade.workspace.code import CODE
from tubergrade.workspace.graph import BATCH, DETECTOR, PROMOTE, SEGMENTER, STEPS, STUDY, Graph, Stage, Step
from tubergrade.workspace.outputs import CURVE, LEDGER, MANIFEST, METRICS, Outputs

DVC_FILE, STUDIES_FILE = "dvc.yaml", "studies/dvc.yaml"
_CURVES = {DETECTOR: ("train_loss", "val_loss", "val_mAP50"), SEGMENTER: ("train_loss", "val_loss", "val_outline_IoU")}


def describe(graph: Graph) -> dict[str, Any]:
    scored = [*graph.of("evaluate_detector"), *graph.of("evaluate_segmenter"), Stage("compare")]
    return {
        "stages": {name: _stages(step, graph) for name, step in STEPS.items() if name not in (PROMOTE, STUDY)},
        "metrics": [f"{_folder(stage)}/{METRICS}" for stage in scored],
        "plots": [
            {f"{name}/{column}": {"x": "epoch", "y": {f"{_folder(s)}/{CURVE}": column for s in graph.of(name)}}}
            for name, columns in _CURVES.items()
            for column in columns
        ],
    }


def describe_studies(graph: Graph) -> dict[str, Any]:
    """A pipeline of their own, so that a plain `dvc repro` runs none of them."""
    stages = {_name(stage): {"wdir": "..", **_body(stage, graph)} for stage in graph.stages if stage.in_study}
    return {"stages": stages}


def address(stage: Stage) -> str:
    """What DVC calls it."""
    return f"{STUDIES_FILE}:{_name(stage)}" if stage.in_study else str(stage)


def _name(stage: Stage) -> str:
    return f"{stage.name}-{stage.item.replace(STUDIED, '-')}"


def _stages(step: Step, graph: Graph) -> dict[str, Any]:
    if step.each is None:
        return _body(Stage(step.name), graph)
    # Variants come from params.yaml itself, so that `dvc exp run` can add one.
    each, item = (graph.items[BATCH], "${item}") if step.each == BATCH else (f"${{{step.each}}}", "${key}")
    return {"foreach": each, "do": _body(Stage(step.name, item), graph)}


def _body(stage: Stage, graph: Graph) -> dict[str, Any]:
    step = stage.step
    key = f"{step.name}.{stage.item}" if step.name == step.each else step.name
    # The name of a study's training is the hash of its params.
    params: list[Any] = [key] if step.has_params and STUDIED not in stage.item else []
    # What reads all variants depends on their folder, so that `dvc exp run` can add one.
    pooled = [name for name in step.inputs if STEPS[name].each in (DETECTOR, SEGMENTER) and not step.each]
    params += [STEPS[name].each for name in pooled]
    params += graph.rule_keys if step.reads_rules else []
    deps = [f"{_folder(source)}/{MANIFEST}" for source in graph.inputs(stage) if source.name not in pooled]
    out = {_folder(stage): {"persist": True}} if step.reuses_output else _folder(stage)
    return {
        "desc": step.about,
        "cmd": f"tubergrade step {stage}",
        "deps": [*deps, *(f"data/{name}" for name in pooled)] if step.inputs else [f"data/raw/{stage.item}"],
        "params": [*params, {CODE: [key]}],
        "outs": [out, *([{LEDGER: {"cache": False, "persist": True}}] if step.name == "split" else [])],
    }


def _folder(stage: Stage) -> str:
    return Outputs(Path()).folder(stage.name, stage.item).as_posix()


def as_yaml(value: Any, indent: str = "") -> str:
    """Mappings as blocks and the rest as JSON, which is YAML too."""
    if isinstance(value, dict) and value:
        lines = (f"\n{indent}{key}:{as_yaml(inner, indent + '  ')}" for key, inner in value.items())
        return "".join(lines)
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}- {json.dumps(inner, ensure_ascii=False)}" for inner in value)
    return f" {json.dumps(value, ensure_ascii=False)}"
