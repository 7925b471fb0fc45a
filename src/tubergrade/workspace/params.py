"""`params.yaml`: read, validated and edited in one place."""

import difflib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints
from ruamel.yaml import YAML, YAMLError

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_text
from tubergrade.core.settings import Settings
from tubergrade.core.yaml_files import checked, read_yaml, read_yaml_to_edit, yaml_text
from tubergrade.datasets.settings import AugmentSettings, ConvertSettings, SceneSettings, SplitSettings
from tubergrade.evaluation.settings import GateSettings
from tubergrade.grading.rules import Rules
from tubergrade.grading.word_lists import WordLists, WrittenRules
from tubergrade.matting.settings import MatteSettings
from tubergrade.models.detection.settings import DetectorExport, DetectorRecipe
from tubergrade.models.recipe import Recipe
from tubergrade.models.registry import builder_of
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.studies.catalogue import STUDIES
from tubergrade.studies.settings import RECIPES, StudySettings, Training, trainings_of, variants_of
from tubergrade.workspace.extensions import declared_steps
from tubergrade.workspace.step import VARIANTS

PARAMS = "params.yaml"
FORMAT = 3
# It becomes part of a folder's, a stage's and an asset's name.
Variant = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
_A_SLIP = 0.75  # how alike two names are
Key = str | tuple[str, ...]  # dotted, or in parts where a name may hold a dot


class Params(Settings):
    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    convert: ConvertSettings
    matte: MatteSettings
    split: SplitSettings
    augment: AugmentSettings
    scenes: SceneSettings = Field(default_factory=SceneSettings)
    train_detector: Annotated[dict[Variant, DetectorRecipe], Field(min_length=1)]
    export_detector: DetectorExport
    train_segmenter: Annotated[dict[Variant, SegmenterRecipe], Field(min_length=1)]
    promote: GateSettings = Field(default_factory=GateSettings)
    grade: WrittenRules = Field(default_factory=WrittenRules)
    study: dict[str, StudySettings] = Field(default_factory=dict)

    @property
    def rules(self) -> Rules:
        """The `grade` section as a table of today's classes and kinds of defect."""
        return self.grade.as_table(self.format, self.convert.classes, self.convert.defects)

    @property
    def other_sections(self) -> dict[str, Any]:
        """The sections of the workspace's own steps and DVC stages."""
        return self.model_extra or {}

    @property
    def ancestors(self) -> list[int]:
        """The promoted versions that any variant starts from."""
        recipes = [*self.train_detector.values(), *self.train_segmenter.values()]
        return sorted({recipe.start_from for recipe in recipes if recipe.start_from})

    @cached_property
    def studied_recipes(self) -> dict[str, Recipe]:
        """The recipe of each training in any study, by the training's name."""
        return {training.name: training.recipe for trainings in self.trainings.values() for training in trainings}

    @cached_property
    def trainings(self) -> dict[str, list[Training]]:
        """What each study trains."""
        return {name: trainings_of(name, settings) for name, settings in self.study.items()}


def read_params(path: Path) -> Params:
    """Read the params without running any of the workspace's code, so the models' names are not checked."""
    return _validated(read_yaml(path))


def require_known_models(params: Params) -> None:
    """Check each variant's model, once the workspace's own are registered."""
    recipes: dict[str, Recipe] = {}
    for section in VARIANTS.values():
        recipes |= {f"{section}.{name}": recipe for name, recipe in getattr(params, section).items()}
    for study, trainings in params.trainings.items():
        recipes |= {f"study.{study}.variants.{training.variant}": training.recipe for training in trainings}
    for key, recipe in recipes.items():
        try:
            builder_of(recipe.kind, recipe.model)
        except TubergradeError as error:
            raise TubergradeError(f"{PARAMS} is not valid:\n  {key}.model: {error}") from None


def edit_params[AnyKey: Key](path: Path, changes: Mapping[AnyKey, Any]) -> None:
    """Set values by their keys, keeping the comments. Nothing is written unless the result is valid."""
    document = read_yaml_to_edit(path)
    steps = {step.name: step for step in declared_steps(path.resolve().parent)}
    for key, value in changes.items():
        *parents, last = key.split(".") if isinstance(key, str) else key
        _require_section([*parents, last][0], [*Params.model_fields, *document, *steps])
        section = document
        for parent in parents:
            # An empty `{}` is replaced, so that its entries get a line each.
            if section.get(parent, {}) == {}:
                section[parent] = {}
            section = section[parent]
            if not isinstance(section, dict):
                raise TubergradeError(f"{key} cannot be set: {parent} is a value in {PARAMS}, not a section")
        section[last] = value
        if value is None and _is_removable(parents, last):
            del section[last]
    text = yaml_text(document)
    params = _validated(YAML(typ="safe").load(text))
    require_known_models(params)
    for name, section in params.other_sections.items():
        if name in steps and (kind := steps[name].params):
            checked(kind, section or {}, PARAMS, within=name)
    write_text(path, text)


def _require_section(name: str, known: Sequence[str], likeness: float = 0) -> None:
    """Refuse a name that is not known, if it is at least so like one that is."""
    closest = difflib.get_close_matches(name, list(map(str, known)), 1, likeness)
    if closest and name not in known:
        raise TubergradeError(f"{PARAMS} is not valid:\n  {name}: no such key; the closest is '{closest[0]}'")


def _is_removable(parents: list[str], key: str) -> bool:
    if parents == ["grade"]:
        return key in WordLists.model_fields
    return parents in (["train_detector"], ["train_segmenter"], ["study"])


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not key.strip() or not equals:
        raise TubergradeError(f"--set needs KEY=VALUE, as in split.seed=1, not '{text}'")
    try:
        return key.strip(), YAML().load(value)
    except YAMLError:
        raise TubergradeError(f"--set {key}: '{value}' is not a YAML value; put text in quotes") from None


def _validated(document: dict[str, Any]) -> Params:
    if isinstance(document.get("format"), int) and document["format"] > FORMAT:
        raise TubergradeError("this workspace was made by a newer tubergrade; upgrade this one")
    # Any other section is the user's own, unless it looks like a slip for one of ours that is missing.
    for name in document.keys() - Params.model_fields.keys():
        _require_section(str(name), [key for key in Params.model_fields if key not in document], _A_SLIP)
    params = checked(Params, document, PARAMS)
    for name, settings in params.study.items():
        _check_study(name, settings)
    return params


def _check_study(name: str, settings: StudySettings) -> None:
    if name not in STUDIES:
        raise TubergradeError(f"{PARAMS}: study.{name}: no such study; there are {', '.join(STUDIES)}")
    variants = variants_of(name, settings)
    if STUDIES[name].kind and not variants:
        raise TubergradeError(f"{PARAMS}: study.{name}.variants leaves out every variant; keep one")
    for variant, keys in variants.items():
        checked(RECIPES[str(STUDIES[name].kind)], keys, f"{PARAMS}: the recipe of {variant} in study.{name}")
