"""`dvc.yaml`, made from the table of steps."""

import json
from typing import Any

from tubergrade.workflow.code import CODE
from tubergrade.workflow.graph import BATCH, DETECTOR, PROMOTE, SEGMENTER, STEPS, Graph, Stage, Step
from tubergrade.workflow.outputs import CURVE, LEDGER, MANIFEST, METRICS

DVC_FILE = "dvc.yaml"
_CURVES = {DETECTOR: ("train_loss", "val_loss", "val_mAP50"), SEGMENTER: ("train_loss", "val_loss", "val_outline_IoU")}


def describe(graph: Graph) -> dict[str, Any]:
    scored = [*graph.of("evaluate_detector"), *graph.of("evaluate_segmenter"), Stage("compare")]
    return {
        "stages": {name: _stages(step, graph) for name, step in STEPS.items() if name != PROMOTE},
        "metrics": [f"{_folder(stage)}/{METRICS}" for stage in scored],
        "plots": [
            {f"{name}/{column}": {"x": "epoch", "y": {f"{_folder(s)}/{CURVE}": column for s in graph.of(name)}}}
            for name, columns in _CURVES.items()
            for column in columns
        ],
    }


def _stages(step: Step, graph: Graph) -> dict[str, Any]:
    item = "" if step.each is None else "${item}" if step.each == BATCH else "${key}"
    stage = Stage(step.name, item)
    # A variant's own params; variants come from params.yaml itself, so that `dvc exp run` can add one.
    key = f"{step.name}.{item}" if step.name == step.each else step.name
    params: list[Any] = [key] if step.has_params else []
    # For the same reason, what reads all variants depends on their folder.
    pooled = [name for name in step.inputs if STEPS[name].each in (DETECTOR, SEGMENTER) and not step.each]
    params += [STEPS[name].each for name in pooled]
    deps = [f"{_folder(source)}/{MANIFEST}" for source in graph.inputs(stage) if source.name not in pooled]
    out = {_folder(stage): {"persist": True}} if step.reuses_output else _folder(stage)
    body = {
        "desc": step.about,
        "cmd": f"tubergrade step {stage}",
        "deps": [*deps, *(f"data/{name}" for name in pooled)] if step.inputs else [f"data/raw/{item}"],
        "params": [*params, {CODE: [key]}],
        "outs": [out, *([{LEDGER: {"cache": False, "persist": True}}] if step.name == "split" else [])],
    }
    if step.each is None:
        return body
    return {"foreach": graph.items[BATCH] if step.each == BATCH else f"${{{step.each}}}", "do": body}


def _folder(stage: Stage) -> str:
    return f"data/{stage.name}/{stage.item}".rstrip("/")


def as_yaml(value: Any, indent: str = "") -> str:
    """Mappings as blocks and the rest as JSON, which is YAML too."""
    if isinstance(value, dict) and value:
        lines = (f"\n{indent}{key}:{as_yaml(inner, indent + '  ')}" for key, inner in value.items())
        return "".join(lines)
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}- {json.dumps(inner, ensure_ascii=False)}" for inner in value)
    return f" {json.dumps(value, ensure_ascii=False)}"
