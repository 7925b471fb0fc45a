"""`model.json`, which makes a detector and a segmenter one model with its rules."""

from pathlib import Path
from typing import ClassVar

from tubergrade.grading.rules import Rules
from tubergrade.grading.word_lists import TABLE_FORMAT, WrittenRules
from tubergrade.inference.cards import Card, DetectorCard, SegmenterCard


class ModelCard(Card, frozen=True):
    file: ClassVar[str] = "model.json"
    newest_format: ClassVar[int] = TABLE_FORMAT
    version: int
    dataset: str  # the hash of the data that it was trained and scored on
    rules: Rules


class _StoredCard(ModelCard, frozen=True):
    rules: WrittenRules


def read_model_card(folder: Path) -> ModelCard:
    """Read a model's card in any stored format. An older one gets the table that it behaved by."""
    stored = _StoredCard.read(folder)
    classes, defects = names_of_model(folder)
    rules = stored.rules.as_table(stored.format, classes, defects)
    return ModelCard(version=stored.version, dataset=stored.dataset, rules=rules)


def names_of_model(folder: Path) -> tuple[list[str], list[str]]:
    """Read the classes and the kinds of defect that a model knows."""
    return DetectorCard.read(folder).classes, SegmenterCard.read(folder).defects
