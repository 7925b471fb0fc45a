"""What MLflow is given, and stores that it cannot open."""

from importlib.util import find_spec

import pytest

from tubergrade.workspace.mlflow.runs import as_note
from tubergrade.workspace.mlflow.store import Store, reaching


def test_names_that_differ_only_in_signs_are_two_metrics(tmp_path):
    names = ["scab<5%/F1", "scab>5%/F1", "a?/F1", "a!/F1", "test_mAP50-95"]
    store = Store(tmp_path)
    run = store.run("tubergrade-detectors", "small", "key")
    store.log(run, {}, [(name, value, 0) for value, name in enumerate(names)], [], {})
    metrics = store.client.get_run(run.info.run_id).data.metrics
    assert sorted(metrics.values()) == list(range(5)) and metrics["test_mAP50-95"] == 4


def test_a_long_note_is_cut_between_lines():
    line = "| a row | of a table |"
    note = as_note(f"{line}\n" * 500)
    assert len(note) <= 5000 and set(note.splitlines()[:-2]) == {line} and "The rest" in note
    assert as_note(line) == line


@pytest.mark.skipif(bool(find_spec("psycopg2")), reason="its driver is installed")
def test_a_store_without_its_driver_is_a_warning_that_names_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql+psycopg2://127.0.0.1:1/mlflow")
    with reaching(tmp_path) as store:
        store().client.search_experiments()
    assert "pip install psycopg2-binary" in capsys.readouterr().err
