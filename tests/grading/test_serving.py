"""The registry's champion, loaded by MLflow and behind a real server."""

import base64
import json
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from commands import call, records, tubergrade
from servers import free_ports, running

from tubergrade.workspace.mlflow.store import Store

CHAMPION = "models:/tubergrade@champion"
LOAD = f"""
import sys, pathlib, mlflow, pandas
model = mlflow.pyfunc.load_model("{CHAMPION}")
tubers = model.predict(pandas.DataFrame({{"image": [pathlib.Path(name).read_bytes() for name in sys.argv[1:]]}}))
assert model.metadata.signature and "torch" not in sys.modules
print(tubers.to_json(orient="records"))
"""


def post(port, *files):
    body = json.dumps({"dataframe_records": [{"image": base64.b64encode(data).decode()} for data in files]})
    request = Request(f"http://127.0.0.1:{port}/invocations", body.encode(), {"Content-Type": "application/json"})
    with urlopen(request, timeout=30) as response:
        return json.load(response)["predictions"]


@pytest.mark.slow
def test_mlflow_gives_the_command_lines_tubers_under_the_rules_of_today(workspace, sample, tmp_path, monkeypatch):
    photos = sorted((sample / "images").iterdir())[:2]
    assert "up to date" in tubergrade(workspace, "run", "--set=grade.mm_per_pixel=0.5")
    tubergrade(workspace, "grade", *photos, "--out", tmp_path / "out")
    names = [photo.name for photo in photos]
    expected = [tuber | {"image": names.index(tuber["image"])} for tuber in records(tmp_path / "out")]
    assert expected[0]["length_mm"] == pytest.approx(expected[0]["length_px"] / 2, abs=0.1)
    assert not [path for path in (workspace / "mlruns").rglob("*") if path.suffix in (".pkl", ".pickle", ".nbi")]

    def same(tubers):
        return len(tubers) == len(expected) and all(
            a.items() <= b.items() for a, b in zip(tubers, expected, strict=True)
        )

    monkeypatch.setenv("MLFLOW_TRACKING_URI", Store(workspace).uri)
    (port,) = free_ports(1)
    serve = ["mlflow", "models", "serve", "-m", CHAMPION, "--env-manager", "local", "--port", port]
    assert same(json.loads(call(tmp_path, sys.executable, "-c", LOAD, *photos).splitlines()[-1]))
    with running(tmp_path, *serve, port=port):
        assert same(post(port, *(photo.read_bytes() for photo in photos)))
        with pytest.raises(HTTPError) as refusal:
            post(port, b"no photo")
        assert refusal.value.code == 400 and b"image 0: not a JPEG" in refusal.value.read()
