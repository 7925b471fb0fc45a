"""Studies, through the real pipeline."""

import csv
import json

import pytest
from commands import call, stages_run, tubergrade
from test_runs import behind, runs

from tubergrade.core.errors import TubergradeError
from tubergrade.pipelines.build import build_definitions
from tubergrade.studies.catalogue import FULL, STUDIES
from tubergrade.studies.settings import StudySettings, trainings_of
from tubergrade.workspace.create import create
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.workspace import Workspace

TINY = "--set=budget={image_size: 64, epochs: 2, pretrained: false}"
SMALL = "{line: {backbone: mobilenetv4_conv_small_050}, unet-vgg-cbam: null"


def table(workspace, name):
    with (workspace / "data/study" / name / "table.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_a_study_is_cached_shown_and_published_and_leaves_the_champion_alone(workspace):
    kept = {name: (workspace / name).read_bytes() for name in ("champion.json", "dvc.lock", "dvc.yaml")}
    printed = tubergrade(workspace, "study", "box-loss", TINY, "--set=variants={ciou: null}")
    assert len(stages_run(printed)) == 7 and "one seed" in printed and "/#/compare-runs?" in printed
    first, second = table(workspace, "box-loss")
    assert (first["variant"], second["variant"], first["start"]) == ("giou", "alpha-iou", "random")
    assert float(second["mAP50 against the first"]) == pytest.approx(
        float(second["mAP50"]) - float(first["mAP50"]), abs=0.01
    )
    assert {"sheet.jpg", "curves.png", "scores.png"} <= {p.name for p in (workspace / "data/study/box-loss").iterdir()}

    assert not stages_run(tubergrade(workspace, "study", "box-loss"))
    assert "Everything is up to date" in tubergrade(workspace, "run") and not behind(workspace)
    assert "up to date" in call(workspace, "dvc", "status")
    assert kept == {name: (workspace / name).read_bytes() for name in kept}
    *children, parent = sorted(runs(workspace, "tubergrade-study-box-loss"), key=lambda run: not run.data.metrics)
    assert [run.data.tags["mlflow.parentRunId"] for run in children] == [parent.info.run_id] * 2
    scored = {run.data.params["box_loss"]: 100 * run.data.metrics["test_mAP50"] for run in children}
    assert scored["giou"] == pytest.approx(float(first["mAP50"]), abs=0.01)

    # Another study takes over the training that it shares.
    alone = "--set=variants={yolov5s-ca: null, yolov5s-aa: null, yolov5s-ca-aa: null}"
    assert stages_run(tubergrade(workspace, "study", "detector-ablation", TINY, alone)) == {"study@detector-ablation"}


@pytest.mark.slow
def test_more_seeds_train_only_the_new_ones_and_light_comes_from_the_metadata(workspace):
    printed = tubergrade(workspace, "study", "light", TINY, f"--set=variants={SMALL}}}")
    assert "the column 'light'" in printed and {row["light"] for row in table(workspace, "light")} <= set("12345")
    # As a kill in the midst of DVC's writing leaves it.
    (lock := workspace / "studies/dvc.lock").replace(workspace / ".tubergrade/studies.lock.before")
    lock.write_text("schema: '2.0'\nstages:\n  study-light:\n    cm")
    printed = tubergrade(workspace, "study", "light", "--seeds", "2")
    assert len(stages_run(printed)) == 4 and "over 2 seeds" in printed

    others = "".join(f", {name}: null" for name in list(STUDIES["segmenters"].variants)[1:-1])
    printed = tubergrade(workspace, "study", "segmenters", TINY, f"--set=variants={SMALL}{others}}}")
    scores = [json.loads(path.read_text()) for path in workspace.glob("data/studied/evaluate_segmenter/*/metrics.json")]
    assert stages_run(printed) == {"study@segmenters"}
    assert round(float(table(workspace, "segmenters")[0]["MIoU"]), 1) in [
        pytest.approx(100 * own["test"]["MIoU"], abs=0.06) for own in scores
    ]


@pytest.mark.slow
def test_every_outline_method_finds_a_synthetic_tuber(workspace):
    tubergrade(workspace, "study", "outlines")
    rows = table(workspace, "outlines")
    assert [row["method"] for row in rows] == ["closed-form matting", "Sobel", "Canny", "k-means", "GrabCut"]
    assert all(75 < float(row["IoU low"]) <= float(row["IoU"]) <= float(row["IoU high"]) for row in rows)


def test_only_a_study_trains_its_variants(tmp_path):
    workspace = create(tmp_path, "quick")
    edit_params(tmp_path / "params.yaml", {"study": {name: {"seeds": 2} for name in STUDIES}})
    pipeline = Pipeline.synced(workspace)
    graph = pipeline.graph
    train = build_definitions(pipeline).resolve_job_def("train").asset_layer.executable_asset_keys
    assert not {key.path[0] for key in train} & {"study", "studied"}
    assert not any(stage.in_study for stage in graph.upstream(graph.of("promote")))
    assert "~" not in call(tmp_path, "dvc", "stage", "list", "dvc.yaml", "--name-only")
    edit_params(tmp_path / "params.yaml", {f"study.{name}": None for name in STUDIES})
    Pipeline.synced(Workspace(tmp_path))
    assert not (tmp_path / "studies/dvc.yaml").exists()


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("study.lite", {}, "no such study"),
        ("study.light.seeds", 0, "greater than 0"),
        ("study.light.budget.epoch", 2, "closest is 'epochs'"),
        ("study.light.variants.new", {}, "new in study.light is not valid:\n  model: is missing"),
        ("study.box-loss.variants", dict.fromkeys(["giou", "ciou", "alpha-iou"]), "keep one"),
    ],
)
def test_a_studys_bad_params_are_named(tmp_path, key, value, message):
    create(tmp_path, "quick")
    with pytest.raises(TubergradeError, match=message):
        edit_params(tmp_path / "params.yaml", {key: value})


def test_the_full_budget_and_the_line_variants_are_the_profiles(tmp_path):
    paper, line = (create(tmp_path / name, name).params() for name in ("paper", "line"))
    for name, kind in (("detectors", "detector"), ("segmenters", "segmenter")):
        own = {t.variant: t.recipe for t in trainings_of(name, StudySettings(full=True))}
        recipe, small = getattr(paper, f"train_{kind}")["paper"], getattr(line, f"train_{kind}")["small"]
        assert own[recipe.model] == recipe and FULL[kind]["image_size"] == recipe.image_size
        keys = {"model", "backbone", "optimizer", "lr", "weight_decay", "backbone_lr_share", "class_loss"}
        assert own["line"].model_dump(include=keys) == small.model_dump(include=keys)
