"""A workspace: its params, its batches, and the files that tubergrade keeps in step with them."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file, hash_value, write_text
from tubergrade.grading.rules import TUBER_RULES
from tubergrade.grading.word_lists import WordLists
from tubergrade.models.detection.settings import DetectorExport
from tubergrade.workspace.code import CODE, code_hash
from tubergrade.workspace.dvc.dvcfile import DVC_FILE, STUDIES_FILE, as_yaml, describe, describe_studies
from tubergrade.workspace.dvc.recovery import dvc_at_work, repair
from tubergrade.workspace.graph import DETECTOR, PROMOTE, SEGMENTER, STEPS, Graph, Stage
from tubergrade.workspace.outputs import Outputs
from tubergrade.workspace.params import PARAMS, Params, read_params

BATCH_NAME = re.compile(r"\w[\w.-]*(?<!\.dvc)")
_GENERATED = "# Written by tubergrade, which replaces any edit. Commit it."


@dataclass(frozen=True)
class Workspace(Outputs):
    @classmethod
    def find(cls, start: Path) -> "Workspace":
        """The one that this folder is in."""
        folder = start.resolve()
        for root in (folder, *folder.parents) if folder.is_dir() else ():
            if (root / PARAMS).is_file() and (root / ".dvc").is_dir():
                return cls(root)
        raise TubergradeError(
            f"{folder} is not in a workspace; make one with `tubergrade init DIR`, or name one with -C"
        )

    @property
    def scratch(self) -> Path:
        """For what git and DVC never see."""
        (folder := self.root / ".tubergrade").mkdir(exist_ok=True)
        return folder

    @property
    def dagster_home(self) -> Path:
        return self.scratch / "dagster"

    def params(self) -> Params:
        return read_params(self.root / PARAMS)

    def batches(self) -> list[str]:
        """The folders under data/raw, and those that DVC has yet to pull."""
        entries = [path for path in self.folder("raw").glob("[!.]*") if path.is_dir() or path.suffix == ".dvc"]
        names = sorted({path.name if path.is_dir() else path.stem for path in entries})
        for name in names:
            require_batch_name(name)
        return names

    def graph(self, params: Params) -> Graph:
        studies = {name: [Stage(f"train_{t.kind}", t.name) for t in own] for name, own in params.trainings.items()}
        rule_keys = [
            f"grade.{key}" for key in (*TUBER_RULES, *WordLists.model_fields) if key in params.grade.model_fields_set
        ]
        return Graph(self.batches(), params.train_detector, params.train_segmenter, studies, rule_keys)

    def settings(self, stage: Stage, params: Params) -> Any:
        """The stage's own part of the params, if it has one."""
        if stage.in_study and stage.name in (DETECTOR, SEGMENTER):
            return next(t.recipe for own in params.trainings.values() for t in own if t.name == stage.item)
        if stage.in_study and stage.name == "export_detector":
            return DetectorExport(int8=False)  # so that all are scored and timed alike
        if stage.step.reads_rules:
            return params.rules
        section = getattr(params, stage.name) if stage.step.has_params else None
        return section[stage.item] if isinstance(section, dict) else section

    def start_of(self, stage: Stage, params: Params) -> Path | None:
        """The promoted version's weights that a training starts from."""
        version = getattr(self.settings(stage, params), "start_from", None)
        return self.root / "models" / str(version) / "weights" / f"{stage.name}.safetensors" if version else None

    def ancestors(self, params: Params) -> list[int]:
        """List the promoted versions that any variant starts from."""
        recipes = [*params.train_detector.values(), *params.train_segmenter.values()]
        return sorted({recipe.start_from for recipe in recipes if recipe.start_from})

    def code_version(self, stage: Stage, params: Params) -> str:
        """The hash of its code, and of the weights that it starts from, if they are the user's."""
        weights = getattr(self.settings(stage, params), "weights", None)
        if weights and not (self.root / weights).is_file():
            raise TubergradeError(
                f"{PARAMS}: {stage.name}.{stage.item}.weights: there is no file {self.root / weights}"
            )
        parts = [code_hash(stage.name), weights and hash_file(self.root / weights)]
        # DVC's pointer holds the version's hash, and is there before the files are pulled.
        if start := self.start_of(stage, params):
            if not (pointer := start.parents[1].with_suffix(".dvc")).exists():
                raise TubergradeError(f"{PARAMS}: {stage.name}.{stage.item}.start_from: there is no {pointer}")
            parts.append(pointer.read_text("utf-8"))
        if stage.name == "split":
            parts += map(str, self.ancestors(params))
        return hash_value(parts)[:16]

    def raw_state(self, batch: str = "") -> str:
        """Changes whenever a batch's file does, without reading any. DVC's pointers beside the batches do not count."""
        top, state = str(self.folder("raw")), []
        # With strings, since paths would take most of the time.
        for folder, _, names in os.walk(self.folder("raw", batch)):
            for name in names if folder != top else ():
                stat = os.lstat(path := f"{folder}/{name}")
                state.append((path.removeprefix(top), stat.st_size, stat.st_mtime_ns))
        return hash_value(sorted(state))

    def sync(self) -> tuple[Params, Graph]:
        """Bring `dvc.yaml`, `code.yaml` and `.env` up to date."""
        params = self.params()
        graph = self.graph(params)
        self.sync_code(params, graph)
        self._write(DVC_FILE, f"{_GENERATED}{as_yaml(describe(graph))}\n")
        if params.study:
            self._write(STUDIES_FILE, f"{_GENERATED}{as_yaml(describe_studies(graph))}\n")
        else:
            (self.root / STUDIES_FILE).unlink(missing_ok=True)
        home = self.dagster_home
        self._write(home / "dagster.yaml", (self.root / "dagster.yaml").read_text("utf-8"))
        env = self.root / ".env"
        others = re.sub(r"(?m)^DAGSTER_HOME=.*\n?", "", env.read_text("utf-8") if env.exists() else "")
        self._write(env, "DAGSTER_HOME='{}'\n{}".format(str(home).replace("'", r"\'"), others))
        return params, graph

    def sync_code(self, params: Params, graph: Graph) -> None:
        versions: dict[str, Any] = {}
        for name, step in STEPS.items():
            if name == step.each:
                versions[name] = {s.item: self.code_version(s, params) for s in graph.stages if s.name == name}
            elif name != PROMOTE:
                versions[name] = self.code_version(Stage(name), params)
        self._write(CODE, f"# The code that each step runs, as hashes.\n{_GENERATED}{as_yaml(versions)}\n")

    def _write(self, name: str | Path, text: str) -> None:
        path = self.root / name
        if not path.exists() or path.read_text("utf-8") != text:
            write_text(path, text)

    @cached_property
    def _lock(self) -> FileLock:
        return FileLock(self.scratch / "lock", is_singleton=True)

    def busy(self) -> bool:
        try:
            with self._lock.acquire(timeout=0):
                return dvc_at_work(self.root)
        except Timeout:
            return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time: a second waits. A killed process's lock ends with it."""
        if self.busy():
            print("Waiting for another run in this workspace to end", file=sys.stderr)
        with self._lock:
            if self._lock.lock_counter == 1:
                repair(self.root)
            yield


def require_batch_name(name: str) -> None:
    if not BATCH_NAME.fullmatch(name):
        raise TubergradeError(f"'{name}' cannot name a batch under data/raw; use letters, digits, dots, - and _")
