"""`params.yaml`: read, validated and edited in one place."""

import difflib
import io
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, Field, StringConstraints, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import write_text
from tubergrade.core.settings import Settings
from tubergrade.datasets.settings import AugmentSettings, ConvertSettings, SplitSettings
from tubergrade.evaluation.settings import GateSettings
from tubergrade.grading.rules import Rules
from tubergrade.grading.word_lists import WordLists, WrittenRules, with_word_lists
from tubergrade.matting.settings import MatteSettings
from tubergrade.models.detection.settings import DetectorExport, DetectorRecipe
from tubergrade.models.segmentation.settings import SegmenterRecipe
from tubergrade.studies.catalogue import STUDIES
from tubergrade.studies.settings import RECIPES, StudySettings, Training, trainings_of, variants_of

PARAMS = "params.yaml"
FORMAT = 3
# It becomes part of a folder's, a stage's and an asset's name.
Variant = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
Section = TypeVar("Section", bound=Settings)
Key = str | tuple[str, ...]  # dotted, or in parts where a name may hold a dot
AnyKey = TypeVar("AnyKey", bound=Key)


class Params(Settings):
    format: int = FORMAT
    convert: ConvertSettings
    matte: MatteSettings
    split: SplitSettings
    augment: AugmentSettings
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

    @cached_property
    def trainings(self) -> dict[str, list[Training]]:
        """Each study's."""
        return {name: trainings_of(name, settings) for name, settings in self.study.items()}


def read_params(path: Path) -> Params:
    return _validated(_load(path, YAML(typ="safe")))


def read_rules(path: Path, rules: Rules, classes: Sequence[str], defects: Sequence[str]) -> Rules:
    """Change a model's rules by the keys that a file sets: at its top, or under `grade` as in `params.yaml`."""
    document = _load(path, YAML(typ="safe"))
    given = document.get("grade", document)
    if not isinstance(given, dict):
        raise TubergradeError(f"{path}: grade holds no rules; write them as in {PARAMS}")
    written = _checked(WrittenRules, _merged(rules, given), str(path))
    by_lists = with_word_lists(rules, written, classes, defects)
    by_name = {key: value for key, value in given.items() if key in Rules.model_fields}
    return _checked(Rules, _merged(by_lists, by_name), str(path))


def _merged(rules: Rules, given: dict[str, Any]) -> dict[str, Any]:
    """A section that is given changes the entries that it names, and keeps the rest."""
    merged = rules.model_dump()
    for key, value in given.items():
        is_section = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if is_section else value
    return merged


def edit_params(path: Path, changes: Mapping[AnyKey, Any]) -> None:
    """Set values by their keys, keeping the comments. Nothing is written unless the result is valid."""
    yaml = YAML()
    yaml.width = 120
    document = _load(path, yaml)
    for key, value in changes.items():
        *parents, last = key.split(".") if isinstance(key, str) else key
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
    text = io.StringIO()
    yaml.dump(document, text)
    _validated(YAML(typ="safe").load(text.getvalue()))
    write_text(path, text.getvalue())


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


def _load(path: Path, yaml: YAML) -> dict[str, Any]:
    try:
        document = yaml.load(path.read_text("utf-8-sig"))
    except UnicodeError:
        raise TubergradeError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (YAMLError, ValueError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f" line {mark.line + 1}" if mark else ""
        raise TubergradeError(f"{path}{line} is not valid YAML: {problem}; indent with spaces, and check it") from None
    if not isinstance(document, dict):
        raise TubergradeError(f"{path} holds no keys; restore it from git, or write them as `key: value`")
    return document


def _validated(document: dict[str, Any]) -> Params:
    if isinstance(document.get("format"), int) and document["format"] > FORMAT:
        raise TubergradeError("this workspace was made by a newer tubergrade; upgrade this one")
    params = _checked(Params, document, PARAMS)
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
        _checked(RECIPES[str(STUDIES[name].kind)], keys, f"{PARAMS}: the recipe of {variant} in study.{name}")


def _checked(kind: type[Section], document: dict[str, Any], file: str) -> Section:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        lines = [_explained(fault, kind).removeprefix(": ") for fault in error.errors()]
        raise TubergradeError("\n  ".join([f"{file} is not valid:", *lines])) from None


def _explained(error: ErrorDetails, kind: type[Settings]) -> str:
    key = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        closest = difflib.get_close_matches(str(error["loc"][-1]), _keys_at(kind, error["loc"][:-1]), 1, 0)
        return f"{key}: no such key; the closest is '{closest[0]}'"
    if error["type"] == "missing":
        return f"{key}: is missing; add it"
    if error["type"] == "string_pattern_mismatch":
        return f"{key}: a variant's name is letters, digits, - and _, starting with a letter"
    if error["type"] == "value_error":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}"
    return f"{key}: {error['msg'].replace('Input should', 'should')}; it is {error['input']!r:.80}"


def _keys_at(kind: Any, place: tuple[int | str, ...]) -> list[str]:
    for part in place:
        section = isinstance(kind, type) and issubclass(kind, BaseModel)
        kind = kind.model_fields[part].annotation if section else get_args(kind)[-1]
    return list(kind.model_fields)
