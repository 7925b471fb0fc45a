"""What makes a step stale, of the code and the libraries."""

from pathlib import Path

import pytest

import tubergrade
from tubergrade.assets import STEPS
from tubergrade.workspace import code
from tubergrade.workspace.code import CodeHasher, read_module
from tubergrade.workspace.create import create
from tubergrade.workspace.pipeline import Pipeline

PACKAGE = Path(tubergrade.__file__).parent
PRESENTING = {"audit", "evaluate_detector", "evaluate_segmenter", "compare", "study"}
SOURCE = '''
def limit(share):
    """Check it."""
    if share > 0.5:  # a half
        raise ValueError(f"{share} is too much")
    print("checked", file=sys.stderr)
    print("a row", file=table)
    return share * 2
'''


@pytest.mark.parametrize(
    ("before", "after", "matters"),
    [
        ("# a half", "# one half", False),
        ("Check it.", "Check the share.", False),
        ("is too much", "is past the limit", False),
        ('"checked"', '"fine"', False),
        ("return share * 2", "return (\n        share * 2\n    )", False),
        ("0.5", "0.6", True),
        ("share * 2", "2 * share", True),
        ("share * 2", "share * 2.0", True),
        ("a row", "another row", True),
        ('    print("a row', '    table.clear()\n    print("a row', True),
    ],
)
def test_only_logic_counts(before, after, matters):
    assert (read_module(SOURCE.replace(before, after).encode()) != read_module(SOURCE.encode())) == matters


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("matting/solver.py", {"matte", "compare", "study"}),
        ("training/detector.py", {"train_detector"}),
        ("reporting/drawing.py", PRESENTING),
        ("grading/rules.py", {"compare"}),
        ("grading/verdict.py", set()),
        ("evaluation/gate.py", set()),
        ("core/errors.py", set()),
    ],
)
def test_a_step_depends_on_the_code_that_decides_its_output(file, steps, tmp_path):
    hasher = CodeHasher(tmp_path)
    files = {step.name: hasher.files_of(step.run, step.presents) for step in STEPS if step.in_dvc}
    assert {name for name in files if PACKAGE / file in files[name]} == steps


def versions(workspace):
    pipeline = Pipeline(workspace)
    return {stage.name: pipeline.code_version(stage) for stage in pipeline.graph.stages if stage.step.in_dvc}


def changed_by(workspace, monkeypatch, name, replacement):
    before = versions(workspace)
    monkeypatch.setattr(code, name, replacement)
    return {step for step, version in versions(workspace).items() if version != before[step]}


@pytest.mark.parametrize(
    ("library", "steps"),
    [
        ("torch", {"train_detector", "export_detector", "train_segmenter", "export_segmenter"}),
        ("openvino", {"export_detector", "evaluate_detector", "export_segmenter", "evaluate_segmenter", "compare"}),
    ],
)
def test_a_new_library_reruns_the_steps_that_compute_with_it(library, steps, tmp_path, monkeypatch):
    def upgraded(name, real=code._version):
        return "99" if name == library else real(name)

    assert changed_by(create(tmp_path, "quick"), monkeypatch, "_version", upgraded) == steps


def test_a_training_depends_on_its_networks_code(tmp_path, monkeypatch):
    workspace = create(tmp_path, "quick")
    before, real = versions(workspace), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: real(path) + b"\nmore = 1" * (path.name == "cbam.py"))
    assert {step for step, version in versions(workspace).items() if version != before[step]} == {"train_segmenter"}
