"""A workspace's own steps, models, DVC stages and params, with the examples as the manual gives them."""

import re
import shutil
from pathlib import Path

import cv2
import pytest
from builders import write
from commands import call, run_here, stages_run, tubergrade

from tubergrade.core.errors import TubergradeError
from tubergrade.pipelines.build import build_definitions
from tubergrade.workspace.create import create, template_files
from tubergrade.workspace.datasets import read_split
from tubergrade.workspace.params import edit_params
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.workspace import Workspace

MANUAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
BLUR, LINKNET, MINI = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
HEAD = "from tubergrade import *\nfrom tubergrade.assets import convert, split\n"


@pytest.mark.slow
def test_the_blur_filter_runs_between_convert_and_split(sample, tmp_path):
    batch = Path(shutil.copytree(sample, tmp_path / "day1"))
    blurred = next((batch / "images").iterdir())
    cv2.imwrite(str(blurred), cv2.GaussianBlur(cv2.imread(str(blurred)), (0, 0), 6))
    workspace = create(tmp_path / "w", "quick")
    write(workspace.root, {"extensions/blur.py": BLUR})
    tubergrade(workspace.root, "add", batch)
    assert "blur_filter@day1" in stages_run(tubergrade(workspace.root, "run", "split"))
    kept = {photo.source for split in ("train", "val", "test") for photo in read_split(workspace, split)}
    assert len(kept) == 39 and f"images/{blurred.name}" not in kept

    write(workspace.root, {"extensions/blur.py": BLUR.replace("too blurred", "too soft")})
    assert not stages_run(tubergrade(workspace.root, "run", "split")) - {"blur_filter@day1"}
    printed = tubergrade(workspace.root, "run", "split", "--set", "blur_filter.min_sharpness=0")
    assert stages_run(printed) == {"blur_filter@day1", "split"}
    assert workspace.summary("split")["left_out"] == 0


def test_a_step_is_an_asset_and_its_code_is_hashed(tmp_path):
    workspace = create(tmp_path, "quick")

    def version(source):
        write(tmp_path, {"extensions/blur.py": f"from .limits import LOW\n{BLUR}", "extensions/limits.py": source})
        pipeline = Pipeline(workspace)
        return pipeline.code_version(pipeline.graph.stage("blur_filter"))

    assert version("LOW = 1") == version("LOW = 1  # low") != version("LOW = 2")
    assets = build_definitions(Pipeline(workspace)).resolve_asset_graph()
    (split,) = (key for key in assets.get_all_asset_keys() if key.path == ["split"])
    assert {key.path[0] for key in assets.get(split).parent_keys} == {"ingest", "convert", "blur_filter"}


def declare(workspace, keywords, result):
    source = f"{HEAD}import numpy\n@step({keywords})\ndef count(context):\n    return {result}"
    write(workspace, {"extensions/count.py": source})


def test_a_step_reads_its_deps_and_keeps_numpy_figures_as_plain_numbers(workspace):
    declare(workspace, "deps=[split]", "Summary(photos=numpy.float32(context.summary(split)['train']))")
    run_here(Workspace(workspace), "count")
    assert Workspace(workspace).summary("count")["photos"] == 24


@pytest.mark.parametrize(
    ("keywords", "result", "message"),
    [
        ("deps=[convert]", "context.folder('split')", "reads split, so add that to its deps"),
        ("deps=[convert]", "FilterSummary(left_out={})", r"feeds=\[split\]"),
        ("deps=[convert], has_metrics=True", "Summary()", "metrics.json"),
    ],
)
def test_a_step_is_held_to_its_declaration(keywords, result, message, workspace):
    declare(workspace, keywords, result)
    with pytest.raises(TubergradeError, match=message):
        run_here(Workspace(workspace), "count")


