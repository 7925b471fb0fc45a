"""A workspace's steps under today's params: what each stage depends on, and the files through which DVC knows it."""

import re
from functools import cached_property
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file, hash_value, write_text
from tubergrade.core.settings import Settings
from tubergrade.core.yaml_files import checked, yaml_text
from tubergrade.grading.rules import TUBER_RULES
from tubergrade.grading.word_lists import WordLists
from tubergrade.models.recipe import Recipe
from tubergrade.models.registry import builder_of
from tubergrade.workspace.code import CODE, CodeHasher
from tubergrade.workspace.dvc.dvcfile import write_dvc_files
from tubergrade.workspace.extensions import declared_steps
from tubergrade.workspace.graph import Graph
from tubergrade.workspace.params import PARAMS, require_known_models
from tubergrade.workspace.step import Each, Stage, Step
from tubergrade.workspace.workspace import Workspace

_CODE_HEADING = "# The code and the libraries of each step, as hashes. tubergrade replaces any edit. Commit it.\n"


class Pipeline:
    def __init__(self, workspace: Workspace) -> None:
        """Read the params, and import the workspace's extensions."""
        self.workspace = workspace
        self._params_hash = hash_file(workspace.root / PARAMS)
        self.params = params = workspace.params()
        steps = declared_steps(workspace.root)
        require_known_models(params)
        items: dict[Each, list[str]] = {
            "batch": workspace.batches(),
            "detector": list(params.train_detector),
            "segmenter": list(params.train_segmenter),
            "study": list(params.study),
        }
        self.graph = Graph(steps, items, params.trainings)
        self._code_hashes: dict[str, str] = {}

    @classmethod
    def synced(cls, workspace: Workspace) -> Pipeline:
        """Also bring `dvc.yaml`, `code.yaml` and `.env` up to date."""
        pipeline = cls(workspace)
        pipeline.write_code_versions()
        write_dvc_files(workspace.root, pipeline.graph, pipeline.params_keys)
        pipeline._point_to_dagster_home()
        return pipeline

    def settings(self, stage: Stage) -> Settings | None:
        """Give the stage's own part of the params, if it has one."""
        step = stage.step
        if step.reads_rules:
            return self.params.rules
        if step.params is None:
            return None
        if stage.is_studied and step.has_params_for_each:
            return self.params.studied_recipes[stage.item]
        if stage.is_studied and step.params_in_studies:
            return step.params_in_studies
        if step.name in type(self.params).model_fields:
            section = getattr(self.params, step.name)
            return section[stage.item] if step.has_params_for_each else section
        return checked(step.params, self.params.other_sections.get(step.name) or {}, PARAMS, within=step.name)

    def params_keys(self, stage: Stage) -> list[str]:
        """List the keys of `params.yaml` that DVC is to watch. It fails on one that the file leaves out."""
        step = stage.step
        if step.reads_rules:
            written = self.params.grade.model_fields_set
            return [f"grade.{key}" for key in (*TUBER_RULES, *WordLists.model_fields) if key in written]
        # The name of a study's training is the hash of its params.
        if step.params is None or stage.is_studied or step.name not in self.params.model_fields_set:
            return []
        return [stage.key]

    def start_of(self, stage: Stage) -> Path | None:
        """Give the promoted version's weights that a training starts from."""
        recipe = self.settings(stage)
        if not (isinstance(recipe, Recipe) and recipe.start_from):
            return None
        return self.workspace.root / "models" / str(recipe.start_from) / "weights" / f"{stage.name}.safetensors"

    def code_version(self, stage: Stage) -> str:
        """Hash its code and libraries, and the model, weights and versions that it starts from."""
        parts = [self._code_hash(stage.step)]
        recipe = self.settings(stage)
        if isinstance(recipe, Recipe):
            parts += self._origins(recipe, f"{PARAMS}: {stage.key}")
        if stage.step.reads_ancestors:
            parts += map(str, self.params.ancestors)
        return hash_value(parts)[:16]

    def write_code_versions(self) -> None:
        """DVC sees the code through `code.yaml`, wherever the package is installed."""
        _write_if_changed(self.workspace.root / CODE, self._code_versions)

    def reread(self) -> Pipeline:
        """Give the pipeline as DVC would see it now, which is this one unless its params or its code were changed."""
        root = self.workspace.root
        if hash_file(root / PARAMS) == self._params_hash and (root / CODE).read_text("utf-8") == self._code_versions:
            return self
        return Pipeline(self.workspace)

    @cached_property
    def _code_versions(self) -> str:
        versions: dict[str, str | dict[str, str]] = {}
        for name, step in self.graph.steps.items():
            if step.has_params_for_each:
                versions[name] = {
                    stage.item: self.code_version(stage) for stage in self.graph.stages if stage.name == name
                }
            elif step.in_dvc:
                versions[name] = self.code_version(Stage.of(step))
        return _CODE_HEADING + yaml_text(versions)

    @cached_property
    def _hasher(self) -> CodeHasher:
        return CodeHasher(self.workspace.scratch / "cache" / "code")

    def _code_hash(self, step: Step) -> str:
        if step.name not in self._code_hashes:
            self._code_hashes[step.name] = self._hasher.hash_of(step.run, with_looks=step.presents)
        return self._code_hashes[step.name]

    def _origins(self, recipe: Recipe, place: str) -> list[str]:
        root = self.workspace.root
        parts = [self._hasher.hash_of(builder_of(recipe.kind, recipe.model))]
        for key, file in recipe.weight_files.items():
            if not (root / file).is_file():
                raise TubergradeError(f"{place}.{key}: there is no file {root / file}")
            parts.append(hash_file(root / file))
        if recipe.start_from:
            # DVC's pointer holds the version's hash, and is there before the files are pulled.
            pointer = root / "models" / f"{recipe.start_from}.dvc"
            if not pointer.exists():
                raise TubergradeError(f"{place}.start_from: there is no {pointer}")
            parts.append(pointer.read_text("utf-8"))
        return parts

    def _point_to_dagster_home(self) -> None:
        root, home = self.workspace.root, self.workspace.dagster_home
        _write_if_changed(home / "dagster.yaml", (root / "dagster.yaml").read_text("utf-8"))
        env = root / ".env"
        others = re.sub(r"(?m)^DAGSTER_HOME=.*\n?", "", env.read_text("utf-8")) if env.exists() else ""
        quoted = str(home).replace("'", r"\'")
        _write_if_changed(env, f"DAGSTER_HOME='{quoted}'\n{others}")


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text("utf-8") != text:
        write_text(path, text)
