"""Where MLflow's pages are. MLflow itself takes seconds to import."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

if TYPE_CHECKING:
    from mlflow.entities import Run

PORT_FILE = ".tubergrade/mlflow-port"  # where `tubergrade ui` last served the embedded store
DVC_EXPERIMENT = "DVC_EXP_NAME"  # the variable that `dvc exp run` sets
_MODE = "workflowType=machine_learning"  # else MLflow opens on generative AI, and shows no runs


def embedded_port(root: Path) -> str:
    return (root / PORT_FILE).read_text("utf-8") if (root / PORT_FILE).exists() else "5000"


def pages_url(root: Path) -> str:
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    # Without a password, which would otherwise stand in every link.
    if uri.startswith("http"):
        return re.sub(r"//[^/]*@", "//", uri.rstrip("/"))
    return f"http://127.0.0.1:{embedded_port(root)}"


def page(path: str) -> str:
    """Give the part of a page's address after the server's, which can change."""
    return f"#/{path}{'&' if '?' in path else '?'}{_MODE}"


def run_page(run: Run, artifact: str = "") -> str:
    path = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
    return page(f"{path}/artifacts/{artifact}" if artifact else path)


def comparison_page(runs: Sequence[Run]) -> str:
    ids = {"runs": [run.info.run_id for run in runs], "experiments": sorted({run.info.experiment_id for run in runs})}
    query = urlencode({key: json.dumps(value, separators=(",", ":")) for key, value in ids.items()})
    return page(f"compare-runs?{query}")