@pytest.mark.slow
def test_a_failed_check_fails_every_run(workspace):
    declare(workspace, "deps=[split], checks=['enough']", "Summary(checks={'enough': Check(False, 'too few')})")
    for _ in range(2):
        assert "count failed its enough check: too few" in tubergrade(workspace, "run", "count", fails=True)
    assert "failed its enough check" in tubergrade(workspace, "status")


@pytest.mark.slow
def test_a_registered_model_is_trained_and_grading_never_imports_it(workspace, sample, tmp_path):
    write(workspace, {"extensions/linknet.py": LINKNET})
    variant = "train_segmenter.link={model: linknet, image_size: 64, epochs: 1, tubers_per_epoch: 16}"
    assert "export_segmenter@link" in stages_run(
        tubergrade(workspace, "run", "export_segmenter@link", "--set", variant)
    )
    write(workspace, {"extensions/mini.py": MINI})
    variant = "train_detector.mini={model: mini, image_size: 64, min_tuber_size: 0, epochs: 1, images_per_epoch: 16}"
    tubergrade(workspace, "run", "export_detector@mini", "--set", variant)
    assert {"linknet", "mini"} <= set(tubergrade(workspace, "models").split())

    write(workspace, {"extensions/linknet.py": "raise RuntimeError('imported')"})
    assert "Verdict" in tubergrade(workspace, "grade", next((sample / "images").iterdir()), "--out", tmp_path / "out")
    assert "linknet.py line 1 cannot be imported" in tubergrade(workspace, "status", fails=True)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@step(deps=[convert])\ndef augment(context): ...", "the name 'augment' is taken"),
        ("@step(deps=[split], feeds=[split])\ndef loop(context): ...", "wait for each other"),
        ("@step(deps=[split], each='batch')\ndef late(context): ...", "cannot follow split"),
        ("@step(deps=['split'])\ndef named(context): ...", "must list steps"),
        ("@register_segmenter('unet')\ndef mine(recipe, classes): ...", "choose another name"),
        ("@step(deps=[split], params=dict)\ndef plain(context): ...", "subclass of tubergrade.Settings"),
        ("def broken(:", "SyntaxError"),
    ],
)
def test_a_mistake_in_an_extension_is_named(source, message, tmp_path):
    write(tmp_path, {"extensions/mine.py": HEAD + source, "params.yaml": template_files("quick")["params.yaml"]})
    with pytest.raises(TubergradeError, match=message):
        Pipeline(Workspace(tmp_path))


def test_a_users_dvc_stage_and_params_survive(tmp_path):
    workspace = create(tmp_path, "quick")
    with (tmp_path / "params.yaml").open("a") as params:
        params.write("upload: {bucket: potatoes}\n")
    call(tmp_path, "dvc", "stage", "add", "-n", "upload", "-p", "upload.bucket", "-o", "sent.txt", "echo a > sent.txt")
    commented = (tmp_path / "dvc.yaml").read_text().replace("\n  upload:", "\n  # to the bucket\n  upload:")
    (tmp_path / "dvc.yaml").write_text(commented)
    with (tmp_path / "dvc.yaml").open("a") as stages:
        stages.write("- sent.csv\nvars:\n- greeting: hello  # mine\n")
    edit_params(
        tmp_path / "params.yaml", {"train_detector.other": {"model": "timm-yolo", "image_size": 64, "epochs": 1}}
    )
    tubergrade(tmp_path, "status")
    text = (tmp_path / "dvc.yaml").read_text()
    assert all(words in text for words in ("data/train_detector/other", "- sent.csv", "hello  # mine", "# to the"))
    call(tmp_path, "dvc", "repro", "upload")
    assert (tmp_path / "sent.txt").exists()
    assert workspace.params().other_sections == {"upload": {"bucket": "potatoes"}}


def test_a_misspelt_section_is_not_taken_for_the_users(tmp_path):
    params = template_files("quick")["params.yaml"].replace("\ngrade:", "\ngrdae:")
    with pytest.raises(TubergradeError, match="grdae: no such key; the closest is 'grade'"):
        Workspace(write(tmp_path, {"params.yaml": params})).params()
