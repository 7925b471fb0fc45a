import os
import shutil
from pathlib import Path

import pytest
from builders import Read, write
from commands import TINY, tubergrade
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tubergrade.synthetic.sample import write_sample

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of processes compiles the package anew
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """One worker starts on the training at once, while the others take the tests that need none."""
    items.sort(key=lambda item: "trained" not in item.fixturenames)


@pytest.fixture(scope="session", autouse=True)
def one_core_for_each_program():
    """The workers fill the cores already."""
    os.environ["PYTHON_CPU_COUNT"] = "1"


@pytest.fixture
def read(tmp_path):
    return lambda files, **options: Read(write(tmp_path / "day1", files), **options)


@pytest.fixture(scope="session")
def shared_data():
    if "TUBERGRADE_DATA" not in os.environ:
        pytest.skip("TUBERGRADE_DATA does not name the folder of public sets")
    return Path(os.environ["TUBERGRADE_DATA"])


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    write_sample(folder := tmp_path_factory.mktemp("sample") / "day1", 40, size=(320, 240))
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory, sample, worker_id):
    """A workspace after a whole run, trained once for all workers. Tests that change it take `workspace`, a copy."""
    own = tmp_path_factory.getbasetemp()
    root = (own if worker_id == "master" else own.parent) / "a workspace"
    with FileLock(root.with_suffix(".lock")):
        if not root.exists():
            tubergrade(".", "init", root, "--profile", "quick")
            tubergrade(root, "add", sample)
            tubergrade(root, "run", *(f"--set={change}" for change in TINY))
        assert (root / "champion.json").exists()
        return Path(shutil.copytree(root, tmp_path_factory.mktemp("trained") / root.name))


@pytest.fixture
def workspace(trained, tmp_path):
    return Path(shutil.copytree(trained, tmp_path / "moved"))


@pytest.fixture(scope="session")
def model(trained, tmp_path_factory):
    tubergrade(trained, "export", "model", folder := tmp_path_factory.mktemp("export") / "model")
    return folder


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1500, "height": 950}) as context:
        # Pages may reach loopback only.
        context.route(lambda url: url.startswith("http") and "//127.0.0.1:" not in url, lambda route: route.abort())
        yield context.new_page()
