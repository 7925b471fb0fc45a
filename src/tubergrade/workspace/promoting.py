"""Make the model that `compare` chose the champion, if it passes the gate."""

import shutil
from dataclasses import replace
from pathlib import Path

from tubergrade.core.files import read_json, write_text
from tubergrade.datasets.ledger import SeenPhotos
from tubergrade.datasets.split import ASSIGNMENTS
from tubergrade.datasets.vocabulary import Vocabulary
from tubergrade.evaluation.contest import HeldOut, judge, judge_first
from tubergrade.evaluation.figure import packhouse_figures
from tubergrade.evaluation.model_scores import Truth
from tubergrade.evaluation.verdict import Verdict
from tubergrade.grading.grader import Grader
from tubergrade.grading.model_folder import ModelCard
from tubergrade.inference.detector import Detector
from tubergrade.inference.segmenter import Segmenter
from tubergrade.workspace.champion import History, Version, candidate_version, champion_folder, choose, gate_key
from tubergrade.workspace.datasets import outlined_held_out
from tubergrade.workspace.dvc.repository import track
from tubergrade.workspace.lineage import record_training, seen_by
from tubergrade.workspace.modelcard import model_card
from tubergrade.workspace.outputs import CLASSIFIER_PREFIX, MANIFEST, MODEL_CARD, WEIGHTS
from tubergrade.workspace.rules import rules_for
from tubergrade.workspace.summaries import CompareSummary, TrainingSummary
from tubergrade.workspace.workspace import Workspace


def promote_candidate(workspace: Workspace, force: bool = False) -> bool:
    """Put the candidate before the gate. Returns whether it is the champion now."""
    history, known = History.read(workspace), candidate_version(workspace)
    if known and (force or known == history.champion):
        choose(workspace, known)
        return True
    chosen = workspace.read(CompareSummary, "compare")
    staging = _assemble(workspace, chosen)
    history.gate = replace(_judge(workspace, staging, history), against=history.champion, key=gate_key(workspace))
    passed = force or not history.gate.objections
    if passed and not known:
        known = _next_number(workspace, history)
        history.versions[known] = _keep(workspace, staging, chosen, known, history.gate)
    if passed:
        history.champion = known
    history.write(workspace)
    return passed


def _assemble(workspace: Workspace, chosen: CompareSummary) -> Path:
    staging = workspace.scratch / "staging" / "promote"
    shutil.rmtree(staging, ignore_errors=True)
    (staging / "weights").mkdir(parents=True)
    for kind, variant in chosen.variants.items():
        exported = workspace.folder(f"export_{kind}", variant)
        shutil.copytree(exported, staging, ignore=shutil.ignore_patterns(MANIFEST), dirs_exist_ok=True)
        trained = workspace.folder(f"train_{kind}", variant)
        shutil.copyfile(trained / WEIGHTS, staging / "weights" / f"train_{kind}.safetensors")
        for classifier in trained.glob(CLASSIFIER_PREFIX + WEIGHTS):
            shutil.copyfile(classifier, staging / "weights" / classifier.name)
    return staging


def _judge(workspace: Workspace, staging: Path, history: History) -> Verdict:
    settings, candidate = workspace.params().promote, _grader(workspace, staging)
    if history.champion is None:
        return judge_first(candidate, _held_out(workspace, SeenPhotos()), settings, workspace.summary("split")["train"])
    champion = _grader(workspace, champion_folder(workspace))
    photos = _held_out(workspace, seen_by(workspace, [history.champion]))
    return judge(candidate, champion, photos, history.versions[history.champion].batches, settings)


def _grader(workspace: Workspace, folder: Path) -> Grader:
    card = ModelCard(version=0, dataset="", rules=rules_for(workspace, folder))
    return Grader(card, Detector(folder, concurrent=True), Segmenter(folder, concurrent=True))


def _held_out(workspace: Workspace, seen: SeenPhotos) -> HeldOut:
    """Leave out each group that the champion has seen a photo of, as it will have after a new split.seed."""
    assigned = read_json(workspace.folder("split") / ASSIGNMENTS)
    group_of = {name: assignment["group"] for name, assignment in assigned.items()}
    splits = outlined_held_out(workspace, workspace.batches())
    seen_groups = {group_of[sample.name] for samples in splits for sample in samples if sample in seen}
    val, test = ([sample for sample in samples if group_of[sample.name] not in seen_groups] for samples in splits)
    params, names = workspace.params(), workspace.summary("split")
    truth = Truth(names["classes"], names["defects"], params.rules, Vocabulary(params.convert).resolve)
    return HeldOut(val, test, group_of, truth)


def _next_number(workspace: Workspace, history: History) -> int:
    # After checking out an older commit, a later version's folder may still lie here.
    on_disk = [int(path.stem) for path in workspace.root.glob("models/*") if path.stem.isdecimal()]
    return 1 + max([0, *history.versions, *on_disk])


def _keep(workspace: Workspace, staging: Path, chosen: CompareSummary, number: int, verdict: Verdict) -> Version:
    """Complete the model's folder, and move it under `models/`."""
    ModelCard(version=number, dataset=chosen.dataset, rules=rules_for(workspace, staging)).write(staging)
    write_text(staging / MODEL_CARD, model_card(workspace, number, verdict))
    ancestors = set()
    for kind, variant in chosen.variants.items():
        if start := workspace.read(TrainingSummary, f"train_{kind}", variant).recipe["start_from"]:
            ancestors.add(start)
    record_training(workspace, ancestors, staging)
    (workspace.root / "models").mkdir(exist_ok=True)
    track(workspace, staging.rename(workspace.root / "models" / str(number)))
    return Version(
        candidate=chosen.candidate,
        detector=chosen.detector,
        segmenter=chosen.segmenter,
        dataset=chosen.dataset,
        seed=workspace.params().split.seed,
        batches=workspace.batches(),
        figures=packhouse_figures(chosen.model_dump()),
    )
