"""Make the model that `compare` chose the champion, if it passes the gate."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tubergrade.core.files import read_json, write_json, write_text
from tubergrade.datasets.ledger import SeenPhotos
from tubergrade.datasets.split import ASSIGNMENTS
from tubergrade.datasets.vocabulary import Vocabulary
from tubergrade.evaluation.contest import HeldOut, judge, judge_first
from tubergrade.evaluation.figure import packhouse_figures
from tubergrade.evaluation.trial import Truth
from tubergrade.evaluation.verdict import Verdict
from tubergrade.grading.grader import Grader
from tubergrade.grading.model_folder import ModelCard
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter
from tubergrade.workspace.champion import candidate_version, champion_folder, choose, gate_key, history
from tubergrade.workspace.datasets import outlined_sides
from tubergrade.workspace.dvc.repository import track
from tubergrade.workspace.lineage import record_training, seen_by
from tubergrade.workspace.modelcard import model_card
from tubergrade.workspace.outputs import CHAMPION, MANIFEST, MODEL_CARD, WEIGHTS
from tubergrade.workspace.rules import rules_for
from tubergrade.workspace.workspace import Workspace

_KINDS = ("detector", "segmenter")


def promote(workspace: Workspace, force: bool = False) -> bool:
    """Put the candidate before the gate. Returns whether it is the champion now."""
    record, known = history(workspace), candidate_version(workspace)
    if known and (force or known == record["champion"]):
        choose(workspace, known)
        return True
    staging = _assemble(workspace)
    verdict = replace(_judge(workspace, staging, record), against=record["champion"], key=gate_key(workspace))
    record["gate"] = asdict(verdict)
    if passed := force or not verdict.objections:
        record["champion"] = known or _keep(workspace, staging, record["versions"], verdict)
    write_json(workspace.root / CHAMPION, record)
    return passed


def _assemble(workspace: Workspace) -> Path:
    chosen, staging = workspace.summary("compare"), workspace.scratch / "staging" / "promote"
    shutil.rmtree(staging, ignore_errors=True)
    (staging / "weights").mkdir(parents=True)
    for kind in _KINDS:
        exported = workspace.folder(f"export_{kind}", chosen[kind])
        shutil.copytree(exported, staging, ignore=shutil.ignore_patterns(MANIFEST), dirs_exist_ok=True)
        trained = workspace.folder(f"train_{kind}", chosen[kind]) / WEIGHTS
        shutil.copyfile(trained, staging / "weights" / f"train_{kind}.safetensors")
    return staging


def _judge(workspace: Workspace, staging: Path, record: dict[str, Any]) -> Verdict:
    settings, candidate = workspace.params().promote, _grader(workspace, staging)
    if record["champion"] is None:
        return judge_first(candidate, _held_out(workspace, SeenPhotos()), settings, workspace.summary("split")["train"])
    champion = _grader(workspace, champion_folder(workspace))
    photos = _held_out(workspace, seen_by(workspace, [record["champion"]]))
    known_batches = record["versions"][str(record["champion"])].get("batches", ())
    return judge(candidate, champion, photos, known_batches, settings)


def _grader(workspace: Workspace, folder: Path) -> Grader:
    card = ModelCard(version=0, dataset="", rules=rules_for(workspace, folder))
    return Grader(card, Detector(folder, concurrent=True), Segmenter(folder, concurrent=True))


def _held_out(workspace: Workspace, seen: SeenPhotos) -> HeldOut:
    """Leave out each group that the champion has seen a photo of, as it will have after a new split.seed."""
    assigned = read_json(workspace.folder("split") / ASSIGNMENTS)
    group_of = {name: assignment["group"] for name, assignment in assigned.items()}
    sides = outlined_sides(workspace, workspace.batches())
    seen_groups = {group_of[sample.name] for samples in sides for sample in samples if sample in seen}
    val, test = ([sample for sample in samples if group_of[sample.name] not in seen_groups] for samples in sides)
    params, names = workspace.params(), workspace.summary("split")
    truth = Truth(names["classes"], names["defects"], params.rules, Vocabulary(params.convert).resolve)
    return HeldOut(val, test, group_of, truth)


def _keep(workspace: Workspace, staging: Path, versions: dict[str, Any], verdict: Verdict) -> int:
    chosen, models = workspace.summary("compare"), workspace.root / "models"
    # After checking out an older commit, a later version's folder may still lie here.
    numbers = [*versions, *(path.stem for path in models.glob("*") if path.stem.isdecimal())]
    version = 1 + max(map(int, numbers), default=0)
    ModelCard(version=version, dataset=chosen["dataset"], rules=rules_for(workspace, staging)).write(staging)
    write_text(staging / MODEL_CARD, model_card(workspace, version, verdict))
    recipes = [workspace.summary(f"train_{kind}", chosen[kind])["recipe"] for kind in _KINDS]
    record_training(workspace, {recipe["start_from"] for recipe in recipes if recipe.get("start_from")}, staging)
    models.mkdir(exist_ok=True)
    track(workspace, staging.rename(models / str(version)))
    versions[str(version)] = {key: chosen[key] for key in ("candidate", "detector", "segmenter", "dataset")}
    versions[str(version)] |= {"seed": workspace.params().split.seed, "batches": workspace.batches()}
    versions[str(version)]["figures"] = packhouse_figures(chosen)
    return version
