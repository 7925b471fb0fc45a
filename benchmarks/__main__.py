"""Rerun each speed figure beside its peer: `make bench`, or `make bench ONLY="grade matting"`."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from tubergrade.reporting.tables import markdown

_USUAL = (
    "grade",
    "cold_start",
    "matting",
    "preparation",
    "scaling",
    "batches",
    "quiet_run",
    "belt",
    "long_line",
    "gate",
    "faults",
)
_ON_PUBLIC_SETS = ("training", "tables", "leaves") if "TUBERGRADE_DATA" in os.environ else ()

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=_USUAL + _ON_PUBLIC_SETS, help="modules of this folder")
for name in parser.parse_args().names:
    benchmark = import_module(f"benchmarks.{name}")
    with tempfile.TemporaryDirectory() as scratch:
        rows = benchmark.run(Path(scratch))
    print(f"\n## {name}\n\n{benchmark.__doc__}\n\n{markdown(rows)}", flush=True)
