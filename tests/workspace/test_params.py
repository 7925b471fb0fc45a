import pytest

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.create import create, template_files
from tubergrade.workspace.params import edit_params, parse_assignment, read_params
from tubergrade.workspace.pipeline import Pipeline


@pytest.fixture
def path(tmp_path):
    (tmp_path / "params.yaml").write_text(template_files("quick")["params.yaml"])
    return tmp_path / "params.yaml"


def test_the_paper_profile_is_the_papers_recipe(path):
    path.write_text(template_files("paper")["params.yaml"])
    recipe = read_params(path).train_detector["paper"]
    assert (recipe.model, recipe.box_loss, recipe.optimizer, recipe.mosaic) == ("yolov5s-ca-aa", "alpha-iou", "SGD", 1)
    assert (recipe.momentum, recipe.weight_decay, recipe.lr) == (0.937, 0.0005, 0.01)
    assert (recipe.batch_size, recipe.epochs, recipe.image_size) == (16, 100, 640)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("train_detector.small.epoch=3", "train_detector.small.epoch: no such key; the closest is 'epochs'"),
        ("train_detector.small.classifier.epoch=3", "classifier.epoch: no such key; the closest is 'epochs'"),
        ("grade.foreign=0.1", "grade.foreign: no such key here; it belongs under 'lot'"),
        ("splits.seed=1", "splits: no such key; the closest is 'split'"),
        ("convert.batches.a.encodng=gbk", "the closest is 'encoding'"),
        ("train_detector.small.lr=-1", "train_detector.small.lr: should be greater than 0; it is -1"),
        ("train_detector.small.model=yolo11n", "the closest is 'ultralytics:yolo11n'"),
        ("split.seed=one", "split.seed: should be a valid integer"),
        ("split.group_pattern=tuber", "split.group_pattern: put the part"),
        ("split.seed.x=1", "seed is a value"),
        ("train_detector.small=null", "train_detector: .*at least 1"),
        ("format=99", "newer tubergrade"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_a_bad_change_is_named_and_not_written(path, change, message):
    before = path.read_text()
    with pytest.raises(TubergradeError, match=message):
        edit_params(path, dict([parse_assignment(change)]))
    assert path.read_text() == before


def test_a_change_keeps_the_comments_and_text_stays_text(path):
    names = ["no", "01", "1e3", "a: b", "腐烂", "null"]
    edit_params(path, dict([parse_assignment("train_detector.small.lr=1e-3"), ("convert.classes", names)]))
    params = read_params(path)
    assert (params.train_detector["small"].lr, params.convert.classes) == (0.001, names)
    assert "# training, validation, test" in path.read_text()


def test_a_file_from_windows_reads_the_same(path):
    clean = read_params(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_params(path) == clean


def test_a_classifiers_file_of_weights_is_an_input(tmp_path):
    workspace = create(tmp_path, "line")
    edit_params(tmp_path / "params.yaml", {"train_detector.small.classifier.weights": "mine.safetensors"})

    def version(content):
        (tmp_path / "mine.safetensors").write_bytes(content)
        pipeline = Pipeline(workspace)
        return pipeline.code_version(pipeline.graph.stage("train_detector", "small"))

    assert version(b"one") == version(b"one") != version(b"two")
    with pytest.raises(TubergradeError, match=r"classifier\.start_from"):
        edit_params(tmp_path / "params.yaml", {"train_detector.small.classifier.start_from": 1})
