"""The gate: the demo's workspace, retrained by `tubergrade ci` on a clean batch and on shuffled labels."""

import random
import re
import shutil
import subprocess
from pathlib import Path

from benchmarks.common import Rows, call, demo
from tubergrade.core.files import read_json
from tubergrade.synthetic.sample import write_sample
from tubergrade.synthetic.tuber import CLASSES
from tubergrade.workspace.processes import tools_environment


def run(scratch: Path) -> Rows:
    workspace, rows = Path(shutil.copytree(demo(), scratch / "workspace")), []
    for seed, (name, photos) in enumerate((("clean", 80), ("shuffled", 160)), 2):
        write_sample(batch := scratch / name, photos, seed)
        if name == "shuffled":
            shuffle(batch)
        call("tubergrade", "-C", workspace, "add", batch)
        command = ["tubergrade", "ci", "--from-champion"]
        status = subprocess.run(command, cwd=workspace, env=tools_environment(), capture_output=True).returncode
        record = read_json(workspace / "champion.json")
        outcome = {
            "exit status": status,
            "champion's version": record["champion"],
            "objections": len(record["gate"]["objections"]),
        }
        rows += [{"batch": name, **row, **outcome} for row in record["gate"]["table"] if "overall" in row["figure"]]
    return rows


def shuffle(batch: Path) -> None:
    """Each box gets a class by chance, and the masks go."""
    shutil.rmtree(batch / "masks")
    draw = random.Random(0).choice
    for label in sorted((batch / "labels").iterdir()):
        label.write_text(re.sub(r"(?<=<name>)\w+", lambda _: draw(CLASSES), label.read_text()))
