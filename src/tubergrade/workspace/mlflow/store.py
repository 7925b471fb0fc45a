"""A workspace's MLflow store: embedded SQLite, or the server that MLFLOW_TRACKING_URI names."""

import logging
import os
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException
from requests import RequestException

from tubergrade.core.files import hash_value
from tubergrade.workspace.mlflow.address import DVC_EXPERIMENT, pages_url, run_page

_KIND = {"mlflow.experimentKind": "custom_model_development"}  # else its UI opens on generative AI
# What to install for a module that a kind of store needs.
_PACKAGES = {
    "boto3": "'tubergrade[s3]'",
    "botocore": "'tubergrade[s3]'",
    "psycopg2": "psycopg2-binary",
    "psycopg": "'psycopg[binary]'",
}
_LONGEST_NAME = 245
_SIGNS = str.maketrans({"<": " under ", ">": " over ", "≤": " up to ", "≥": " from ", "+": " plus ", "%": " pct"})

# It announces each step of making its tables.
for _library in ("mlflow", "alembic"):
    logging.getLogger(_library).setLevel(logging.ERROR)
# By default it would try a dead server for minutes, after each stage.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")


class Store:
    def __init__(self, root: Path) -> None:
        self._folder = root / "mlruns"
        self.remote = os.environ.get("MLFLOW_TRACKING_URI")
        self.uri = self.remote or f"sqlite:///{self._folder / 'mlflow.db'}"
        if not self.remote and not (self._folder / "mlflow.db").exists():
            self._create()
        self.client = MlflowClient(self.uri)
        self.served = self.uri.startswith("http")
        self.url = pages_url(root)
        if not self.remote:
            self._follow_move()

    def run(self, experiment: str, name: str, key: str, span: tuple[float, float] | None = None) -> Run:
        """The run with this key, made if there is none, so that publishing twice makes no second one.

        `span` is when its work began and ended, which MLflow shows as its duration.
        """
        known = self.client.get_experiment_by_name(experiment)
        if known and known.lifecycle_stage == "deleted":
            self.client.restore_experiment(known.experiment_id)
        location = None if self.served else (self._folder / experiment).as_uri()
        experiment_id = known.experiment_id if known else self.client.create_experiment(experiment, location, _KIND)
        runs = self.client.search_runs([experiment_id], f"tags.`tubergrade.key` = '{key}'")
        if runs:
            return runs[0]
        start, end = (round(1000 * seconds) for seconds in span or (time.time(),) * 2)
        tags = {"tubergrade.key": key}
        if sweep := os.environ.get(DVC_EXPERIMENT):
            name, tags["dvc_experiment"] = f"{sweep}: {name}", sweep
        run = self.client.create_run(experiment_id, start, tags, name)
        self.client.set_terminated(run.info.run_id, end_time=end)
        return run

    def tagged(self, experiment: str, tag: str, value: str) -> Run | None:
        """The latest run that has this tag."""
        known = self.client.get_experiment_by_name(experiment)
        runs = known and self.client.search_runs([known.experiment_id], f"tags.`{tag}` = '{value}'")
        return runs[0] if runs else None

    def log(
        self,
        run: Run,
        params: Mapping[str, object],
        metrics: Iterable[tuple[str, float, int]],
        files: Iterable[Path],
        tags: Mapping[str, str],
    ) -> None:
        """The tags come last, so that they can mark the rest as done."""
        run_id, now = run.info.run_id, time.time_ns() // 10**6
        entries = [Metric(metric_name(name), value, now, step) for name, value, step in metrics]
        self.client.log_batch(run_id, entries, [Param(key, str(value)) for key, value in params.items()])
        for path in files:
            self.client.log_artifact(run_id, str(path))
        self.client.log_batch(run_id, tags=[RunTag(key, value) for key, value in tags.items()])

    def link(self, run: Run, artifact: str = "") -> str:
        return f"{self.url}/{run_page(run, artifact)}"

    def _create(self) -> None:
        """Aside, since MLflow cannot open a database that it was killed in making."""
        self._folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self._folder) as scratch:
            MlflowClient(f"sqlite:///{scratch}/mlflow.db").search_registered_models()
            if not (self._folder / "mlflow.db").exists():
                Path(scratch, "mlflow.db").rename(self._folder / "mlflow.db")

    def _follow_move(self) -> None:
        """MLflow stores artifacts' paths absolute, and has no call to change them when a workspace moves."""
        for experiment in self.client.search_experiments(filter_string="name LIKE 'tubergrade-%'"):
            old, new = experiment.artifact_location, (self._folder / experiment.name).as_uri()
            if old != new and old.startswith("file:"):
                with closing(sqlite3.connect(self._folder / "mlflow.db")) as database, database:
                    for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                        update = f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?"
                        database.execute(update, (old, new, experiment.experiment_id))


def metric_name(name: str) -> str:
    """MLflow allows few signs in a name, and a class may have any. A hash keeps apart two names that lose theirs."""
    allowed = re.sub(r"[^\w/ -]|(?<![^/])/|/$", "_", name.translate(_SIGNS))[:_LONGEST_NAME]
    return name if allowed == name else f"{allowed} {hash_value(name)[:4]}"


@contextmanager
def reaching(root: Path) -> Iterator[Callable[[], Store]]:
    """Yields what opens the store. If MLflow fails, the block ends with a warning, so that no training is lost."""
    try:
        yield cache(lambda: Store(root))
    except (MlflowException, RequestException) as error:
        cause = re.sub(r"//[^/\s]*@", "//", str(error))[:200]
        print(f"MLflow is behind ({cause}); the next `tubergrade run` catches up", file=sys.stderr)
    except ModuleNotFoundError as error:
        package = _PACKAGES.get(str(error.name), error.name)
        print(f"MLflow is behind, since its store needs more: `pip install {package}`, and run again", file=sys.stderr)
