"""The gate on real models, and what a workspace keeps of each version."""

import json
import shutil
import stat

import pytest
from builders import photo, voc, write
from commands import tubergrade

from tubergrade import Grader
from tubergrade.datasets.vocabulary import Vocabulary
from tubergrade.evaluation.contest import HeldOut, judge
from tubergrade.evaluation.model_scores import ModelScores, Truth
from tubergrade.evaluation.settings import GateSettings
from tubergrade.workspace.champion import History
from tubergrade.workspace.datasets import outlined_held_out, read_split
from tubergrade.workspace.exporting import export_model
from tubergrade.workspace.lineage import seen_by
from tubergrade.workspace.mlflow.store import Store
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.promoting import promote_candidate
from tubergrade.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def photos(trained):
    workspace = Workspace(trained)
    params, (val, test) = workspace.params(), outlined_held_out(workspace, workspace.batches())
    truth = Truth(params.convert.classes, params.convert.defects, params.rules, Vocabulary(params.convert).resolve)
    return HeldOut([*val, *test], [], {sample.name: sample.name for sample in [*val, *test]}, truth)


def renamed(model, folder, rename):
    """The same networks, with other names for their classes and kinds of defect."""
    shutil.copytree(model, folder)
    for file, key in (("detector.json", "classes"), ("segmenter.json", "defects")):
        card = json.loads((folder / file).read_text())
        (folder / file).write_text(json.dumps(card | {key: rename(card[key])}))
    return folder


def test_names_are_matched_whatever_their_case(model, photos, tmp_path):
    shouting = Grader.load(renamed(model, tmp_path / "m", lambda names: [name.upper() for name in names]))
    figures = ModelScores(Grader.load(model), photos.val, photos.truth).figures()
    assert ModelScores(shouting, photos.val, photos.truth).figures() == figures
    assert judge(Grader.load(model), shouting, photos, [], GateSettings()).objections == []


def test_a_model_with_its_names_swapped_is_rejected(model, photos, tmp_path):
    swapped = Grader.load(renamed(model, tmp_path / "m", lambda names: names[::-1]))
    verdict = judge(swapped, Grader.load(model), photos, [], GateSettings(max_recall_drop=0.01))
    assert any(objection.startswith("recall of") for objection in verdict.objections)
    assert any(objection.startswith("IoU of") for objection in verdict.objections)
    assert verdict.table[0]["figure"] == "bad tubers that pass or are missed"


def test_a_champion_whose_class_was_renamed_asks_for_an_alias(model, photos, tmp_path):
    older = renamed(model, tmp_path / "m", lambda names: ["decay" if name == "rot" else name for name in names])
    champion = Grader.load(older, Grader.load(model).card.rules.model_copy(update={"classes": {}, "defects": {}}))
    (objection,) = judge(Grader.load(model), champion, photos, [], GateSettings()).objections
    assert "convert.aliases, as in {decay: rot}" in objection


def test_the_packhouses_figures_come_first(trained):
    card = (trained / "models" / "1" / "model_card.md").read_text()
    for text in (tubergrade(trained, "compare"), card):
        assert text.index("bad tubers that pass or are missed") < text.index("mAP50")
    client = Store(trained).client
    (run,) = client.search_runs([client.get_experiment_by_name("tubergrade-comparisons").experiment_id])
    assert run.data.metrics["val_records_per_tuber"] == Workspace(trained).summary("compare")["val_records_per_tuber"]
    assert "val_bad_pass_or_missed" in client.get_model_version_by_alias("tubergrade", "champion").tags


@pytest.mark.slow
def test_a_first_model_under_the_floor_is_not_promoted(workspace):
    (workspace / "champion.json").unlink()
    edit_params(workspace / "params.yaml", {"promote.min_first_map": 0.99})
    printed = tubergrade(workspace, "promote", fails=3)
    assert "a first model needs 0.99" in printed and "add labelled photos" in printed
    assert History.read(Workspace(workspace)).champion is None
    assert promote_candidate(Workspace(workspace), force=True)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_version_knows_the_photos_that_it_was_trained_on(recorded, workspace):
    if not recorded:
        (workspace / "models" / "1" / "trained_on.json").unlink()
    seen = seen_by(Workspace(workspace), [1])
    assert all(sample in seen for sample in read_split(Workspace(workspace), "train"))
    assert not any(sample in seen for split in ("val", "test") for sample in read_split(Workspace(workspace), split))


@pytest.mark.slow
def test_a_new_seed_holds_out_nothing_that_an_ancestor_saw(workspace):
    seen = seen_by(Workspace(workspace), [1])

    def held_out(change):
        tubergrade(workspace, "run", "split", f"--set={change}")
        return [sample in seen for split in ("val", "test") for sample in read_split(Workspace(workspace), split)]

    assert any(held_out("split.seed=1"))
    assert not any(held_out("train_detector.small.start_from=1"))


def test_an_export_replaces_an_earlier_one_whole_or_not_at_all(workspace, tmp_path):
    tubergrade(workspace, "export", "model", out := tmp_path / "model")
    (workspace / "models" / "1" / "model_card.md").unlink()
    export_model(Workspace(workspace), out)
    assert not (out / "model_card.md").exists()
    edit_params(workspace / "params.yaml", {("grade", "classes", "no such class"): "pass"})
    assert "no such class" in tubergrade(workspace, "export", "model", out, fails=True)
    assert Grader.load(out).card.version == 1


def test_a_private_env_file_stays_private(workspace):
    (workspace / ".env").write_text("TOKEN=secret\n")
    (workspace / ".env").chmod(0o600)
    Pipeline.synced(Workspace(workspace))
    assert "DAGSTER_HOME" in (workspace / ".env").read_text()
    assert stat.S_IMODE((workspace / ".env").stat().st_mode) == 0o600


def test_add_proposes_writes_and_prints_the_table(tmp_path):
    names = ["good", "softrot", "russet"]
    files = {f"{seed}.jpg": photo(seed) for seed in range(3)}
    files |= {f"{seed}.xml": voc((name, (10, 10, 50, 40))) for seed, name in enumerate(names)}
    tubergrade(tmp_path, "init", "ws", "--profile", "quick")
    printed = tubergrade(tmp_path / "ws", "add", write(tmp_path / "day1", files))
    table = {"good": "pass", "softrot": "reject", "russet": "review"}
    assert Workspace(tmp_path / "ws").params().grade.classes == table
    assert all(f"{name}: {grade}" in printed for name, grade in table.items())
